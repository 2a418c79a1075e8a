"""What the page adds to the shortlist of a study that `ideatrace ideate` wrote."""

import shlex
from dataclasses import dataclass

from ...warehouse.home import Home
from ...warehouse.records.ideations import Ideation
from ...warehouse.records.named_papers import NamedPapers, Search


@dataclass(frozen=True)
class IdeateRun:
    """`command` reaches this run and no other, and lacks only what is to be done. `searches` are by `idea_id`."""

    topic: str
    command: str
    searches: dict[str, Search]


def ideate_run(home: Home, study: str) -> IdeateRun | None:
    """The study's name stands for its options: a later run may fit them too, and they may hold private paths."""
    if not (ideation := Ideation.named(home, study)) or home.imported_study(study).exists():
        return None
    topic = ideation.request.topic or ""
    # Such a topic would pass for an option, or not survive every shell and clipboard.
    is_safe = topic.isprintable() and "\\" not in topic and not topic.startswith("-")
    command = shlex.join(["ideatrace", "ideate", *[topic] * is_safe, "--study", study])
    return IdeateRun(topic, command, NamedPapers.of(home, study).searches)
