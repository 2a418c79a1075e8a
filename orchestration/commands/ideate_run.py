"""What every use of `ideatrace ideate` opens: the run's lock, its calls and its library."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

import polars as pl
from filelock import FileLock, Timeout

from ...assets.graph import recipes
from ...models.calls import Calls
from ...models.study_calls import study_calls
from ...stages.corpus.assembly import frozen_corpus
from ...stages.ideate.library import embed_library
from ...stages.literature import EmbeddedCorpus
from ...studies.errors import IdeatraceError
from ...studies.schema import Study
from ...warehouse.activity import Activity
from ...warehouse.home import Home
from ...warehouse.ledger import Ledger
from ..progress import watching, watching_library


@contextmanager
def alone(home: Home, name: str) -> Iterator[None]:
    try:
        held = FileLock(home.lock(f"ideate-{name}")).acquire(blocking=False)
    except Timeout:
        raise IdeatraceError(f"another `ideate` is writing {name}; wait for it to end") from None
    with held:
        yield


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
