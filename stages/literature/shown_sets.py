"""A literature set as prompts show it."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class ShownPaper:
    position: int
    title: str
    abstract: str
    paper_id: str = ""


def shown_papers(papers: pl.DataFrame, literature_sets: pl.DataFrame) -> dict[str, list[ShownPaper]]:
    """Each set's papers in order, by `set_id`."""
    members = literature_sets.join(papers, on="paper_id").sort("set_id", "position")
    members = members.with_columns(pl.col("abstract").fill_null(""))
    shown: dict[str, list[ShownPaper]] = {}
    for name, *paper in members.select("set_id", "position", "title", "abstract", "paper_id").iter_rows():
        shown.setdefault(name, []).append(ShownPaper(*paper))
    return shown
