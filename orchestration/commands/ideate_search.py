"""`ideatrace ideate --search`: asks the services for the prior work of a run's ideas."""

from dataclasses import replace

import polars as pl

from ...report.elements.wording import listed
from ...report.ideas.shortlist import with_searches
from ...report.ideas.terminal_text import found_text
from ...stages.ideate.searching import INDEXES, QUERIES, search_ideas
from ...stages.judging.prior_work.queries import KEYWORDS
from ...studies.errors import counted
from ...studies.services import title_of
from ..terminal import show, tell
from .ideate_outputs import Outputs


def search_listed(outputs: Outputs, shortlist: pl.DataFrame, ideas: pl.DataFrame, shown: pl.DataFrame) -> None:
    """For every idea of the shortlist that the run has given so far. The tables are those of `Outputs.entries`."""
    home, name = outputs.calls.home, outputs.study.name
    given = shortlist.drop_nulls("number").filter(pl.col("idea_id").is_in(outputs.ideation.shown))
    if given.is_empty():
        return
    tell(
        f"Searching {listed(map(title_of, INDEXES))} for {counted(given.height, 'idea')}. Each is sent {QUERIES} "
        f"queries of up to {KEYWORDS} words from each idea, unless it has answered them before, and nothing else."
    )
    calls = replace(outputs.calls, problems=[])
    searches = search_ideas(outputs.study, calls, ideas.join(given, on="idea_id", how="semi"), outputs.library.papers)
    if outputs.named.searches | searches != outputs.named.searches:
        # The report shows them, and no table does.
        home.finished_run(name).unlink(missing_ok=True)
    outputs.named.searches |= searches
    outputs.named.save(home, name)
    entries = with_searches(outputs.entries(given, ideas, shown), searches)
    outputs.renew(entries)
    for entry in entries:
        show(found_text(entry))
    for problem in calls.problems:
        tell(f"Note: {problem}")
    if calls.problems:
        tell("The answers so far are kept: give --search again for the rest.")
