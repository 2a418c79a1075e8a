"""How cells become an estimate: members weigh equally in a family, families in a topic, and topics are the unit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...studies.schema import Study
from .inference import over_topics

Key = dict[str, Any]


def estimate_effects(
    contrasts: pl.DataFrame, schema: pl.Schema, seed: int = 0, families: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """Each generator's effects and the pooled ones. Families weigh equally in a topic; topics are the unit."""
    names = schema.names()
    labels = names[: names.index("topics")]
    own = contrasts.with_columns(member="generator", family=family_of("generator", families or {}))
    effects = paired_means(and_pooled(own, "generator"), labels, seed, sums=("ideas", "baseline_ideas"))
    instrument = [name for name in ("embedder", "view", "judge") if name in labels]
    return (
        with_q(effects, pl.col("generator").is_null(), *instrument)
        .with_columns(
            generators="members",
            relative=pl.when(pl.col("baseline") != 0).then(pl.col("effect") / pl.col("baseline")),
        )
        .select(names)
    )


def parts(frame: pl.DataFrame, *columns: str) -> Iterator[tuple[Key, pl.DataFrame]]:
    for key, part in frame.sort(columns, maintain_order=True).group_by(columns, maintain_order=True):
        yield dict(zip(columns, key, strict=True)), part


_ESTIMATE = pl.Schema(
    dict.fromkeys(("effect", "low", "high", "boot_low", "boot_high", "p"), pl.Float64()) | {"reason": pl.String()}
)


def families(study: Study) -> dict[str, str]:
    return {generator.title: generator.family or generator.title for generator in study.generators}


def family_of(column: str, families: Mapping[str, str]) -> pl.Expr:
    """A generator that the study file does not list, such as an import's, is a family of its own."""
    return pl.col(column).replace(dict(families))


def and_pooled(rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The rows, and a copy in which these columns are null."""
    return pl.concat([rows, rows.with_columns(pl.lit(None, rows.schema[name]).alias(name) for name in columns)])


def weighted_means(cells: pl.DataFrame, labels: Sequence[str], columns: Sequence[str]) -> pl.DataFrame:
    """The mean of the columns for each combination of the labels, over each `family` and `member` in turn."""
    for finer in (["family", "member"], ["family"], []):
        # Sorted, so that the order of the rows cannot move the last digit.
        cells = cells.group_by(*labels, *finer).agg(pl.col(columns).sort().mean())
    return cells


def paired_means(cells: pl.DataFrame, labels: Sequence[str], seed: int, sums: Sequence[str] = ()) -> pl.DataFrame:
    """One row per combination of the labels: `value` minus `baseline` as `effect`, with its intervals and `p`.

    A cell has those two, a `topic`, a `family` and a `member` of it. One that lacks either side is left out and
    counted. `sums` are added up over the others.
    """
    paired = pl.col("value").is_not_null() & pl.col("baseline").is_not_null()
    counts = cells.group_by(labels).agg(
        *(pl.col(name).filter(paired).sum().cast(pl.Int64) for name in sums),
        topics=pl.col("topic").filter(paired).n_unique().cast(pl.Int64),
        members=pl.col("member").filter(paired).n_unique().cast(pl.Int64),
        cells=paired.sum().cast(pl.Int64),
        cells_left_out=(~paired).sum().cast(pl.Int64),
    )
    topics = weighted_means(cells.filter(paired), [*labels, "topic"], ["value", "baseline"])
    means = topics.group_by(labels).agg(
        pl.col("value", "baseline").sort().mean(), differences=pl.col("value") - pl.col("baseline")
    )
    rows = counts.join(means, on=labels, how="left", nulls_equal=True).sort(labels)
    found = over_topics([differences or [] for differences in rows["differences"].to_list()], seed)
    estimates = [(one.value, one.low, one.high, one.boot_low, one.boot_high, one.p, one.reason) for one in found]
    return rows.drop("differences").hstack(pl.DataFrame(estimates, _ESTIMATE, orient="row"))


def _adjusted(p: NDArray[np.float64]) -> NDArray[np.float64]:
    """As SciPy's `false_discovery_control`, whose module takes most of a second to import."""
    order, q = np.argsort(p), np.empty(len(p))
    scaled = p[order] * (len(p) / np.arange(1, len(p) + 1))
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q


def with_q(tests: pl.DataFrame, *family: str | pl.Expr) -> pl.DataFrame:
    """Benjamini-Hochberg's `q` among the rows that agree in `family`. A row without a `p` is no test."""
    q = pl.Series("q", [None] * len(tests), pl.Float64)
    tested = tests.with_row_index().drop_nulls("p")
    for rows, p in tested.group_by(*family).agg("index", "p").select("index", "p").iter_rows():
        q.scatter(rows, _adjusted(np.array(p)))
    return tests.with_columns(q)
