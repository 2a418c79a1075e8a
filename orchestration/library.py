"""One update of the library, for every study that takes from it."""

import time
from collections.abc import Callable, Iterator

from ..sources.library.answers import Progress
from ..stages.corpus.assembly import may_be_live
from ..stages.running.refreshing import refresh_library
from ..studies.errors import IdeatraceError, counted
from ..studies.schema import Study
from ..warehouse.home import Home
from ..warehouse.records.studies import Records
from .study_files import read_study


def live_studies(home: Home, say: Callable[[str], None] = lambda text: None) -> Iterator[Study]:
    """The studies that have run, and take something from a service."""
    records = Records(home.records)
    for name in records.studies():
        if not home.working_file(name).exists():
            continue
        try:
            study = read_study(home, records.file_of(name))
        except IdeatraceError as error:
            if home.snapshot(name).exists():
                say(f"Passed over {name}: {error}")
            continue
        if may_be_live(study.corpus):
            yield study


def refresh_for_all(home: Home, progress: Progress, say: Callable[[str], None]) -> None:
    """One study's failure leaves the others to go on. What two studies share is fetched once."""
    start, failures = time.time(), []
    for study in live_studies(home, say):
        try:
            papers = refresh_library(home, study, start, progress)
            say(f"The sources of {study.name} now give {counted(papers, 'paper')}.")
        except IdeatraceError as error:
            failures.append(f"{study.name}: {error}")
    if failures:
        raise IdeatraceError("\n".join([*failures, "What was fetched is kept: the next update goes on from there."]))
