"""The noise floor: how far a paper that an idea never saw, and that is off its topic, moves it all the same."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

import polars as pl

from ..models.calls import Calls
from ..models.scoring import score
from ..studies.schema import Decoy
from ..warehouse.tables.trust import DECOY_ATTRIBUTIONS
from .component_rows import component_rows, in_batches
from .idea_groups import IdeaGroup
from .shown_papers import ShownPaper


def with_decoy(papers: Sequence[ShownPaper], decoy: Decoy) -> Iterator[list[ShownPaper]]:
    """The set with the decoy before each paper in turn, cut at a sentence's end to about that paper's length."""
    cuts = list(accumulate(re.split(r"(?<=[.!?])(?=\s)", decoy.abstract)))
    for at, paper in enumerate(papers):
        abstract = min(cuts, key=lambda cut, paper=paper: abs(len(cut) - len(paper.abstract)))
        yield [*papers[:at], ShownPaper(len(papers) + 1, decoy.title if paper.title else "", abstract), *papers[at:]]


def score_decoys(calls: Calls, groups: Sequence[IdeaGroup], decoy: Decoy) -> Iterator[pl.DataFrame]:
    """The divergence is symmetric, so adding the decoy gives the score of leaving it out of the larger set."""
    if longer := sum(any(len(p.abstract) > 1.5 * len(decoy.abstract) for p in group.papers) for group in groups):
        calls.notes.append(
            f"In {longer:,} of {len(groups):,} groups a source is over one and a half times as long as the decoy, so "
            "the noise floor may be too low; give `attribution.decoy` a longer text."
        )
    results = score(calls, [group.against(with_decoy(group.papers, decoy)) for group in groups])
    rows = (row for group, own in zip(groups, results, strict=True) for row in component_rows(calls, group, own))
    return in_batches(DECOY_ATTRIBUTIONS, rows)
