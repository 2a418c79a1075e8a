"""`ideatrace ideate`: writes a study, shows its ideas as they come and then their sources, and runs it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil
from pathlib import Path

import polars as pl

from ...assets.graph import recipes
from ...report.elements.wording import STARTER
from ...report.ideas.shortlist import Entry
from ...report.ideas.terminal_text import idea_text, prior_work_text, sources_text
from ...stages.ideate.library import count_on_topic
from ...stages.ideate.listing import Listing, list_ideas
from ...stages.literature import EmbeddedCorpus
from ...stages.running.upgrades import may_cost_more, note_run
from ...studies.errors import IdeatraceError, TooFewSetsError, counted
from ...studies.ideation import IdeationRequest, save_marks, set_count
from ...studies.schema import Study, required
from ...warehouse.home import Home
from ...warehouse.records.ideations import Ideation
from ..terminal import show, tell
from .ideate_begin import begin
from .ideate_draft import showing_draft
from .ideate_outputs import Outputs
from .ideate_run import alone, calls_of, list_as_shown, open_study, ranked_library, read_corpus
from .ideate_search import search_listed
from .run import run_study

# So many sets in a row may give nothing new, and so no more are written from at once.
PATIENCE = 5
CANDIDATES_PER_IDEA = 1.5
MOST_SETS = MOST_LISTED = 1000
_DROPPED = {
    "duplicate": "repeated an earlier idea",
    "restates_paper": "restated a paper",
    "vague": "said nothing specific",
    "claims_result": "claimed a result that nobody has measured",
    "like_unliked": "came near an idea that you did not like",
    "before_marks": "came before your marks",
}


@dataclass(frozen=True)
class Order:
    """What one command asks of a run. `marks` says of some ideas, by number, whether they were liked."""

    count: int
    more: bool = False
    search: bool = False
    marks: Mapping[int, bool] = field(default_factory=dict)


def marks_from(liked: Sequence[str], unliked: Sequence[str]) -> dict[int, bool]:
    marks: dict[int, bool] = {}
    for option, given in (("--like", liked), ("--unlike", unliked)):
        for text in given:
            if not re.fullmatch(r"\s*[1-9][0-9]{0,8}([\s,]+[1-9][0-9]{0,8})*[\s,]*", text):
                raise IdeatraceError(f'{option}: takes the numbers of ideas, as in 5,6, and not "{text}"')
            for number in map(int, re.findall("[0-9]+", text)):
                if marks.setdefault(number, option == "--like") != (option == "--like"):
                    raise IdeatraceError(f"--unlike: idea {number} is under --like too")
    return marks


def ideate(home: Home, request: IdeationRequest, order: Order) -> None:
    if not order.more and (order.marks or not order.count):
        raise IdeatraceError(f"{'--like and --unlike go' if order.marks else '-n 0 goes'} with --more")
    if not (request.topic or order.more):
        raise IdeatraceError('TOPIC: required, as in `ideatrace ideate "Machine translation"`')
    new = request.model_copy(update={"form": "testable"})
    ideation = Ideation.latest(home, request) if order.more else Ideation.of(home, new)
    if len(ideation.shown) * order.more + order.count > MOST_LISTED:
        raise IdeatraceError(f"-n: a list holds at most {MOST_LISTED:,} ideas, and this has {len(ideation.shown):,}")
    try:
        if not home.saved_study(ideation.request.name).exists():
            ideation = Ideation.of(home, begin(home, ideation.request))
        path = home.saved_study(ideation.request.name)
        with alone(home, path.stem):
            _work_on(home, path, ideation, order)
    except KeyboardInterrupt:
        tell("Stopped. The finished calls are kept: --more goes on, and --more -n 0 finishes without new ideas.")
        raise SystemExit(130) from None
    run_study(home, str(path), None, with_findings=False)


def _work_on(home: Home, path: Path, ideation: Ideation, order: Order) -> None:
    study = open_study(home, path)
    if may_cost_more(home, study, recipes()):
        from ..running import settle_upgrade

        settle_upgrade(home, study, path)
    note_run(home, study)
    ideation.save(home)
    with calls_of(home, study) as calls:
        read: list[str] = []
        library = ranked_library(calls, study, *read_corpus(home, study, freeze=True, notes=read))
        notes = [*(note for note in read if note.startswith("Left out")), *_notes(study, library)]
        for note in notes:
            tell(f"Note: {note}")
        outputs = Outputs(study, calls, ideation, library, notes)
        if order.marks or not order.count:
            options = {number: "--like" if liked else "--unlike" for number, liked in order.marks.items()}
            _mark(list_as_shown(outputs, options), path, order.marks, required(study.shortlist).ideas)
            outputs = replace(outputs, study=open_study(home, path))
        try:
            listing, given = _write_ideas(outputs, path, order)
            _tell_losses(listing, len(given), order.count)
            show(f"Markdown: {outputs.markdown}\nStudy: {path}\n")
            if order.search:
                search_listed(outputs, listing.shortlist, listing.ideas, listing.literature_sets)
            _show_sources(outputs, listing, given)
        except IdeatraceError as error:
            raise IdeatraceError(f"{error}\nThe finished calls are kept: add --more to go on.") from None


def _mark(listing: Listing, path: Path, marks: Mapping[int, bool], length: int) -> None:
    """The page repeats all its marks in each command, so one that stands already is not added again."""
    retrieval = listing.study.retrieval
    standing = {(mark.idea, mark.liked) for mark in retrieval.marks_for(retrieval.sets + 1)}
    made = (listing.mark(number, liked, length) for number, liked in marks.items())
    if new := [mark for mark in made if (mark.idea, mark.liked) not in standing]:
        save_marks(path, [*retrieval.marks, *new])


def _write_ideas(outputs: Outputs, path: Path, order: Order) -> tuple[Listing, list[Entry]]:
    """The first round has one new set, so that the first idea comes soon."""
    study, given, barren = outputs.study, list[Entry](), 0
    sets, step, skipped = study.retrieval.sets, 0, set(outputs.ideation.shown if order.more else ())
    first, most_sets = not outputs.ideation.shown, MOST_SETS

    def begin_round(sets: int, step: int) -> None:
        set_count(path, "retrieval", "sets", sets)
        if step or first:
            which = f"sets {sets - step + 1:,} to {sets:,}" if step > 1 else f"set {sets:,}"
            tell(f"Writing from {which} of papers; {len(given):,} of {counted(order.count, 'idea')} so far.")

    while True:
        try:
            with showing_draft() as growing:
                calls = replace(outputs.calls, growing=growing)
                listing = list_ideas(study, recipes(), calls, outputs.library, sets, partial(begin_round, sets, step))
        except TooFewSetsError:
            if not step:
                raise
            most_sets, sets, step = sets - 1, sets - 1, step - 1
            continue
        unseen = listing.shortlist.drop_nulls("number").remove(pl.col("idea_id").is_in(skipped))
        new = outputs.entries(unseen.head(order.count - len(given)), listing.ideas, listing.literature_sets)
        for entry in new:
            set_count(path, "shortlist", "ideas", entry.number)
            outputs.save([entry])
            show(f"{idea_text(entry)}\n{prior_work_text(entry)}")
            skipped.add(entry.idea_id)
        given += new
        barren = 0 if new else barren + step
        if len(given) == order.count or barren >= PATIENCE or sets >= most_sets:
            return listing, given
        wanted = ceil((order.count - len(given)) * CANDIDATES_PER_IDEA / study.ideas.per_set)
        step = min(wanted if given or step or first else 1, PATIENCE - barren, most_sets - sets)
        sets += step


def _tell_losses(listing: Listing, given: int, count: int) -> None:
    reasons = listing.shortlist["dropped"].drop_nulls().value_counts().sort("count", "dropped", descending=True).rows()
    if reasons:
        told = ", ".join(f"{number:,} {_DROPPED[reason]}" for reason, number in reasons)
        show(f"Of {counted(listing.shortlist.height, 'candidate')} so far, {told}. These were dropped.")
    if len(unusable := listing.ideas.remove(status="ok")):
        show(f"Unusable: {len(unusable):,} of {len(listing.ideas):,} replies; in the first, {unusable['detail'][0]}.")
    if given < count:
        show(f"Only {given:,} of {counted(count, 'idea')}: no further set gave anything new. --more tries again.")


def _show_sources(outputs: Outputs, listing: Listing, given: list[Entry]) -> None:
    """An idea at a time where that takes a model. Earlier ideas that an interrupt left without sources get them too."""
    listed = listing.shortlist.drop_nulls("number").filter(pl.col("idea_id").is_in(outputs.ideation.shown))
    new, last = {entry.number for entry in given}, max(listed["number"], default=0)
    if outputs.study.attribution and last:
        tell("Tracing each idea to the papers that it drew on. The ideas are saved, and Ctrl-C loses none.")
    done = 0
    for length in sorted({last, *(new if outputs.study.attribution else ())} - {0}):
        rows = listed.filter(pl.col("number").is_between(done + 1, length))
        entries = outputs.entries(rows, listing.ideas, listing.attributed(length))
        outputs.renew(entries)
        for entry in entries:
            if entry.number in new:
                show(sources_text(entry))
        done = length


def _notes(study: Study, library: EmbeddedCorpus) -> Iterator[str]:
    papers, corpus, retrieval = library.papers, required(study.corpus), study.retrieval
    if any(source.starter for source in corpus.sources):
        yield f"{STARTER} Give your own papers with --library or --arxiv."
    for topic in study.topics if retrieval.reranker or retrieval.least_similarity is not None else ():
        yield f'About "{topic}": {count_on_topic(study, library, topic):,} of {counted(papers.height, "paper")}.'
    if (bare := papers["abstract"].null_count()) and retrieval.without_abstracts:
        offer = "" if corpus.fill_abstracts else " --fetch-abstracts asks arXiv and Semantic Scholar for them."
        yield f"Working from titles alone for the {counted(bare, 'paper')} without an abstract.{offer}"
