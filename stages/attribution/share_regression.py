"""What decides a paper's share: its position, its length, its relevance or the reason that it was chosen."""

from collections.abc import Iterator

import polars as pl

from ...methods.statistics.regression import within_regression
from ...warehouse.tables.attribution import SHARE_REGRESSIONS


def regress_shares(prompt_shares: pl.DataFrame) -> pl.DataFrame:
    own = prompt_shares.sort("generator", "scorer", "proxy", "design", "set_id", "shuffle", "position").with_columns(
        prompt=pl.struct("generator", "scorer", "set_id", "shuffle").rank("dense")
    )
    pooled = own.with_columns(generator=pl.lit(None, pl.String))
    rows = []
    for (generator, proxy, design), part in pl.concat([own, pooled]).group_by(
        "generator", "proxy", "design", maintain_order=True
    ):
        scored = part.drop_nulls("share")
        size = scored.select(topics="topic", sets="set_id", prompts="prompt").select(pl.all().n_unique()).to_dicts()[0]
        size["left_out"] = part["prompt"].n_unique() - size["prompts"]
        if scored.is_empty():
            continue
        terms = list(_terms(scored))
        x = scored.select(value.cast(pl.Float64).alias(str(at)) for at, (*_, value) in enumerate(terms)).to_numpy()
        estimates = within_regression(x, scored["share"], scored["prompt"], scored["topic"].rank("dense"))
        rows += [
            {"generator": generator, "proxy": proxy, "design": design, "term": term, "unit": unit, **size}
            | {"coefficient": found.value, "low": found.low, "high": found.high, "reason": found.reason}
            for (term, unit, _), found in zip(terms, estimates, strict=True)
        ]
    return pl.DataFrame(rows, SHARE_REGRESSIONS.schema)


def _terms(rows: pl.DataFrame) -> Iterator[tuple[str, str, pl.Expr]]:
    for position in rows["position"].unique().sort()[1:]:
        yield f"position {position}", "against position 1", pl.col("position") == position
    yield "length", "for twice the words", pl.col("words").log(2)
    if not rows["relevance"].has_nulls():
        yield "relevance", "for 0.1 more cosine similarity to the topic", pl.col("relevance") * 10
    # Strategies have different reasons and never share a prompt, so each needs a baseline of its own.
    counts = (
        rows.group_by("strategy", "reason").len().sort("strategy", "len", "reason", descending=[False, True, False])
    )
    for (strategy,), reasons in counts.group_by("strategy", maintain_order=True):
        commonest, *others = reasons["reason"]
        for reason in sorted(others):
            applies = (pl.col("strategy") == strategy) & (pl.col("reason") == reason)
            yield f"{reason} in {strategy}", f"against {commonest}", applies
