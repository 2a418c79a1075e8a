"""`ideatrace ideate --develop`: turns one idea of an earlier run into a plan."""

from itertools import count
from pathlib import Path

from ...report.ideas.plan import plan_markdown, plan_text
from ...report.ideas.shortlist import citable, one_line
from ...report.ideas.terminal_text import wrapped
from ...stages.ideate.plans import NEAREST, write_plan
from ...studies.ideation import IdeationRequest
from ...warehouse.home import Home
from ...warehouse.ledger import digest
from ...warehouse.records.ideations import Ideation
from ..running import settle_upgrade
from ..terminal import printable, show, tell
from .ideate_outputs import Outputs, read_page
from .ideate_run import alone, calls_of, list_as_shown, open_study, ranked_library, read_corpus
from .run import run_study


def develop_idea(home: Home, request: IdeationRequest, number: int) -> None:
    ideation = Ideation.latest(home, request, "--develop")
    path = home.saved_study(ideation.request.name)
    try:
        with alone(home, path.stem):
            study = open_study(home, path)
            settle_upgrade(home, study, path)
            with calls_of(home, study) as calls:
                library = ranked_library(calls, study, *read_corpus(home, study, freeze=True, notes=[]))
                _develop(Outputs(study, calls, ideation, library), number)
    except KeyboardInterrupt:
        tell("Stopped. The finished calls are kept: give the same command to go on.")
        raise SystemExit(130) from None
    # It publishes what the plan has cost.
    run_study(home, str(path), None, with_findings=False)


def _develop(outputs: Outputs, number: int) -> None:
    study, calls, library = outputs.study, outputs.calls, outputs.library
    listing = list_as_shown(outputs, {number: "--develop"})
    place, ideas = listing.shortlist.filter(number=number).head(1), listing.ideas
    idea = ideas.filter(idea_id=place["idea_id"].item()).row(0, named=True)
    nearest = outputs.closest(place, ideas, NEAREST).join(library.papers, on="paper_id").sort("rank")
    tell(f"Writing a plan for idea {number} of {study.name}.")
    plan, papers = write_plan(study, calls, idea, nearest), citable(nearest)
    title = one_line(idea["title"])
    show(f"{wrapped(title, f'Plan for {number}: ')}\n{plan_text(plan, papers)}\n")
    body = printable(plan_markdown(plan, papers, outputs.bibliography.key_of))
    mark = f"<!-- plan {idea['idea_id']} {digest(body)[:8]} -->"
    page = _page_for(outputs.markdown, number, mark)
    about = f"A plan for idea {number} on {idea['topic']}."
    outputs.write(page, read_page(page) or f"{outputs.opening(page, title, [about])}\n{mark}\n\n{body}")
    show(f"Plan: {page}")


def _page_for(markdown: Path, number: int, mark: str) -> Path:
    """A file that holds another plan, as after a change of the library, is not replaced."""
    names = (f"{markdown.stem}-plan-{number}{f'-{turn}' * (turn > 1)}.md" for turn in count(1))
    return next(page for page in map(markdown.with_name, names) if not page.exists() or mark in read_page(page))
