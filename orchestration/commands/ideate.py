"""`ideatrace ideate`: writes a study, shows its ideas as they come, and then runs it."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import polars as pl
import typer
from filelock import FileLock, Timeout

from ...assets.graph import recipes
from ...models.calls import Calls
from ...models.study_calls import study_calls
from ...report.elements.wording import STARTER
from ...report.ideas.terminal_text import idea_text, prior_work_text, sources_text
from ...stages.corpus.assembly import frozen_corpus
from ...stages.ideate.listing import EmbeddedLibrary, check_method, embed_library, list_ideas
from ...stages.running.upgrades import may_cost_more, note_run
from ...studies.errors import IdeatraceError, counted
from ...studies.ideation import SMALL_MODEL, IdeationRequest, checked, raise_count, save_study, study_settings
from ...studies.schema import Study
from ...warehouse.activity import Activity
from ...warehouse.home import Home
from ...warehouse.ledger import Ledger
from ...warehouse.records.ideations import Ideation
from ..progress import watching, watching_library
from ..study_files import open_to_run
from ..terminal import show, tell
from .ideate_outputs import Outputs
from .ideate_search import search_listed
from .run import run_study

HARVEST_DAYS = 30
# So many sets in a row may give nothing new.
PATIENCE = 5
MOST_SETS = MOST_LISTED = 1000


def ideate(home: Home, request: IdeationRequest, count: int, more: bool, search: bool = False) -> None:
    if not (request.topic or more):
        raise IdeatraceError('TOPIC: required, as in `ideatrace ideate "Machine translation"`')
    ideation = Ideation.latest(home, request) if more else Ideation.of(home, request)
    if len(ideation.shown) * more + count > MOST_LISTED:
        raise IdeatraceError(f"-n: a list holds at most {MOST_LISTED:,} ideas, and this has {len(ideation.shown):,}")
    try:
        if not home.saved_study(ideation.request.name).exists():
            ideation = Ideation.of(home, _begin(home, ideation.request))
        path = home.saved_study(ideation.request.name)
        with _alone(home, ideation.request.name):
            _write_ideas(home, path, ideation, count, more, search)
    except KeyboardInterrupt:
        tell("Stopped. The finished calls are kept: add --more to go on.")
        raise SystemExit(130) from None
    show(f"Markdown: {home.report(path.stem).with_suffix('.md')}\nStudy: {path}")
    run_study(home, str(path), None, with_findings=False)


@contextmanager
def _alone(home: Home, name: str) -> Iterator[None]:
    try:
        held = FileLock(home.lock(f"ideate-{name}")).acquire(blocking=False)
    except Timeout:
        raise IdeatraceError(f"another `ideate` is writing {name}; wait for it to end") from None
    with held:
        yield


@contextmanager
def _calls(home: Home, study: Study) -> Iterator[Calls]:
    with closing(Ledger.of(home, study.name)) as ledger:
        calls = study_calls(home, study, ledger)
        try:
            yield calls
        finally:
            calls.unload()


def _corpus(home: Home, study: Study, freeze: bool, notes: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    with watching_library() as progress:
        corpus = frozen_corpus(home, study, progress, freeze)
        return corpus.papers(notes), corpus.citations([])


def _library(calls: Calls, study: Study, papers: pl.DataFrame, citations: pl.DataFrame) -> EmbeddedLibrary:
    with watching() as watch:
        mirror = calls.home.internal / "ideate" / f"{study.name}.activity"
        return embed_library(study, recipes(), replace(calls, activity=Activity(mirror, {}, watch)), papers, citations)


def _begin(home: Home, request: IdeationRequest) -> IdeationRequest:
    """Saves the study, with sets small enough to differ. Gives the request as it then stands."""
    first_day = date.today() - timedelta(HARVEST_DAYS)
    study = checked(study_settings(request, first_day))
    check_method(study)
    papers, citations = _corpus(home, study, freeze=False, notes=[])
    bare = papers["abstract"].null_count()
    question = (
        f"{bare:,} of {counted(papers.height, 'paper')} have no abstract. Ask arXiv and Semantic Scholar for them?"
    )
    if bare and not request.fetch_abstracts and _can_ask() and typer.confirm(question, err=True):
        request = request.model_copy(update={"fetch_abstracts": True})
        return request if home.saved_study(request.name).exists() else _begin(home, request)
    with _calls(home, study) as calls:
        related = _library(calls, study, papers, citations).related(
            study.topics[0], study.retrieval.least_similarity or 0
        )
    size = min(study.retrieval.papers, related, max(2, related // 2))
    save_study(home.saved_study(study.name), study_settings(request, first_day, size))
    return request


def _can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _write_ideas(home: Home, path: Path, ideation: Ideation, count: int, more: bool, search: bool) -> None:
    study = open_to_run(home, path)
    if study.shortlist is None:
        raise IdeatraceError(f"{path}: shortlist: `ideate` counts in it; put it back")
    if may_cost_more(home, study, recipes()):
        from ..running import settle_upgrade

        settle_upgrade(home, study, path)
    note_run(home, study)
    ideation.save(home)
    skipped, given, barren = set(ideation.shown if more else ()), 0, 0
    with _calls(home, study) as calls:
        read: list[str] = []
        library = _library(calls, study, *_corpus(home, study, freeze=True, notes=read))
        notes = [*(note for note in read if note.startswith("Left out")), *_notes(study, library)]
        for note in notes:
            tell(f"Note: {note}")
        outputs = Outputs(study, calls, ideation, library, notes)
        sets = max(1, min(study.retrieval.sets, len(skipped) // study.ideas.per_set))
        while True:
            tell(f"Writing from set {sets:,} of papers; {given:,} of {counted(count, 'idea')} so far.")
            drawn = partial(raise_count, path, "retrieval", "sets", sets)
            try:
                ideas, shortlist, behind = list_ideas(study, recipes(), calls, library, sets, drawn)
            except IdeatraceError as error:
                raise IdeatraceError(f"{error}\nThe finished calls are kept: add --more to go on.") from None
            found = outputs.entries(shortlist, ideas, behind)
            new = [entry for entry in found if entry.idea_id not in skipped][: count - given]
            for entry in new:
                raise_count(path, "shortlist", "ideas", entry.number)
                show("\n".join([idea_text(entry), prior_work_text(entry), sources_text(entry)]))
                outputs.save([entry])
                skipped.add(entry.idea_id)
            given += len(new)
            barren = 0 if new or sets <= study.retrieval.sets else barren + 1
            if given == count or barren == PATIENCE or sets == MOST_SETS:
                break
            sets += 1
        if search:
            search_listed(outputs, shortlist, ideas, behind)
    dropped, unusable = shortlist["duplicate_of"].count(), ideas.remove(status="ok")
    if dropped:
        show(f"Dropped so far: {counted(dropped, 'near duplicate')}.")
    if unusable.height:
        show(f"Unusable: {unusable.height:,} of {ideas.height:,} replies; in the first, {unusable['detail'][0]}.")
    if given < count:
        show(f"Only {given:,} of {counted(count, 'idea')}: the last sets gave nothing new. --more tries further ones.")


def _notes(study: Study, library: EmbeddedLibrary) -> Iterator[str]:
    papers, least = library.papers, study.retrieval.least_similarity
    assert study.corpus
    if any(source.starter for source in study.corpus.sources):
        yield f"{STARTER} Give your own papers with --library or --arxiv."
    for topic in study.topics if least is not None else ():
        yield f'Related to "{topic}": {library.related(topic, least or 0):,} of {counted(papers.height, "paper")}.'
    if (bare := papers["abstract"].null_count()) and study.retrieval.without_abstracts:
        offer = "" if study.corpus.fill_abstracts else " --fetch-abstracts asks arXiv and Semantic Scholar for them."
        yield f"Working from titles alone for the {counted(bare, 'paper')} without an abstract.{offer}"
    if any(generator.model == SMALL_MODEL for generator in study.generators):
        yield "The default model is very small, and its ideas are rough. Name a stronger one with --model."
