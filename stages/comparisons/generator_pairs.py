"""Matched comparisons: how each level and each effect changes from one list of generators to another."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from ...methods.statistics.matched_sizes import at_one_size
from ...methods.statistics.topic_means import and_pooled, families, family_of, paired_means, with_q
from ...sources.datasets.ideas import read_ideas
from ...studies.errors import IdeatraceError
from ...studies.schema import Study
from ...warehouse.ledger import digest
from ...warehouse.tables.comparisons import COMPARISON_CHANGES
from ..literature import ShownPaper

_MEASURES = ("within_set", "between_set", "overall", "nearest_neighbour", "vendi")
_CELL = ("generator", "topic", "strategy")
_PAIR = ("before_generator", "after_generator")
_QUANTITY = ("kind", "measure", "embedder", "view", "judge", "metric", "format", "component")
_CELLS = pl.Schema(dict.fromkeys((*_CELL, *_QUANTITY), pl.String()) | {"proxy": pl.Boolean(), "value": pl.Float64()})


def check_comparisons(study: Study) -> None:
    """Refuses a name that is neither a generator's nor in an imported file."""
    entries = study.imports if study.comparisons else ()
    imported = {record.generator or entry.file.stem for entry in entries for _, record in read_ideas(entry.file)}
    for comparison in study.comparisons:
        try:
            comparison.require_known(study.generators, imported)
        except ValueError as error:
            raise IdeatraceError(str(error)) from None


def cell_values(
    diversity: pl.DataFrame,
    diversity_contrasts: pl.DataFrame,
    cell_scores: pl.DataFrame,
    score_contrasts: pl.DataFrame,
    idea_leaders: pl.DataFrame,
    group_reuse: pl.DataFrame,
) -> pl.DataFrame:
    """One row per cell and quantity that can be compared."""
    measures = diversity.unpivot(_MEASURES, index=[*_CELL, "embedder", "view"], variable_name="measure")
    leaders = idea_leaders.group_by(_CELL).agg(pl.col("proxy").any(), value=pl.col("leaders").mean())
    reuse = (
        group_reuse.group_by(*_CELL, "component")
        .agg(pl.col("proxy").any(), pl.col("same_leader", "pairs").sum())
        .with_columns(value=pl.when(pl.col("pairs") > 0).then(pl.col("same_leader") / pl.col("pairs")))
    )
    levels = [
        measures,
        cell_scores.with_columns(measure=pl.lit("score"), value="score"),
        leaders.with_columns(measure=pl.lit("leaders")),
        reuse.with_columns(measure=pl.lit("reuse")),
    ]
    effects = [diversity_contrasts, score_contrasts.with_columns(measure=pl.lit("score"))]
    frames = [rows.with_columns(kind=pl.lit("level")) for rows in levels]
    frames += [rows.with_columns(kind=pl.lit("effect"), value="difference") for rows in effects]
    return pl.concat(rows.match_to_schema(_CELLS, missing_columns="insert", extra_columns="ignore") for rows in frames)


def compare(study: Study, cells: pl.DataFrame, diversity: pl.DataFrame, subsamples: pl.DataFrame) -> pl.DataFrame:
    def sized(pair: tuple[str, str]) -> pl.DataFrame:
        on = [*_CELL, "kind", "measure", "embedder", "view"]
        own = cells.filter(pl.col("generator").is_in(pair))
        return own.update(at_one_size(diversity, subsamples, pair), on=on, include_nulls=True)

    matched = pl.concat(
        _matched(sized(pair), *pair).with_columns(comparison=pl.lit(comparison.name))
        for comparison in study.comparisons
        for pair in comparison.pairs
    )
    own = matched.with_columns(
        member=pl.struct(_PAIR).rank("dense"),
        family=pl.struct(family_of(side, families(study)) for side in _PAIR).rank("dense"),
    )
    over_strategies = own.filter(pl.col("strategy") != "none").with_columns(strategy=pl.lit(None, pl.String))
    labels = ["comparison", *_PAIR, "strategy", *_QUANTITY, "proxy"]
    changes = paired_means(and_pooled(pl.concat([own, over_strategies]), *_PAIR), labels, study.seed)
    pooling = pl.col("before_generator", "strategy").is_null()
    return (
        with_q(changes, "comparison", "embedder", "view", "judge", "proxy", pooling)
        .rename({"members": "pairs", "baseline": "before", "value": "after", "effect": "change"})
        .select(COMPARISON_CHANGES.schema.names())
    )


def _matched(cells: pl.DataFrame, before: str, after: str) -> pl.DataFrame:
    """Every cell that either side has, with `before`'s value as the `baseline`."""
    both = cells.with_columns(proxy=pl.when(pl.col("proxy").is_not_null()).then(pl.col("proxy").any()))
    earlier, later = (both.filter(generator=name).drop("generator") for name in (before, after))
    on = ["topic", "strategy", *_QUANTITY, "proxy"]
    joined = earlier.rename({"value": "baseline"}).join(later, on=on, how="full", coalesce=True, nulls_equal=True)
    return joined.with_columns(before_generator=pl.lit(before), after_generator=pl.lit(after))


def confounds(
    study: Study,
    ideas: pl.DataFrame,
    idea_leaders: pl.DataFrame,
    shown: Mapping[str, Sequence[ShownPaper]] | None = None,
) -> Iterator[str]:
    """What else differs within a pair, or fails to. `shown` holds each set's papers."""
    # An imported set has an id of its own, and so may its papers, so sets are compared by their text.
    texts = {
        name: digest(sorted((one.title or "", one.abstract) for one in own)) for name, own in (shown or {}).items()
    }
    usable = ideas.filter(status="ok", top_up=False)
    proxied = set(idea_leaders.filter("proxy")["generator"])
    for comparison in study.comparisons:
        for pair in comparison.pairs:
            about = f'In the comparison "{comparison.name}", {pair[0]} and {pair[1]}'
            before, after = (usable.filter(generator=name) for name in pair)
            if before.join(after, on=["topic", "strategy"], how="semi").is_empty():
                yield f"{about} have usable ideas for no topic and strategy in common, so they are left out."
                continue
            formats = [" and ".join(side["format"].unique().sort()) for side in (before, after)]
            if formats[0] != formats[1]:
                yield (
                    f"{about} wrote in different formats ({formats[0]} against {formats[1]}), "
                    "so a change may come from the format."
                )
            if names := " and ".join(name for name in pair if name in proxied):
                yield f"{about} differ in leaders and reuse only as far as a proxy can tell: it scored {names}."
            if set(before["call_key"]) == set(after["call_key"]) != {None}:
                yield f"{about} made the same calls, so their ideas are the same and cannot differ."
            sides = [
                ideas.filter(pl.col("strategy") != "none", generator=name).with_columns(pl.col("set_id").replace(texts))
                for name in pair
            ]
            sets = [side.group_by("topic", "strategy").agg(pl.col("set_id").unique().sort()) for side in sides]
            cells = sets[0].join(sets[1], on=["topic", "strategy"])
            if unlike := len(cells.filter(pl.col("set_id") != pl.col("set_id_right"))):
                yield (
                    f"{about} were given different literature sets in {unlike:,} of their {len(cells):,} common cells, "
                    "so a change may come from the papers."
                )
