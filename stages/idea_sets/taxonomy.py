"""Each entry's labels against the gold cards', on the same number of cards throughout."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ...methods.idea_sets.label_spread import Spread, label_spread
from ...methods.statistics.topic_means import with_q
from ...models.idea_sets.judges import TAXONOMY
from ...warehouse.tables.idea_sets import TAXONOMY_SPREAD


def measure_spread(cards: pl.DataFrame, card_labels: pl.DataFrame) -> pl.DataFrame:
    labels = card_labels.join(cards["card_id", "generator", "mode"], on="card_id", how="left")
    labels = labels.with_columns(pl.when(status="ok").then("label"))
    rows = [
        {"judge": judge, "axis": axis} | row
        for (judge, axis), own in labels.group_by("judge", "axis")
        if own["label"].count()
        for row in _on_axis(own, TAXONOMY[axis])
    ]
    found = with_q(pl.DataFrame(rows, TAXONOMY_SPREAD.schema).drop("q"), "judge")
    return found.select(TAXONOMY_SPREAD.schema.names()).sort(TAXONOMY_SPREAD.key)


def _on_axis(labels: pl.DataFrame, kinds: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """Where there are gold labels, an entry counts only on the instances that have one."""
    entries: dict[tuple[str | None, str | None], dict[str, list[int]]] = {}
    left_out: dict[tuple[str | None, str | None], int] = {}
    for generator, mode, instance, label in labels["generator", "mode", "instance_id", "label"].sort(pl.all()).rows():
        own = entries.setdefault((generator, mode), {})
        left_out[generator, mode] = left_out.get((generator, mode), 0) + (label is None)
        if label is not None:
            own.setdefault(instance, []).append(kinds.index(label))
    gold = entries.get((None, None))
    shared = {entry: [name for name in own if not gold or name in gold] for entry, own in entries.items()}
    counts = [len(names) for entry, names in shared.items() if entry[0] is not None and names] or [len(gold or ())]
    # An entry that lost most of its instances would cut every other down to its few.
    size = min(count for count in counts if 2 * count >= max(counts))
    for (generator, mode), names in shared.items():
        own, found = entries[generator, mode], Spread(reason="too few of its instances have a label")
        if len(names) >= size > 0:
            theirs = [gold[name][0] for name in names] if gold and generator is not None else None
            found = label_spread([own[name] for name in names], theirs, len(kinds), size)
        about = {"generator": generator, "mode": mode, "instances": len(names), "compared": size}
        yield about | {"labelled": sum(map(len, own.values())), "left_out": left_out[generator, mode]} | vars(found)
