"""The body of the report: its sections, each with figures and the tables of their numbers."""

from collections.abc import Iterator

import polars as pl

from ..studies.sections.ideas import COMPONENTS, RESPONSE
from . import (
    agreement_page,
    audit_graph_page,
    audit_page,
    execution_page,
    inference_page,
    leaderboard_page,
    robustness,
    set_ratings_page,
    training_page,
)
from .attribution_summary import Attributed, summarise_attribution
from .corpus_page import corpus_blocks
from .figures import attribution_figures, diversity_figures, map_figures, score_figures
from .layout import Block, Grid, Section
from .set_comparison import set_blocks
from .study_view import StudyView, distinct
from .trust import OCCASIONS, p_value
from .trust_figures import trust_figures
from .wording import MEASURES, MISSING, SMALL_JUDGE, baseline_name, interval, number, percent, q_value, spaced, span

PAGES = (
    inference_page,
    agreement_page,
    audit_page,
    audit_graph_page,
    leaderboard_page,
    set_ratings_page,
    execution_page,
    training_page,
)


def sections(view: StudyView) -> list[Section]:
    """Only what has something to show."""
    found = []
    for anchor, heading, blocks in (
        ("diversity", "Diversity", _diversity(view)),
        ("scores", "Quality and novelty", _scores(view)),
        ("attribution", "Attribution", (_attribution(view, summary) for summary in summarise_attribution(view))),
        ("robustness", "Robustness", robustness.blocks(view)),
        *((s.anchor, s.heading, s.blocks) for page in PAGES for s in page.sections(view)),
        ("map", "Map of ideas", [Block(list(map_figures(view)))]),
        ("corpus", "Corpus", [*corpus_blocks(view), *set_blocks(view)]),
        ("coverage", "Coverage", [Block(grids=[_outcomes(view), _fillers(view), _unfinished(view)])]),
    ):
        if shown := [
            block for block in blocks if block.text or block.figures or any(grid.rows for grid in block.grids)
        ]:
            found.append(Section(anchor, heading, shown))
    return found


def _diversity(view: StudyView) -> Iterator[Block]:
    embedders = distinct(view["strategy_diversity"], "embedder")
    for embedder in embedders:
        grids = [
            _effects(
                f"{name} of the whole idea against no literature, generators pooled",
                view.pooled("diversity_effects", embedder=embedder, view="full", measure=measure),
                digits=3,
                relative=True,
            )
            for measure, name in MEASURES.items()
        ]
        heading = f"Embedded by {embedder}" if len(embedders) > 1 else None
        yield Block(list(diversity_figures(view, embedder)), grids, heading)


def _scores(view: StudyView) -> Iterator[Block]:
    for judge in distinct(view["strategy_scores"], "judge"):
        for scale in view.scales:
            metric, name = scale.name, scale.label
            small = "probabilities" in view.pooled("strategy_scores", judge=judge, metric=metric)["format"]
            effects = view.pooled("score_effects", judge=judge, metric=metric)
            against = " ".join(map(baseline_name, distinct(effects, "baseline_strategy")))
            caption = f"{name} against {against}, generators pooled"
            yield Block(
                list(score_figures(view, judge, metric)),
                [_effects(caption + f". {SMALL_JUDGE}" * small, effects, digits=2, relative=False)],
                f"{name}, judged by {judge}",
                SMALL_JUDGE if small else None,
            )


def _effects(caption: str, effects: pl.DataFrame, digits: int, relative: bool) -> Grid:
    """A judge's scale has no true zero, so a percentage of its scores would mean nothing."""
    header = ["Strategy", "Mean", "Baseline", "Difference", "95% interval", "q"]
    header += [*["Relative"] * relative, "Topics", "Ideas"]
    rows = [
        [
            row["strategy"],
            number(row["value"], digits),
            number(row["baseline"], digits),
            number(row["effect"], digits, signed=True),
            interval(row["low"], row["high"], digits),
            q_value(row["q"]),
            *[percent(row["relative"], signed=True)] * relative,
            *(f"{row[name]:,}" for name in ("topics", "ideas", "cells_left_out")),
        ]
        for row in effects.iter_rows(named=True)
    ]
    if reasons := distinct(effects, "reason"):
        caption = f"{caption.rstrip('.')}. No interval ({MISSING}): {'; '.join(reasons)}."
    return Grid(caption, [*header, "Cells left out"], rows if effects["effect"].count() else [])


def _attribution(view: StudyView, attributed: Attributed) -> Block:
    header = ["Component", "Same leader", "95% interval", "Position alone", "Uniform chance", "Leaders per group"]
    rows = [
        [
            spaced(row["component"]),
            percent(row["reuse"]),
            span(row, percent),
            *(percent(row[name]) for name in ("position_chance", "uniform_chance")),
            number(row["leaders_per_group"], 2),
            *(f"{row[name]:,}" for name in ("groups", "pairs", "left_out")),
        ]
        for row in attributed.reuse.sort(pl.col("component").cast(pl.Enum([*COMPONENTS, RESPONSE]))).iter_rows(
            named=True
        )
    ]
    caption = f"Reuse of the leading paper. {attributed.label}."
    caption += "".join(f" No interval ({MISSING}): {reason}." for reason in distinct(attributed.reuse, "reason"))
    return Block(
        [*attribution_figures(view, attributed), *trust_figures(view, attributed)],
        [
            Grid(caption, [*header, "Groups", "Pairs", "Ideas left out"], rows),
            *_agreement(view, attributed),
        ],
        attributed.label,
        "These figures show what the proxy depends on, which may differ from the generator."
        if attributed.proxy
        else None,
    )


def _agreement(view: StudyView, attributed: Attributed) -> Iterator[Grid]:
    compared = view.pooled("source_agreement", proxy=attributed.proxy).filter(pl.col("compared") > 0)
    rows = [
        [
            spaced(OCCASIONS[row["asked"]]),
            spaced(row["component"] or "all"),
            *(percent(row[name]) for name in ("own", "other")),
            p_value(row["p_holm"]),
            *(f"{row[name]:,}" for name in ("compared", "left_out")),
        ]
        for row in compared.sort("asked", pl.col("component").cast(pl.Enum(COMPONENTS))).iter_rows(named=True)
    ]
    if rows:
        header = ["Reported", "Component", "Own report", "Another idea's", "Holm-adjusted p", "Compared", "Left out"]
        yield Grid(f"Reported sources that include the leading paper. {attributed.label}.", header, rows, labels=2)


def _outcomes(view: StudyView) -> Grid:
    outcomes = view["idea_outcomes"]
    statuses = sorted(distinct(outcomes, "status"), key=lambda status: status != "ok")
    rows = []
    for generator in distinct(outcomes, "generator"):
        own = outcomes.filter(generator=generator)
        counts = [own.filter(status=status)["ideas"].sum() for status in statuses]
        rows.append([generator, *(f"{count:,}" for count in (sum(counts), *counts))])
    header = ["Generator", "Asked", *("Usable" if status == "ok" else spaced(status) for status in statuses)]
    return Grid("What became of the ideas asked for, top-ups included", header, rows)


def _fillers(view: StudyView) -> Grid:
    counts = ("sets", "sets_with_fillers", "papers", "fillers")
    rows = [
        [row["strategy"], *(f"{row[name]:,}" for name in counts), percent(row["share"])]
        for row in view["filler_shares"].iter_rows(named=True)
    ]
    header = ["Strategy", *map(spaced, counts), "Filler share"]
    return Grid("Fillers: papers taken where a strategy ran dry", header, rows)


def _unfinished(view: StudyView) -> Grid:
    stages = view["stages"].filter(pl.col("state").is_in(["failed", "stale"])).sort("state", "table_name")
    rows = [list(row) for row in stages.select("table_name", "state", "reason").rows()]
    return Grid("Tables that are published empty", ["Table", "State", "Reason"], rows, labels=3)
