"""One model to train, with all that a process needs to train it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ...studies.sections.training import Training
from ...warehouse.home import Home
from ..idea_sets.cards import Card, Instance

# Written last, so a checkpoint without it was cut short.
WHOLE = "whole"


def last_checkpoint(work: Path) -> tuple[int, Path | None]:
    whole = [(int(path.parent.name.rpartition("-")[2]), path.parent) for path in work.glob(f"checkpoints/*/{WHOLE}")]
    return max(whole, default=(0, None))


@dataclass(frozen=True)
class TaughtSet:
    """A teacher's cards for an instance, and what it thought before them."""

    instance: Instance
    cards: tuple[Card, ...]
    reasoning: str = ""


@dataclass(frozen=True)
class TrainingJob:
    """`objective` may be `sft`. Training begins at `start`, and keeps all that it writes in `work`."""

    home: Home
    study: Study
    objective: str
    start: ModelSpec
    revision: str | None
    work: Path
    taught: tuple[TaughtSet, ...] = ()
    instances: tuple[Instance, ...] = ()
    monitored: tuple[Instance, ...] = ()

    @property
    def training(self) -> Training:
        assert self.study.training
        return self.study.training

    @property
    def trained(self) -> Path:
        """The last weights, or the last adapter."""
        return self.work / "trained"


@dataclass(frozen=True)
class Reporter:
    """How a run tells of itself: `say` takes a sentence, and `progress` a few words, the step and the last step."""

    say: Callable[[str], None]
    progress: Callable[[str, int, int], None]
