"""Diversity and scores by topic, and diversity by component, pooled over generators."""

from collections.abc import Iterator

import polars as pl

from ..studies.sections.ideas import IDEA_FIELDS
from . import inference_charts
from .conclusions import LEVEL
from .figures import Figure, figure
from .study_view import StudyView, distinct, total
from .wording import MEASURES, SMALL_JUDGE, baseline_name, counted, counted_range, left_out, number, q_value, spaced

_MOST_TOPICS = 40
_VIEWS = {"full": "Whole idea", "title_core": "Title and core idea"} | {name: spaced(name) for name in IDEA_FIELDS}
_CELLS = "row place column column_place value label"


def strategy_label() -> pl.Expr:
    named = pl.col("strategy").replace("none", "no literature").str.replace_all("_", " ")
    return named.fill_null("all with papers")


def topic_figures(view: StudyView) -> Iterator[Figure]:
    if not view.has("topic_effects") or len(topics := distinct(view["topic_effects"], "topic")) < 2:
        return
    effects = _by_strategy(view["topic_effects"].filter(pl.col("topic").is_in(topics[:_MOST_TOPICS]))).with_columns(
        row="topic", place=pl.col("topic").rank("dense"), value="difference"
    )
    metrics = {scale.name: scale.label for scale in view.scales}

    def about(rows: pl.DataFrame) -> list[str]:
        return [
            f"Each strategy minus {baseline_name(rows['baseline_strategy'][0])}, generators pooled",
            f"n = {counted(total(rows, 'cells'), 'cell')}{left_out(total(rows, 'cells_left_out'))}",
            *[f"The first {_MOST_TOPICS} of {len(topics):,} topics"] * (len(topics) > _MOST_TOPICS),
            *[SMALL_JUDGE] * ("probabilities" in rows["format"]),
        ]

    for quantity, names, by, digits in (("measure", MEASURES, "embedder", 3), ("metric", metrics, "judge", 2)):
        rows = _named(effects.filter(pl.col("view").fill_null("full") == "full"), quantity, names).drop_nulls(by)
        if rows["value"].count():
            yield figure(
                f"{{{quantity}}} by topic",
                "One number for each topic, so without an interval. The mean of a column is the strategy's effect.",
                inference_charts.heat_map(signed=True, cells=","),
                rows.with_columns(label=pl.Series([number(value, digits, signed=True) for value in rows["value"]])),
                f"{_CELLS} cells",
                about,
                (quantity, by),
                "value",
                table="topic_effects",
            )


def component_figures(view: StudyView) -> Iterator[Figure]:
    def shown(table: str) -> pl.DataFrame:
        rows = _named(_by_strategy(view.pooled(table)), "measure", MEASURES).drop_nulls("embedder")
        return rows.with_columns(row=pl.col("view").replace(_VIEWS), place=_place("view", list(_VIEWS)))

    def size(rows: pl.DataFrame) -> list[str]:
        lost = left_out(total(rows.filter(view="full"), "cells_left_out"), "cell")
        return [f"Generators pooled; n = {counted_range(rows.drop_nulls('value')['topics'], 'topic')}{lost}"]

    levels, effects = shown("strategy_diversity"), shown("diversity_effects").with_columns(value="effect")
    if levels.drop_nulls("value")["view"].n_unique() > 1:
        yield figure(
            "{measure} by component",
            "Mean cosine distance when only one part of each idea is embedded. The parts differ in length, "
            "so compare along a row.",
            inference_charts.heat_map(signed=False, topics=","),
            levels.with_columns(label=pl.Series([number(value, 3) for value in levels["value"]])),
            f"{_CELLS} topics",
            size,
            ("measure", "embedder"),
            "value",
            table="strategy_diversity",
        )
    if effects.drop_nulls("value")["view"].n_unique() > 1:
        labels = [number(x, 3, True) + "*" * (q is not None and q < LEVEL) for x, q in effects["value", "q"].rows()]
        yield figure(
            "{measure} by component, against no literature",
            "Each strategy minus no literature, paired by generator and topic. Each row is corrected on its own.",
            inference_charts.heat_map(signed=True, q="", topics=","),
            effects.with_columns(label=pl.Series(labels), q=pl.Series([q_value(q) for q in effects["q"]])),
            f"{_CELLS} q topics",
            lambda rows: [*size(rows), f"* marks q < {LEVEL}."],
            ("measure", "embedder"),
            "value",
            table="diversity_effects",
        )


def _place(column: str, order: list[str]) -> pl.Expr:
    return pl.col(column).replace_strict(order, range(len(order)), return_dtype=pl.Int32)


def _by_strategy(rows: pl.DataFrame) -> pl.DataFrame:
    order = rows["strategy"].unique(maintain_order=True).to_list()
    return rows.with_columns(column=strategy_label(), column_place=_place("strategy", order))


def _named(rows: pl.DataFrame, column: str, names: dict[str, str]) -> pl.DataFrame:
    """Only the rows that `names` lists, in its order and its words."""
    chosen = rows.filter(pl.col(column).is_in(list(names))).sort(_place(column, list(names)), maintain_order=True)
    return chosen.with_columns(pl.col(column).replace(names))
