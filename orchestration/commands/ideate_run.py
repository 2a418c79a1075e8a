"""What every use of `ideatrace ideate` opens: the run's lock, its calls, its library and its list."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from ...assets.graph import recipes
from ...models.calls import Calls
from ...models.study_calls import study_calls
from ...stages.corpus.assembly import frozen_corpus
from ...stages.ideate.library import embed_library
from ...stages.ideate.listing import Listing, finished_sets, list_ideas
from ...stages.literature import EmbeddedCorpus
from ...studies.errors import IdeatraceError
from ...studies.ideation import set_count
from ...studies.schema import Study, required
from ...warehouse.activity import Activity
from ...warehouse.home import Home
from ...warehouse.ledger import Ledger
from ..progress import watching, watching_library
from ..study_files import open_to_run
from .ideate_outputs import Outputs


@contextmanager
def alone(home: Home, name: str) -> Iterator[None]:
    try:
        held = FileLock(home.lock(f"ideate-{name}")).acquire(blocking=False)
    except Timeout:
        raise IdeatraceError(f"another `ideate` is writing {name}; wait for it to end") from None
    with held:
        yield


def open_study(home: Home, path: Path) -> Study:
    study = open_to_run(home, path)
    if study.shortlist is None:
        raise IdeatraceError(f"{path}: shortlist: `ideate` counts in it; put it back")
    return study


@contextmanager
def calls_of(home: Home, study: Study) -> Iterator[Calls]:
    with closing(Ledger.of(home, study.name)) as ledger:
        calls = study_calls(home, study, ledger)
        try:
            yield calls
        finally:
            calls.unload()


def read_corpus(home: Home, study: Study, freeze: bool, notes: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    with watching_library() as progress:
        corpus = frozen_corpus(home, study, progress, freeze)
        return corpus.papers(notes), corpus.citations([])


def ranked_library(calls: Calls, study: Study, papers: pl.DataFrame, citations: pl.DataFrame) -> EmbeddedCorpus:
    with watching() as watch:
        mirror = calls.home.internal / "ideate" / f"{study.name}.activity"
        return embed_library(study, recipes(), replace(calls, activity=Activity(mirror, {}, watch)), papers, citations)


def list_as_shown(outputs: Outputs, numbers: Mapping[int, str]) -> Listing:
    """With no new idea: the study is cut back to the sets that are finished.

    `numbers` are those that the reader named, each with its option. They must mean what they did to the reader.
    """
    study, calls, library = outputs.study, outputs.calls, outputs.library
    length = required(study.shortlist).ideas if outputs.ideation.shown else 0
    if beyond := [number for number in numbers if number > length]:
        raise IdeatraceError(f"{numbers[beyond[0]]}: there is no idea {beyond[0]}; {study.name} lists {length:,}")
    changed = "the papers or the study have changed since, and with them the list; --more lists its ideas anew"
    if not (sets := finished_sets(study, recipes(), calls, library)):
        raise IdeatraceError(f"{study.name}: {changed}" if length else f"{study.name} has no idea yet; give --more")
    listing = list_ideas(study, recipes(), calls, library, sets)
    listed = dict(listing.shortlist.drop_nulls("number").select("number", "idea_id").iter_rows())
    for number, option in numbers.items():
        if number not in listed or listed[number] != outputs.ideation.numbers.get(number, listed[number]):
            raise IdeatraceError(f"{option}: idea {number} was shown, but {changed}")
    set_count(calls.home.saved_study(study.name), "retrieval", "sets", sets, only_raise=False)
    return listing
