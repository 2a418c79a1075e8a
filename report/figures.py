"""Each chart with its data, its caption and the variants that a reader can switch between."""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from ..studies.sections.ideas import IDEA_FIELDS, RESPONSE
from . import charts
from .attribution_summary import Attributed
from .study_view import StudyView, distinct, total
from .wording import (
    SMALL_JUDGE,
    baseline_name,
    counted,
    counted_range,
    interval,
    left_out,
    listed,
    number,
    percent,
    q_value,
    spaced,
    span,
)

_MOST_MAPPED_IDEAS = 50_000
_MOST_PLOTTED_GROUPS = 3_000
_ALL = "All generators"
_VIEWS = {"full": "Whole idea", "title_core": "Title and core idea"} | {name: spaced(name) for name in IDEA_FIELDS}
_MEASURES = {"within_set": "Within-set", "overall": "Overall"}
_AGAINST = {
    "nothing": "Judged on the idea alone.",
    "papers": "Judged against the papers that the generator was given. Ideas written without any have no score.",
    "prior_work": "Judged against the papers that a search found. An idea whose search found none has no score.",
}


@dataclass(frozen=True)
class Variant:
    """The subtitle travels with a saved chart, so it holds the n and any warning."""

    chosen: list[str]
    title: str
    subtitle: list[str]
    rows: list[tuple[Any, ...]]


@dataclass(frozen=True)
class Figure:
    caption: str
    spec: charts.Spec
    choices: list[str]
    columns: list[str]
    variants: list[Variant]
    wide: bool = False
    table: str = ""


def figure(
    title: str,
    caption: str,
    spec: charts.Spec,
    rows: pl.DataFrame,
    columns: str,
    subtitle: Callable[[pl.DataFrame], list[str]],
    choices: tuple[str, ...] = (),
    value: str | None = None,
    wide: bool = False,
    table: str = "",
) -> Figure:
    """One variant for each combination of the `choices` columns, in the order of the rows.

    The title may name a choice, as in `{metric}`. Rows with a null `value` are counted but not drawn.
    `table` is the table of the warehouse that holds the rows.
    """
    variants = []
    for chosen, part in rows.group_by(choices, maintain_order=True) if choices else [((), rows)]:
        drawn = part.drop_nulls(value) if value else part
        if drawn.is_empty():
            continue
        named = dict(zip(choices, chosen, strict=True))
        rest = " · ".join(option for choice, option in named.items() if f"{{{choice}}}" not in title)
        lines = [line for text in (rest, *subtitle(part)) for line in textwrap.wrap(text, 160 if wide else 80)]
        data = drawn.select(columns.split()).with_columns(pl.col(pl.Float64).round(6)).rows()
        variants.append(Variant(list(chosen), title.format(**named), lines, data))
    return Figure(caption, spec, [spaced(choice) for choice in choices], columns.split(), variants, wide, table)


def _pooled_first(rows: pl.DataFrame) -> pl.DataFrame:
    """A single generator is its own pool, and is shown once, by name."""
    if len(distinct(rows, "generator")) == 1:
        return rows.drop_nulls("generator")
    return rows.sort("generator", maintain_order=True).with_columns(pl.col("generator").fill_null(_ALL))


def _sample_size(rows: pl.DataFrame, ideas: str = "ideas") -> str:
    measured = rows.filter(pl.col("topics") > 0)
    # A cell has a row for each measure, and is counted once.
    lost = total(rows.group_by("strategy").agg(pl.col("cells_left_out").max()), "cells_left_out")
    n = f"n = {counted_range(measured['topics'], 'topic')}, {counted_range(measured[ideas], 'idea')} a strategy"
    return n + left_out(lost, "cell")


def _with_intervals(effects: pl.DataFrame) -> pl.DataFrame:
    words = [
        f"none: {reason}" if reason else interval(low, high, 3)
        for low, high, reason in effects.select("low", "high", "reason").rows()
    ]
    return effects.with_columns(
        interval=pl.Series(words, dtype=pl.String),
        q=pl.Series([q_value(q) for q in effects["q"]], dtype=pl.String),
    )


def with_spans(levels: pl.DataFrame, written: Callable[[float], str]) -> pl.DataFrame:
    words = [span(row, written) for row in levels["low", "high"].iter_rows(named=True)]
    return levels.with_columns(interval=pl.Series(words, dtype=pl.String))


def about_bars(rows: pl.DataFrame, value: str) -> list[str]:
    bars = ["Bars are 95% intervals over topics."] if rows["low"].count() else []
    lead = "Points without a bar have no interval" if bars else "No interval"
    return [*bars, *(f"{lead}: {reason}." for reason in distinct(rows.drop_nulls(value), "reason"))]


def _about_intervals(effects: pl.DataFrame) -> list[str]:
    return [_sample_size(effects), *about_bars(effects, "effect")]


def diversity_figures(view: StudyView, embedder: str) -> Iterator[Figure]:
    def shown(table: str) -> pl.DataFrame:
        rows = view[table].filter(pl.col("measure").is_in(list(_MEASURES)), embedder=embedder)
        rows = rows.sort(pl.col("view").cast(pl.Enum(list(_VIEWS))), maintain_order=True)
        return _pooled_first(rows).with_columns(
            pl.col("measure").replace(_MEASURES), text=pl.col("view").replace(_VIEWS)
        )

    if (levels := shown("strategy_diversity"))["value"].count():
        yield figure(
            "Within-set against overall diversity",
            "Within-set diversity compares ideas written from the same papers; overall diversity compares all of a "
            "generator's ideas for a topic and strategy. With no literature, every group has the same prompt.",
            charts.diversity_levels(),
            with_spans(levels, partial(number, digits=3)),
            "strategy measure value low high interval topics ideas cells_left_out",
            lambda rows: [f"Embedded by {embedder}", _sample_size(rows), *about_bars(rows, "value")],
            ("generator", "text"),
            "value",
            table="strategy_diversity",
        )
    if (effects := shown("diversity_effects"))["effect"].count():
        yield figure(
            "Diversity against no literature",
            "Each strategy minus no literature, paired by generator and topic. The intervals are not corrected for the "
            "number of comparisons; the q values in the table are.",
            charts.effects("Difference in mean cosine distance", by_measure=True),
            _with_intervals(effects),
            "strategy measure effect low high interval q topics ideas cells_left_out",
            lambda rows: [f"Embedded by {embedder}", *_about_intervals(rows)],
            ("generator", "text"),
            "effect",
            table="diversity_effects",
        )


def score_figures(view: StudyView, judge: str, metric: str) -> Iterator[Figure]:
    scale = next(scale for scale in view.scales if scale.name == metric)
    scales = {scale.name: scale.label} | {name: spaced(name) for name in scale.parts}

    def shown(table: str) -> pl.DataFrame:
        rows = view[table].filter(pl.col("metric").is_in(list(scales)), judge=judge)
        rows = rows.sort(pl.col("metric").cast(pl.Enum(list(scales))), maintain_order=True)
        return _pooled_first(rows).with_columns(pl.col("metric").replace(scales))

    def judged(rows: pl.DataFrame) -> list[str]:
        return [f"Judged by {judge}", *([SMALL_JUDGE] if "probabilities" in rows["format"] else [])]

    if (levels := shown("strategy_scores"))["score"].count():
        yield figure(
            "{metric} by strategy",
            f"{scale.label} is the mean of {listed(scale.parts)}." if scale.parts else _AGAINST[scale.against],
            charts.score_levels(scale.high, scale.low),
            with_spans(levels, partial(number, digits=2)).with_columns(
                label=pl.Series([number(score, 2) for score in levels["score"]])
            ),
            "strategy score low high interval label topics scored unscored",
            lambda rows: [*judged(rows), _sample_size(rows, "scored"), *about_bars(rows, "score")],
            ("generator", "metric"),
            "score",
            table="strategy_scores",
        )
    if (effects := shown("score_effects"))["effect"].count():
        baseline = baseline_name(effects["baseline_strategy"][0])
        yield figure(
            f"{{metric}} against {baseline}",
            f"Each strategy minus {baseline}, paired by generator and topic.",
            charts.effects("Difference in mean score", by_measure=False),
            _with_intervals(effects),
            "strategy effect low high interval q topics ideas cells_left_out",
            lambda rows: [*judged(rows), *_about_intervals(rows)],
            ("generator", "metric"),
            "effect",
            table="score_effects",
        )


def attribution_figures(view: StudyView, attributed: Attributed) -> Iterator[Figure]:
    about = about_attribution(attributed)
    counts = attributed.leaders
    if ideas := total(counts, "ideas"):
        size = f"n = {counted(ideas, 'idea')}{left_out(attributed.chosen - ideas)}"
        yield figure(
            "Leading papers per idea",
            "A component's leading paper is the one whose removal moves its text most. An idea has four components.",
            charts.leader_counts(),
            with_spans(counts, percent).with_columns(label=pl.Series([percent(share) for share in counts["share"]])),
            "leaders ideas share low high interval label",
            lambda rows: [
                *about,
                f"{size}; sets of {counted_range(attributed.set_sizes, 'paper')}",
                *about_bars(rows, "share"),
            ],
            table="leader_counts",
        )
    if len(reuse := view["reuse"].filter(proxy=attributed.proxy).drop_nulls("reuse")):
        series = {"uniform_chance": "Uniform chance", "position_chance": "Position alone", "reuse": "Observed"}
        long = _pooled_first(reuse).unpivot(
            list(series),
            index=["generator", "component", "pairs", "left_out", "low", "high", "reason"],
            variable_name="series",
            value_name="share",
        )
        long = with_spans(long.with_columns(pl.when(series="reuse").then(pl.col("low", "high"))), percent)
        yield figure(
            "Reuse of the leading paper within a group",
            "Position alone is how often ideas from different sets are led from the same place in the prompt.",
            charts.reuse(),
            long.drop_nulls("share").with_columns(
                pl.col("series").replace(series),
                pl.col("component").replace({name: spaced(name) for name in (*IDEA_FIELDS, RESPONSE)}),
            ),
            "component series share low high interval pairs left_out",
            lambda rows: [attributed.label, _pair_count(rows), *about_bars(rows, "share")],
            ("generator",),
            table="reuse",
        )
    if len(attributed.shares):
        orders = {"rank": "By rank, largest first", "position": "By position"}
        yield figure(
            "How attribution is spread over a set",
            "By rank, each component's shares are sorted before averaging. By position, they stay in the order of the "
            "prompt, which the strategy chose.",
            charts.share_curves(),
            with_spans(attributed.shares, percent).with_columns(series=pl.col("order").replace(orders)),
            "series place share low high interval components left_out",
            lambda rows: [
                *about,
                f"n = {counted(rows['components'][0], 'component')} of ideas{left_out(rows['left_out'][0])}",
                *about_bars(rows, "share"),
            ],
            table="share_curves",
        )
    groups = view["source_variation"].filter(proxy=attributed.proxy)
    for embedder in distinct(groups.drop_nulls("variation"), "embedder"):
        yield _variation_figure(groups.filter(embedder=embedder), attributed, embedder)


def about_attribution(attributed: Attributed) -> list[str]:
    names = attributed.generators
    return [listed(names) if len(names) <= 2 else f"{len(names)} generators pooled", attributed.label]


def _pair_count(reuse: pl.DataFrame) -> str:
    lost = f", {counted_range(reuse['left_out'], 'idea')} left out" if total(reuse, "left_out") else ""
    return f"n = {counted_range(reuse['pairs'], 'pair')} a component{lost}"


def _variation_figure(chosen: pl.DataFrame, attributed: Attributed, embedder: str) -> Figure:
    groups = chosen.drop_nulls("variation")
    n = f"n = {counted(len(groups), 'group')}{left_out(len(chosen) - len(groups))}"
    for r in attributed.correlations.filter(embedder=embedder, centred=False)["r"].drop_nulls():
        n += f"; r = {number(r, 2)}"
    if len(groups) > _MOST_PLOTTED_GROUPS:
        n += f"; a random {_MOST_PLOTTED_GROUPS:,} are drawn"
        groups = groups.sample(_MOST_PLOTTED_GROUPS, seed=0)
    return figure(
        "Source variation against diversity",
        "One point per group. Source variation is how much its ideas differ in their core idea's shares; diversity is "
        "over the same ideas, top-ups included.",
        charts.variation_scatter(len(groups)),
        groups,
        "generator set_id variation diversity ideas",
        lambda _: [*about_attribution(attributed), f"Embedded by {embedder}", n],
        table="source_variation",
    )


def map_figures(view: StudyView) -> Iterator[Figure]:
    points = view.query(
        """select embedder, idea_map.topic, generator, strategy, string_split(set_id, '/')[-1] as set,
                  round(x, 4) as x, round(y, 4) as y, x_variance, y_variance,
                  count(*) over (partition by embedder, idea_map.topic, generator) as ideas,
                  row_number() over (partition by embedder, idea_map.topic, generator, strategy order by sample, set_id)
                      as turn
           from idea_map join ideas using (study, idea_id)
           where study = $study and x_variance is not null
           order by turn, idea_id limit $most""",
        most=_MOST_MAPPED_IDEAS,
    ).sort("embedder", "topic", "generator", "strategy", "turn")

    def subtitle(rows: pl.DataFrame) -> list[str]:
        first = rows.row(0, named=True)
        drawn = f" (a balanced sample of {len(rows):,} is drawn)" if len(rows) < first["ideas"] else ""
        return [
            f"Embedded by {first['embedder']}; n = {counted(first['ideas'], 'idea')}{drawn}. The axes hold "
            f"{percent(first['x_variance'])} and {percent(first['y_variance'])} of the variance of the topic's ideas."
        ]

    for embedder in distinct(points, "embedder"):
        rows = points.filter(embedder=embedder)
        reach = 1.08 * rows.select(pl.max_horizontal(pl.col("x", "y").abs()).max()).item()
        yield figure(
            "Ideas on their topic's first two principal components",
            "Each panel picks out one strategy, with the others in grey; spokes join the ideas of a group. "
            "A picture only: every statistic uses the full embeddings.",
            charts.idea_map(distinct(rows, "strategy"), reach),
            rows,
            "strategy set x y",
            subtitle,
            ("topic", "generator"),
            wide=True,
            table="idea_map",
        )
