"""How large a score can be by chance: for an idea of another set, for a decoy paper, and through rounding."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING

import polars as pl

from ...models.calls import Calls, Estimate
from ...models.interface import Failure
from ...models.scoring import score
from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ...studies.sections.attribution import Decoy
from ...warehouse.ledger import digest
from ...warehouse.tables.attribution import CONTROL_ATTRIBUTIONS, DECOY_ATTRIBUTIONS, FLOAT32_ATTRIBUTIONS
from ..literature import ShownPaper
from .groups import IdeaGroup
from .scoring import Row, component_rows, in_batches
from .tracing import score_controls

if TYPE_CHECKING:
    from ...models.local.footprint import Footprint


def attribute_controls(calls: Calls, groups: Sequence[IdeaGroup]) -> Iterator[pl.DataFrame]:
    results = score_controls(calls, [group.leaving_one_out() for group in groups])
    rows = (
        row | {"kind": group["kind"]}
        for group, own in zip(groups, results, strict=True)
        for row in component_rows(calls, group, own)
    )
    return in_batches(CONTROL_ATTRIBUTIONS, rows)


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


def rescore_sample(
    study: Study, calls: Calls, groups: Sequence[IdeaGroup], attributed_ideas: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    """The check is an extra, so where it cannot run there is a note and the study is still complete."""
    size = study.attribution.rescore if study.attribution else 0
    halved = attributed_ideas.filter(pl.col("dtype") != "float32", status="ok")
    parts: list[Iterator[Row]] = []
    for (scorer,), ideas in halved.group_by("scorer", maintain_order=True):
        sample = set(sorted(ideas["idea_id"], key=lambda idea: digest("rescored", study.seed, idea))[:size])
        narrowed = [
            replace(group, scorer=group.scorer.model_copy(update={"dtype": "float32"}), members=members)
            for group in groups
            if group.scorer and (members := [m for m in group.members if m.idea["idea_id"] in sample])
        ]
        wanted, to_come = [group.leaving_one_out() for group in narrowed], {}
        results = score(replace(calls, estimates=to_come, problems=[]), wanted)
        if lack := _lack_of_memory(calls, list(to_come.values())):
            calls.notes.append(
                f"{scorer} scored in a lower precision and was not checked in float32: {lack}. "
                "To try again, change `attribution.rescore`, or materialize float32_attributions in the UI."
            )
            results = [[Failure("no_memory", lack) if key in to_come else key for key in own] for own in results]
        else:
            results = score(replace(calls, problems=calls.notes), wanted)
        parts += [component_rows(calls, group, own) for group, own in zip(narrowed, results, strict=True)]
    return in_batches(FLOAT32_ATTRIBUTIONS, (row for part in parts for row in part))


def with_expected_dtypes(calls: Calls, groups: Sequence[IdeaGroup], attributed_ideas: pl.DataFrame) -> pl.DataFrame:
    """For a plan: the precision in which the ideas that are not scored yet will be."""
    to_come = set(attributed_ideas.filter(pl.col("dtype").is_null())["scorer"])
    scorers = {group.scorer.title: group.scorer for group in groups if group.scorer and group.scorer.title in to_come}
    dtypes = {title: footprint_of(calls, spec).dtype for title, spec in scorers.items()}
    return attributed_ideas.with_columns(pl.col("dtype").fill_null(pl.col("scorer").replace(dtypes)))


def _lack_of_memory(calls: Calls, to_come: Sequence[Estimate]) -> str | None:
    """Checked beforehand, since a machine that runs out of main memory kills the process."""
    if not to_come or calls.cluster:
        return None
    from ...models.local.footprint import Footprint

    calls.unload()
    spec = to_come[0].spec
    try:
        footprint = Footprint(spec, calls.identities.commit(spec))
    except IdeatraceError as error:
        return str(error)
    needed, free = footprint.bytes_needed(max(one.longest for one in to_come)), footprint.bytes_free()
    return f"that needs {needed / 1e9:,.1f} GB and {free / 1e9:,.1f} GB are free" if needed > free else None


def footprint_of(calls: Calls, spec: ModelSpec) -> "Footprint":
    from ...models.local.footprint import Footprint

    return Footprint(calls.identities.resolved(spec), calls.identities.commit(spec))
