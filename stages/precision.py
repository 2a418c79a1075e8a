"""A sample of the ideas that were scored in half precision, scored again in float32."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from ..models.calls import Calls, Estimate
from ..models.interface import Failure
from ..models.scoring import score
from ..studies.errors import IdeatraceError
from ..studies.schema import Study
from ..warehouse.ledger import digest
from ..warehouse.tables.trust import FLOAT32_ATTRIBUTIONS
from .component_rows import Row, component_rows, in_batches
from .idea_groups import IdeaGroup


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
                f"{scorer} scored in half precision and was not checked in float32: {lack}. "
                "To try again, change `attribution.rescore`, or materialize float32_attributions in the UI."
            )
            results = [[Failure("no_memory", lack) if key in to_come else key for key in own] for own in results]
        else:
            results = score(replace(calls, problems=calls.notes), wanted)
        parts += [component_rows(calls, group, own) for group, own in zip(narrowed, results, strict=True)]
    return in_batches(FLOAT32_ATTRIBUTIONS, (row for part in parts for row in part))


def _lack_of_memory(calls: Calls, to_come: Sequence[Estimate]) -> str | None:
    """Checked beforehand, since a machine that runs out of main memory kills the process."""
    if not to_come or calls.providers.cluster:
        return None
    from ..models.local.footprint import Footprint

    calls.providers.unload()
    spec = to_come[0].spec
    try:
        footprint = Footprint(spec, calls.identities.commit(spec))
    except IdeatraceError as error:
        return str(error)
    needed, free = footprint.bytes_needed(max(one.longest for one in to_come)), footprint.bytes_free()
    return f"that needs {needed / 1e9:,.1f} GB and {free / 1e9:,.1f} GB are free" if needed > free else None
