"""A model's folder, and the curves in it. It appears whole or not at all, and keeps the settings it began with."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel

from ...models.idea_sets.cards import CardPrompt, Instance
from ...models.identity import Identities
from ...models.interface import without_unset
from ...models.training.curves import FILE, Point, collapses, read_curves
from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study, required
from ...studies.sections.idea_sets import CardWriting
from ...studies.sections.training import SFT
from ...studies.shared_files import replacing
from ...warehouse.fingerprints import file_hash, settings_hash
from ...warehouse.ledger import digest
from ...warehouse.tables.training import TRAINING_CURVES, TRAINING_WARNINGS
from .training_data import TrainingData

SETTINGS_FILE = "ideatrace-settings.json"
# They change how the work is done, not the model that it aims at.
_WITHOUT_BEARING = {"micro_batch", "checkpoint_every", "vllm", "vllm_memory", "objectives", "teacher", "modes"}
_JUDGE_TEMPLATES = {"quality": "impact", "distance": "distance", "grounding": "grounding"}


@dataclass(frozen=True)
class ModelFolder:
    path: Path

    @property
    def work(self) -> Path:
        """Where checkpoints and curves are until the model is done."""
        return self.path.with_name(f"{self.path.name}.unfinished")

    @property
    def finished(self) -> bool:
        return (self.path / SETTINGS_FILE).is_file()

    @property
    def current(self) -> Path:
        return self.path if self.finished else self.work

    @property
    def has_progress(self) -> bool:
        return any(self.work.glob("checkpoints/checkpoint-*"))

    def require_own(self, settings: Mapping[str, Any]) -> None:
        """Refuse to go on with, or to replace, what other settings made."""
        if not self.finished and (self.path.is_file() or any(self.path.glob("*"))):
            raise IdeatraceError(f"{self.path} holds files that training did not write; change training.output")
        if not (self.finished or self.has_progress):
            return
        try:
            stored = json.loads((self.current / SETTINGS_FILE).read_bytes())
        except (OSError, ValueError):
            raise IdeatraceError(
                f"{self.current / SETTINGS_FILE} is damaged or missing; move its folder away"
            ) from None
        changed = [
            f"{name} (was {stored.get(name)}, is {settings.get(name)})" if name.startswith("training.") else name
            for name in {**settings, **stored}
            if stored.get(name) != settings.get(name)
        ]
        if changed:
            raise IdeatraceError(
                f"{self.current} was {'trained' if self.finished else 'begun'} with other settings: "
                f"{'; '.join(changed)}. Nothing was changed. Put them back, change training.output, "
                "or remove that folder to train anew."
            )

    def begin(self, settings: Mapping[str, Any]) -> None:
        if not self.has_progress:
            shutil.rmtree(self.work, ignore_errors=True)
            self.work.mkdir(parents=True)
            (self.work / SETTINGS_FILE).write_text(json.dumps(settings, indent=1), encoding="utf-8")

    @contextmanager
    def finishing(self) -> Iterator[Path]:
        """Where to write the model, under the folder's lock."""
        with replacing(self.path, alone=True, prefix=self.work / "model") as model:
            yield model
            for name in (SETTINGS_FILE, FILE):
                shutil.copy(self.work / name, model)
        shutil.rmtree(self.work)


def settings_of(study: Study, identities: Identities, training_data: TrainingData) -> dict[str, dict[str, Any]]:
    """For each model, all that decides what it learns. Values under names other than a setting's are hashes."""
    training = required(study.training)

    def model(spec: ModelSpec | None) -> str:
        assert spec
        sampling = spec.model_dump(include={"temperature", "top_p", "max_tokens"})
        # A server's address changes from one allocation to the next, and a folder outlives its study's precision.
        identity = without_unset(identities.of(spec) | {"dtype": spec.dtype})
        return digest(identity | {"base_url": None}, spec.reasoning_terms, sampling)

    def data(instances: Iterable[Instance], gold: bool) -> dict[str, str]:
        shown = CardPrompt(study.prompts, training.base, training.cards)
        golds = [one.gold and asdict(one.gold) for one in instances] if gold else None
        return {"the instances or their prompt": digest([shown.showing(one.sources) for one in instances], golds)}

    shared = {
        "the seed": digest(study.seed),
        "the base model": model(training.base),
        "training.cards": training.cards,
        **_named("training.lora", training.lora),
    }
    found = {}
    if training.sft:
        writing = CardWriting.model_construct(**{name: getattr(training, name) for name in CardWriting.model_fields})
        found[SFT] = shared | _named("training", writing) | _named("training.sft", training.sft)
        found[SFT] |= {"training.sft.modes": list(training.sft_modes), "the teacher": model(training.sft.teacher)}
        found[SFT] |= data(training_data.taught, gold=False)
    rewards = training.rewards
    for objective in training.objectives:
        own = shared | _named("training.grpo", training.grpo) | data(training_data.rewarded, gold=True)
        own |= {
            "the SFT before it": digest(found.get(SFT)),
            "training.rewards.grounding_weight": rewards.grounding_weight,
        }
        own |= {"training.rewards.same_within": rewards.same_within} if objective == "darling" else {}
        for term in rewards.terms(objective):
            template = settings_hash(getattr(study.prompts, _JUDGE_TEMPLATES[term]))
            measurer = digest(model(rewards.judge), template) if rewards.judged(term) else model(study.embedder)
            own[f"what measures {term}"] = measurer
        found[objective] = own
    return found


def _named(prefix: str, section: BaseModel | None) -> dict[str, Any]:
    values = section.model_dump(mode="json", exclude=_WITHOUT_BEARING) if section else {}
    return {f"{prefix}.{name}": value for name, value in without_unset(values).items()}


def _curves(study: Study) -> dict[str, list[Point]]:
    return {name: read_curves(ModelFolder(path).current) for name, path in required(study.training).folders.items()}


def curves_version(study: Study) -> str:
    """Changes whenever training measures something."""
    files = (ModelFolder(path).current / FILE for path in required(study.training).folders.values())
    return digest([file_hash(file) if file.is_file() else None for file in files])


def curve_rows(study: Study) -> pl.DataFrame:
    rows = [
        (name, SFT if name == SFT else "grpo", point.step, point.measure, point.value)
        for name, points in _curves(study).items()
        for point in points
    ]
    return pl.DataFrame(rows, TRAINING_CURVES.schema, orient="row")


def warning_rows(study: Study) -> pl.DataFrame:
    assert study.training
    monitor = study.training.monitor
    rows = [
        (name, collapse.step, collapse.measure, collapse.message)
        for name, points in _curves(study).items()
        for collapse in collapses(points, monitor.tolerance if monitor else None, study.training.looks)
    ]
    return pl.DataFrame(rows, TRAINING_WARNINGS.schema, orient="row")
