"""`ideatrace recover`. It says what is lost, and asks."""

from pathlib import Path

import duckdb

from ...assets.graph import recipes
from ...stages.running.recovery import known_studies, losses, recover
from ...studies.errors import IdeatraceError, counted
from ...warehouse.home import Home
from ...warehouse.publishing.ratings import LACKING
from ...warehouse.publishing.warehouse import upgrade_warehouse
from ...warehouse.records.ratings import Ratings
from ..locks import idle
from ..terminal import confirm, show


def recover_home(home: Home, yes: bool) -> None:
    try:
        studies = known_studies(home)
    except duckdb.Error as error:
        advice = "Put back a whole copy, or move it away to recover without it."
        raise IdeatraceError(f"cannot read {home.warehouse}: {error}\n{advice}") from None
    with idle(home, studies):
        if not (lost := losses(home)):
            show(f"Nothing is lost in {home.root}.")
            return
        for path, fault in lost.items():
            show(f"{path} is {fault}.\n  {_consequence(home, path, fault)}")
        confirm("A whole copy would lose nothing. Go on without one?", yes, "changed")
        upgrade_warehouse(home, recipes)
        aside = recover(home, lost)
    for study in studies if home.records in lost else ():
        show(f"{study}: the records hold {counted(len(Ratings(home.records, study).latest()), 'answer')} by raters.")
    show("Recovered." + f" What was left of the lost files is in {aside}." * aside.exists())


def _consequence(home: Home, path: Path, fault: str) -> str:
    if fault == LACKING:
        return "The published ratings are added to it. Answers that were never published are lost."
    if path == home.records:
        return (
            "The published ratings, pinned revisions and study files' paths are restored. Answers that were never "
            "published are lost, and uncollected batches are paid for again. For a sheet that is still with its "
            "rater, repeat its `rate --export` to a new file before importing it."
        )
    if path == home.ledger:
        return (
            "Every call is paid for again when a table that needs it is next built; `ideatrace plan` shows the cost. "
            "The published tables stay, and their spend still counts against budgets."
        )
    if path == home.library:
        return "It is fetched again, less the earlier counts. No study changes."
    return "The study takes today's papers and counts when it next reads them, and pays for what that changes."
