"""Gathers each headline finding under every embedder or judge that the study has for it."""

from collections.abc import Mapping

import polars as pl

from ...warehouse.tables.ideas import FINDING_CHECKS

_MEASURES = {"within_set": "Within-set diversity", "overall": "Overall diversity"}
_MEASURE = pl.col("measure").replace(_MEASURES)
_HEADLINE = pl.col("measure").is_in(list(_MEASURES)) & (pl.col("view") == "full")
_POOLED = pl.col("generator").is_null()
_FINDING = ("kind", "finding", "strategy", "varied")


def check_findings(
    labels: Mapping[str, str],
    diversity_effects: pl.DataFrame,
    score_effects: pl.DataFrame,
    correlations: pl.DataFrame,
    changes: pl.DataFrame,
    separations: pl.DataFrame,
    directions: pl.DataFrame,
) -> pl.DataFrame:
    """`labels` names the metrics that are headlines, which quality's dimensions are not."""
    effect = {"kind": pl.lit("effect"), "n": pl.col("topics"), "estimate": pl.col("effect")}
    by_embedder = {"varied": pl.lit("embedder"), "instrument": pl.col("embedder")}
    by_judge = {"varied": pl.lit("judge"), "instrument": pl.col("judge")}
    proxy = pl.when("proxy").then(pl.lit(" (by proxy)")).otherwise(pl.lit(""))
    changes = changes.filter(pl.col("before_generator").is_null(), pl.col("strategy").is_null()).with_columns(
        lead=pl.when(kind="effect").then(pl.lit("Change in the strategies' effect on")).otherwise(pl.lit("Change in")),
        kind=pl.lit("change"),
        n="topics",
        estimate="change",
    )

    def changed(name: pl.Expr) -> pl.Expr:
        return pl.format("{} {} in “{}”", "lead", name, "comparison")

    parts = [
        changes.filter(_HEADLINE).with_columns(**by_embedder, finding=changed(_MEASURE.str.to_lowercase())),
        changes.filter(pl.col("metric").is_in(list(labels))).with_columns(
            **by_judge, finding=changed(pl.col("metric").str.replace_all("_", " "))
        ),
        diversity_effects.filter(_POOLED, _HEADLINE).with_columns(**effect, **by_embedder, finding=_MEASURE),
        score_effects.filter(_POOLED, pl.col("metric").is_in(list(labels))).with_columns(
            **effect, **by_judge, finding=pl.col("metric").replace(labels)
        ),
        correlations.filter(_POOLED, centred=False).with_columns(
            **by_embedder,
            kind=pl.lit("correlation"),
            finding=pl.lit("Correlation of source variation with diversity") + proxy,
            n="topics",
            estimate="r",
        ),
        separations.filter(_POOLED, measure="overall", adjusted=True).with_columns(
            **by_embedder,
            kind=pl.lit("correlation"),
            finding=pl.lit("Adjusted correlation of set separation with diversity"),
            n="topics",
            estimate="r",
        ),
        directions.filter(_POOLED, pl.col("strategy").is_null()).with_columns(
            **by_embedder,
            kind=pl.lit("direction"),
            finding=pl.lit("Similarity of generators' directions, same set minus different sets"),
            n="topics",
            estimate="difference",
        ),
    ]
    columns = FINDING_CHECKS.schema
    rows = pl.concat(
        [pl.DataFrame(schema=columns), *(part.select(c for c in columns if c in part.columns) for part in parts)],
        how="diagonal_relaxed",
    ).drop_nulls("instrument")
    return rows.with_columns(instruments=pl.len().over(_FINDING)).cast(columns).sort(FINDING_CHECKS.key)
