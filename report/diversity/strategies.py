"""Each strategy's diversity, and its effect against no literature."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import polars as pl

from ...studies.errors import counted
from ...studies.sections.ideas import IDEA_FIELDS
from ..elements import charts
from ..elements.effects import EFFECT_TOOLTIPS, SMALL, effects_grid, effects_in_words, means_in_words, sample_size
from ..elements.figures import Figure, about_bars, figure, interval_words, pooled_first, q_words, with_spans, with_words
from ..elements.layout import Block, Finding
from ..elements.model_wording import embedder_settings, titled
from ..elements.numbers import decimals, number, percent
from ..elements.study_view import StudyView, distinct, place_in
from ..elements.wording import MEASURES, PAPER_SETUP, spaced

VIEWS = {"full": "Whole idea", "title_core": "Title and core idea"} | {name: spaced(name) for name in IDEA_FIELDS}
_SERIES = {"within_set": "Within-set", "overall": "Overall"}
_MEANINGS = {"within_set": "among ideas from one set", "overall": "over the ideas from all of a strategy's sets"}
_CONDITIONS = f"Conditions: {PAPER_SETUP}, text-embedding-3-large."
_PUBLISHED = {
    "within_set": f"From 5.6% to 17.9% below no literature, for all five strategies. {_CONDITIONS}",
    "overall": f"From 10.2% to 18.1% above no literature for four strategies, and 0.8% below for chain. {_CONDITIONS} "
    "With those models' 2026 successors the mean difference in cosine distance went from +0.015 to −0.015.",
}


def diversity_blocks(view: StudyView) -> Iterator[Block]:
    embedders = distinct(view["strategy_diversity"], "embedder")
    for embedder in embedders:
        grids = [
            effects_grid(
                f"{name} of the whole idea against no literature, generators pooled",
                view.pooled("diversity_effects", embedder=embedder, view="full", measure=measure),
                digits=3,
                relative=True,
            )
            for measure, name in MEASURES.items()
        ]
        heading = f"Embedded by {embedder}" if len(embedders) > 1 else None
        yield Block(list(_figures(view, embedder)), grids, heading)


def _figures(view: StudyView, embedder: str) -> Iterator[Figure]:
    def shown(table: str) -> pl.DataFrame:
        rows = view[table].filter(pl.col("measure").is_in(list(_SERIES)), embedder=embedder)
        rows = pooled_first(rows.sort(place_in("view", VIEWS), maintain_order=True))
        return rows.with_columns(pl.col("measure").replace(_SERIES), text=pl.col("view").replace(VIEWS))

    base = charts.by_strategy().encode(yOffset=alt.YOffset("measure:N", sort=list(_SERIES.values())))
    base = base.properties(height=alt.Step(36, **{"for": "position"}))
    looks = charts.series_looks("measure", _SERIES.values(), [charts.DIAMOND, charts.CIRCLE])

    if (levels := shown("strategy_diversity"))["value"].count():
        placed = base.encode(x=charts.across("value", "Mean cosine distance", zero=False, padding=14))
        tooltips = charts.hover(
            strategy="", measure="", value=".3f", interval="", topics=",", ideas=",", cells_left_out=","
        )
        points = placed.mark_point(filled=True, size=70, opacity=1).encode(**looks, tooltip=tooltips)
        yield figure(
            "Within-set against overall diversity",
            "Within-set diversity compares ideas written from the same papers; overall diversity compares all of a "
            "generator's ideas for a topic and strategy. With no literature, every group has the same prompt.",
            charts.interval_bars(placed, "x", "value", color=looks["color"]) + points,
            with_spans(levels, decimals(3)),
            "strategy measure value low high interval topics ideas cells_left_out",
            lambda rows: [f"Embedded by {embedder}", sample_size(rows), *about_bars(rows, "value")],
            ("generator", "text"),
            "value",
            table="strategy_diversity",
        )
    if (effects := shown("diversity_effects"))["effect"].count():
        yield figure(
            "Diversity against no literature",
            "Each strategy minus no literature, paired by generator and topic. The intervals are not corrected for the "
            "number of comparisons; the q values in the table are.",
            charts.effect_chart(base, "Difference in mean cosine distance", EFFECT_TOOLTIPS, **looks),
            with_words(effects, interval=interval_words, q=q_words),
            "strategy measure effect low high interval q topics ideas cells_left_out",
            lambda rows: [f"Embedded by {embedder}", sample_size(rows), *about_bars(rows, "effect")],
            ("generator", "text"),
            "effect",
            table="diversity_effects",
        )


def diversity_findings(view: StudyView) -> Iterator[Finding]:
    embedders = distinct(view["strategy_diversity"], "embedder")
    for embedder in embedders:
        for measure, heading in MEASURES.items():
            where = {"embedder": embedder, "view": "full", "measure": measure}
            subject = f"{heading} ({_MEANINGS[measure]}{f', by {embedder}' if len(embedders) > 1 else ''})"
            effects = view.pooled("diversity_effects", **where)
            means = view.pooled("strategy_diversity", **where)
            if effects["effect"].count():
                told = effects_in_words(
                    effects, _relative, 3, SMALL * pl.col("baseline"), f"{SMALL:.0%} of the baseline"
                )
                text = f"{subject} differed from no literature by {told}"
            elif means["value"].count():
                text = f"{subject} was a mean cosine distance of {means_in_words(means, 'value', 'ideas', 3)}"
            else:
                text = f"{subject} could not be measured: there are too few usable ideas to make a pair."
            yield Finding(heading, text, _PUBLISHED[measure])


def _relative(effect: dict[str, Any]) -> str:
    if effect["relative"] is None:
        return f"{number(effect['effect'], 3, signed=True)} (from a baseline of 0)"
    return percent(effect["relative"], signed=True)


def single_sets(view: StudyView) -> Iterator[str]:
    cells = view["diversity"].filter(view="full").drop_nulls("overall")
    if single := cells["between_set"].null_count():
        yield (
            f"In {single:,} of {counted(len(cells), 'cell')} all usable ideas come from one set, "
            "so overall diversity there is the same number as within-set diversity."
        )


def unembedded_ideas(view: StudyView) -> Iterator[str]:
    usable = view.count("ideas", "status = 'ok' and not top_up")
    embedded = view["diversity"].filter(view="full").group_by("embedder").agg(pl.col("ideas").sum()).sort("embedder")
    for embedder, count in embedded.filter(pl.col("ideas") < usable).rows():
        by = f" by {embedder}" if embedder else ""
        yield f"Left out of diversity, as not embedded{by}: {usable - count:,} of {counted(usable, 'usable idea')}."


def diversity_methods(view: StudyView) -> Iterator[str]:
    if embedders := distinct(view["diversity"], "embedder"):
        yield (
            "Diversity is the mean pairwise cosine distance between ideas, within a set and over all of a "
            "generator's sets for a topic and strategy, as embedded by "
            f"{titled(view, embedders, embedder_settings(view))}."
        )
