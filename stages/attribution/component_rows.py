"""A further scoring of a group as rows by idea, component and position. Only the first scoring keeps its tokens."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...models.calls import Calls
from ...models.interface import Failure
from ...models.replies.idea_form import TEXT, component_spans
from ...models.scoring import Scored
from ...studies.sections.ideas import COMPONENTS, RESPONSE
from ...warehouse.declaration import Table
from .groups import IdeaGroup
from .scoring import components_of, kept_scores

Row = dict[str, Any]
_ROWS_PER_BATCH = 50_000


def component_rows(calls: Calls, group: IdeaGroup, results: Sequence[Scored]) -> Iterator[Row]:
    kept = kept_scores(calls, [result for result in results if isinstance(result, str)])
    for member, result in zip(group.members, results, strict=True):
        if isinstance(result, Failure):
            yield from unscored_rows(group.only([member]), result.status)
            continue
        scores, spans = kept[result], component_spans(member.idea["reply"], member.idea["format"])
        owners = np.array(components_of(scores.spans, spans))
        for component in spans:
            inside = scores.jsd[:, owners == component]
            means = inside.mean(axis=1, dtype=np.float64).tolist() if inside.size else []
            total = sum(means)
            for at, row in enumerate(_places(group, member.idea["idea_id"], component, "ok")):
                yield row | {"jsd": means[at] if means else None, "share": means[at] / total if total else None}


def unscored_rows(group: IdeaGroup, status: str) -> Iterator[Row]:
    for member in group.members:
        for component in (RESPONSE,) if member.idea["format"] == TEXT else COMPONENTS:
            yield from _places(group, member.idea["idea_id"], component, status)


def _places(group: IdeaGroup, idea_id: str, component: str, status: str) -> Iterator[Row]:
    assert group.scorer
    same = {"generator": group["generator"], "set_id": group["set_id"], "scorer": group.scorer.title}
    same |= {"idea_id": idea_id, "proxy": group.proxy, "component": component, "status": status}
    return (same | {"paper_id": paper.paper_id, "position": at} for at, paper in enumerate(group.papers, 1))


def in_batches(table: Table, rows: Iterable[Row]) -> Iterator[pl.DataFrame]:
    """Only the table's columns are kept."""
    remaining = iter(rows)
    while batch := list(islice(remaining, _ROWS_PER_BATCH)):
        yield pl.DataFrame(batch, table.schema)


def component_shares(calls: Calls, group: IdeaGroup, results: Sequence[Scored]) -> NDArray[np.float64]:
    """A row for each component that has shares, and a column for each paper."""
    shares = [row["share"] for row in component_rows(calls, group, results) if row.get("share") is not None]
    return np.reshape(np.array(shares, np.float64), (-1, len(group.papers)))
