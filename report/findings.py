"""A study's results as sentences. Each gives its n, and takes a direction only from an interval."""

from collections.abc import Callable, Iterator
from functools import partial
from math import comb
from typing import Any

import duckdb
import polars as pl

from . import robustness, trust
from .attribution_summary import Attributed, summarise_attribution
from .caveats import caveats
from .corpus_page import graph_sentence
from .layout import Finding
from .published import FIGURES
from .sections import PAGES
from .study_view import StudyView, distinct, total
from .wording import (
    MEASURES,
    SMALL_JUDGE,
    baseline_name,
    counted,
    counted_range,
    in_topics,
    interval,
    left_out,
    listed,
    number,
    percent,
    percent_range,
    with_span,
)

__all__ = ["Finding", "caveats", "findings"]
# The share of the baseline's diversity, or of a judge's scale, below which an effect is called small.
_SMALL = 0.05
_SMALL_DIVERSITY = _SMALL * pl.col("baseline"), f"{_SMALL:.0%} of the baseline"


def findings(connection: duckdb.DuckDBPyConnection, study: str) -> list[Finding]:
    view = StudyView(connection, study)
    only_other = (view.has("calibration_results") or view.has("focal_papers")) and not (
        view.has("ideas") or view.has("papers")
    )
    only_other |= view.has("instances") and not view.has("ideas")
    found = [
        *[_extent(view)] * (not only_other),
        *_graph(view),
        *_diversity(view),
        *_scores(view),
        *robustness.findings(view),
    ]
    for attributed in summarise_attribution(view):
        said = [(subject, heading, sentence(attributed)) for subject, heading, sentence in _ATTRIBUTION]
        said += [(subject, heading, sentence(view, attributed)) for subject, heading, sentence in _TRUST]
        for subject, heading, text in said:
            if text:
                label = f"{attributed.label}. " if attributed.proxy else ""
                found.append(Finding(heading + " (proxy)" * attributed.proxy, label + text, FIGURES.get(subject)))
    return [*found, *(finding for page in PAGES for finding in page.findings(view))]


def _extent(view: StudyView) -> Finding:
    n = view.row(
        """select count(*) as asked, count(*) filter (where status = 'ok') as usable,
                  count(*) filter (where top_up and status = 'ok') as top_ups,
                  count(distinct generator) as generators, count(distinct topic) as topics,
                  count(distinct strategy) as conditions,
                  (select count(*) from papers where study = $study and source <> 'imported') as papers,
                  (select count(*) from citations where study = $study) as citations,
                  (select count(distinct set_id) from literature_sets where study = $study) as sets
           from ideas where study = $study"""
    )
    sentences = ["The study has no ideas to analyse."]
    if n["asked"]:
        sentences = [
            f"Of {counted(n['asked'], 'idea')} asked of {counted(n['generators'], 'generator')} on "
            f"{counted(n['topics'], 'topic')} under {counted(n['conditions'], 'condition')}, "
            f"{n['usable']:,} {'is' if n['usable'] == 1 else 'are'} usable."
        ]
    if n["top_ups"]:
        sentences.append(f"That includes {counted(n['top_ups'], 'top-up')}, used for attribution only.")
    if n["papers"]:
        links = f" and {counted(n['citations'], 'citation')}" if n["citations"] else ""
        drawn = f", and gave {counted(n['sets'], 'literature set')}" if n["sets"] else ""
        sentences.append(f"The corpus holds {counted(n['papers'], 'paper')}{links}{drawn}.")
    return Finding("Extent", " ".join(sentences))


def _graph(view: StudyView) -> Iterator[Finding]:
    """Once there are ideas or cards, the findings are about them."""
    if not (view.has("ideas") or view.has("cards")) and (text := graph_sentence(view)):
        yield Finding("Corpus", text)


def _diversity(view: StudyView) -> Iterator[Finding]:
    embedders = distinct(view["strategy_diversity"], "embedder")
    meanings = {"within_set": "among ideas from one set", "overall": "over the ideas from all of a strategy's sets"}
    for embedder in embedders:
        for measure, heading in MEASURES.items():
            where = {"embedder": embedder, "view": "full", "measure": measure}
            subject = f"{heading} ({meanings[measure]}{f', by {embedder}' if len(embedders) > 1 else ''})"
            effects = view.pooled("diversity_effects", **where)
            means = view.pooled("strategy_diversity", **where)
            if effects["effect"].count():
                text = f"{subject} differed from no literature by {_effects(effects, _relative, 3, *_SMALL_DIVERSITY)}"
            elif means["value"].count():
                text = f"{subject} was a mean cosine distance of {_means(means, 'value', 'ideas', 3)}"
            else:
                text = f"{subject} could not be measured: there are too few usable ideas to make a pair."
            yield Finding(heading, text, FIGURES[measure])


def _scores(view: StudyView) -> Iterator[Finding]:
    for judge in distinct(view["strategy_scores"], "judge"):
        for scale in view.scales:
            metric, heading = scale.name, scale.label
            effects = view.pooled("score_effects", judge=judge, metric=metric)
            means = view.pooled("strategy_scores", judge=judge, metric=metric)
            subject = f"{heading} ({scale.low} to {scale.high}, judged by {judge})"
            if effects["effect"].count():
                against = baseline_name(effects["baseline_strategy"][0])
                small = _SMALL * (scale.high - scale.low)
                told = _effects(effects, _points, 2, pl.lit(small), f"{small:g} points")
                text = f"{subject} differed from {against} by {told}"
            elif means["score"].count():
                text = f"{subject} averaged {_means(means, 'score', 'scored', 2)}"
            elif len(means):
                text = f"{subject} has no scores: {counted(total(means, 'unscored'), 'idea')} went unscored."
            else:
                continue
            warning = f" {SMALL_JUDGE}" if "probabilities" in means["format"] else ""
            yield Finding(heading, text + warning, FIGURES.get(metric))


def _relative(effect: dict[str, Any]) -> str:
    if effect["relative"] is None:
        return f"{number(effect['effect'], 3, signed=True)} (from a baseline of 0)"
    return percent(effect["relative"], signed=True)


def _points(effect: dict[str, Any]) -> str:
    return number(effect["effect"], 2, signed=True)


def _effects(
    effects: pl.DataFrame, size: Callable[[dict[str, Any]], str], digits: int, small: pl.Expr, bound: str
) -> str:
    """`bound` is `small` in words."""
    measured = effects.drop_nulls("effect")
    sizes = listed(f"{size(row)} for {row['strategy']}" for row in measured.iter_rows(named=True))
    n = (
        f"n = {counted_range(measured['topics'], 'topic')}, {counted_range(measured['generators'], 'generator')}, "
        f"{counted_range(measured['ideas'], 'idea')} a strategy against "
        f"{counted_range(measured['baseline_ideas'], 'baseline idea')}"
    )
    sentences = [f"{sizes} ({n}{left_out(total(effects, 'cells_left_out'), 'cell')})."]

    def which(rows: pl.DataFrame) -> str:
        return "any of these" if len(rows) == len(measured) > 1 else listed(rows["strategy"])

    verdicts = {
        "lies below zero for {}": measured.filter(pl.col("high") < 0),
        "lies above zero for {}": measured.filter(pl.col("low") > 0),
    }
    clauses = [
        verdict.format(which(rows).replace("any of", "each of")) for verdict, rows in verdicts.items() if len(rows)
    ]
    if clauses:
        sentences.append(f"The 95% interval {'; it '.join(clauses)}.")
    open_ = measured.filter(pl.col("low") <= 0, pl.col("high") >= 0)
    is_small = pl.max_horizontal(-pl.col("low"), "high") < small
    for rows, answer in (
        (open_.filter(is_small), f"Any effect for {{}} is smaller than {bound}"),
        (open_.remove(is_small), "The data cannot tell whether there is an effect for {}"),
    ):
        if len(rows):
            ranges = listed(
                interval(row["low"], row["high"], digits) + f" for {row['strategy']}" * (len(rows) > 1)
                for row in rows.to_dicts()
            )
            sentences.append(f"{answer.format(which(rows))}: the 95% interval of the difference is {ranges}.")
    if len(tested := measured.drop_nulls("q")):
        passed = tested.filter(pl.col("q") < 0.05)
        whom = "all of these" if len(passed) == len(measured) > 1 else listed(passed["strategy"]) if len(passed) else ""
        sentences.append(f"Corrected for the number of comparisons, q is below 0.05 for {whom or 'no strategy'}.")
    for reason in distinct(measured, "reason"):
        rows = measured.filter(reason=reason)
        sentences.append(f"There is no interval for {which(rows)} ({reason}), so no effect is established.")
    if len(unmeasured := effects.filter(pl.col("effect").is_null())):
        sentences.append(f"No comparison was possible for {listed(unmeasured['strategy'])}.")
    return " ".join(sentences)


def _means(means: pl.DataFrame, value: str, ideas: str, digits: int) -> str:
    measured = means.drop_nulls(value)
    written = partial(number, digits=digits)
    sizes = listed(f"{with_span(row, value, written)} for {row['strategy']}" for row in measured.to_dicts())
    n = f"n = {counted_range(measured['topics'], 'topic')}, {counted(total(measured, ideas), 'idea')}"
    n += left_out(total(means, "cells_left_out"), "cell")
    return f"{sizes} ({n}). There is no comparison with a baseline."


def _leaders(attributed: Attributed) -> str | None:
    if not (ideas := total(attributed.leaders, "ideas")):
        return None
    one, two, *_ = attributed.leaders.sort("leaders").to_dicts()
    few = {"share": one["share"] + two["share"], "low": two.get("at_most_low"), "high": two.get("at_most_high")}
    text = (
        f"At most two papers led the four components in {with_span(few, 'share', percent)} of ideas, "
        f"and one paper led all four in {with_span(one, 'share', percent)} "
        f"(n = {counted(ideas, 'idea')}{left_out(attributed.chosen - ideas)}; "
        f"sets of {counted_range(attributed.set_sizes, 'paper')})."
    )
    if len(attributed.set_sizes) > 1:
        return text
    # Small sets force few leaders, which would otherwise pass for agreement with the published sets of eight.
    papers = attributed.usual_size
    by_one, by_two = papers / papers**4, comb(papers, 2) * (2**4 - 2) / papers**4
    return f"{text} Leaders drawn at random would give {percent(by_one + by_two)} and {percent(by_one)}."


def _reuse(attributed: Attributed) -> str | None:
    rows = attributed.reuse.drop_nulls("reuse")
    if rows.is_empty():
        return None
    chance = f"Uniform chance would give {percent_range(rows['uniform_chance'])}"
    if not rows["position_chance"].has_nulls():
        chance += f", and position in the prompt alone {percent_range(rows['position_chance'])}"
    n = f"{counted_range(rows['pairs'], 'pair')} in {counted_range(rows['groups'], 'group')}"
    if total(rows, "left_out"):
        n += f"; {counted_range(rows['left_out'], 'idea')} left out"
    if not rows["low"].has_nulls():
        n += f"; the 95% intervals lie within {percent_range([*rows['low'], *rows['high']])}"
    return (
        f"Two ideas from one group had the same leading paper for a component in {percent_range(rows['reuse'])} of "
        f"pairs (the range over components; n = {n}). {chance}."
    )


def _position(attributed: Attributed) -> str | None:
    if attributed.shares.is_empty() or attributed.usual_size < 2:
        return None
    first, *_, last = attributed.shares.filter(order="position").iter_rows(named=True)
    return (
        f"The first of {attributed.usual_size} papers in the prompt took {with_span(first, 'share', percent)} of the "
        f"attribution and the last {with_span(last, 'share', percent)}, where an even split gives "
        f"{percent(1 / attributed.usual_size)} "
        f"(n = {counted(first['components'], 'component')} of ideas{left_out(first['left_out'])}). "
        "This is the set's own order, so it mixes the position with the paper that stands there."
    )


def _variation(attributed: Attributed) -> str | None:
    sentences = []
    embedders = distinct(attributed.correlations, "embedder")
    for embedder in embedders:
        raw, centred = attributed.correlations.filter(embedder=embedder).sort("centred").iter_rows(named=True)
        by = f" by {embedder}" if len(embedders) > 1 else ""
        n = f"n = {counted(raw['groups'], 'group')}{in_topics(raw)}{left_out(raw['left_out'])}"
        subject = f"The correlation of a group's variation in core-idea sources with its diversity{by}"
        sentences.append(f"{subject} ({n}) {_correlation(raw)}.")
        if raw["r"] is not None:
            sentences.append(
                f"With the means of {counted(centred['cells'], 'cell')} removed it {_correlation(centred)}."
            )
    return " ".join(sentences) or None


def _correlation(row: dict[str, Any]) -> str:
    if row["r"] is None:
        return f"could not be estimated ({row['reason']})"
    if row["low"] is None:
        return f"was r = {number(row['r'], 2)}, with no interval ({row['reason']})"
    side = "above zero" if row["low"] > 0 else "below zero" if row["high"] < 0 else "so the data cannot tell its sign"
    return f"was r = {number(row['r'], 2)} (95% interval {interval(row['low'], row['high'], 2)}, {side})"


_ATTRIBUTION = (
    ("leaders", "Leading papers", _leaders),
    ("reuse", "Reuse", _reuse),
    ("position", "Position", _position),
    ("variation", "Sources and diversity", _variation),
)
_TRUST = (
    ("position", "Shuffled orders", trust.shuffled_orders),
    ("length", "Length", trust.length_effect),
    ("doubts", "Doubtful leaders", trust.doubtful_leaders),
    ("reported", "Reported sources", trust.reported_sources),
)
