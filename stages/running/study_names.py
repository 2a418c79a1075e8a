"""Whether a file may go by the name that it gives its study."""

from contextlib import closing
from pathlib import Path

from ...studies.errors import IdeatraceError
from ...studies.schema import Study
from ...warehouse.home import Home
from ...warehouse.ledger import Ledger
from ...warehouse.records.batches import Batches
from ...warehouse.records.ratings import Ratings
from ...warehouse.records.studies import Records


def require_not_imported(home: Home, path: Path) -> None:
    """It needs no study, as an imported file often names files that stayed with its author."""
    if path.resolve() == home.imported_study(name := path.stem).resolve():
        raise IdeatraceError(
            f"{name} was imported, and a run would replace its tables; copy {path.resolve()} and give it another name"
        )


def require_own_name(home: Home, study: Study, path: Path) -> None:
    """The name must be free for this file, and a change of it must leave nothing behind that was paid or rated."""
    records = Records(home.records)
    records.require_free(study.name, path)
    former = records.name_of(path)
    if former is None or former == study.name:
        return
    answers, batches = Ratings(home.records, former).history(), Batches(home.records).open(former)
    counts = {
        "answers by raters": len(answers),
        "uncollected batches": len(batches),
        "calls to served models": _paid_calls(home, former),
    }
    if left := [f"{noun} ({count:,})" for noun, count in counts.items() if count]:
        raise IdeatraceError(
            f'{path.resolve()}: name: this file was the study "{former}", and "{study.name}" would leave behind its '
            f"{', its '.join(left)} and its pinned prompts and defaults. Put the name back; to start a new study, "
            f"do so in a copy of the file; or give up the old one with `ideatrace remove {former}`"
        )


def _paid_calls(home: Home, name: str) -> int:
    if not home.ledger.exists():
        return 0
    with closing(Ledger(home.ledger)) as ledger:
        return sum(one.served_calls for one in ledger.spend(name))
