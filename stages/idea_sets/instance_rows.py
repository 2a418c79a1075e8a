"""Instances, from their tables."""

import polars as pl

from ...models.cards import Card, Instance, SourcePaper


def instances_of(instances: pl.DataFrame, instance_sources: pl.DataFrame, split: str | None = None) -> list[Instance]:
    """The usable ones, of one split or of all, by id."""
    sources: dict[str, list[SourcePaper]] = {}
    ordered = instance_sources.sort("instance_id", "position")
    for name, *paper in ordered.select("instance_id", "position", "title", "abstract", "paper_id").iter_rows():
        sources.setdefault(name, []).append(SourcePaper(*paper))
    usable = instances.filter(status="ok", **{"split": split} if split else {}).sort("instance_id")
    return [
        Instance(
            row["instance_id"],
            tuple(sources[row["instance_id"]]),
            None if row["claim"] is None else Card(row["gap"], row["claim"], row["method"]),
            *(row[name] for name in ("target_id", "split", "published", "domain")),
        )
        for row in usable.iter_rows(named=True)
    ]
