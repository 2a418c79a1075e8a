"""Judging: quality and local novelty. A judge sees neither the generator nor the strategy."""

from collections.abc import Iterator
from statistics import fmean

import polars as pl

from ..models.asking import FINAL_FAILURES, Outcome, ask, sampling_for
from ..models.calls import Calls
from ..models.idea_form import TEXT
from ..models.interface import Field, Request, Sampling
from ..models.prompts import Prompt
from ..studies.schema import IDEA_FIELDS, Metric, Study
from ..warehouse.ledger import digest
from ..warehouse.tables.ideas import JUDGE_SCORES
from .shown_papers import shown_papers

QUALITY_DIMENSIONS = ("validity", "feasibility", "significance", "clarity")
_RATIONALE = Field("rationale", "Rationale", "sentences")
FORMS: dict[Metric, tuple[Field, ...]] = {
    "quality": (_RATIONALE, *(Field(name, name.capitalize(), "score", 1, 10) for name in QUALITY_DIMENSIONS)),
    "local_novelty": (_RATIONALE, Field("novelty", "Novelty", "score", 1, 5)),
}


def ideas_to_judge(ideas: pl.DataFrame, metric: Metric, per_cell: int | None, seed: int) -> pl.DataFrame:
    """All usable ideas, or `per_cell` of each cell, spread over its sets in a seeded order.

    An idea that is still to come keeps its place, so that an outage does not change which ones are paid for.
    """
    candidates = ideas.filter(~pl.col("top_up"), ~pl.col("status").is_in(FINAL_FAILURES))
    if metric == "local_novelty":
        candidates = candidates.filter(pl.col("strategy") != "none")
    if per_cell is not None:
        lots = {name: digest("judged sets", seed, name) for name in candidates["set_id"].unique()}
        candidates = (
            candidates.with_columns(
                turn=pl.col("sample").rank("ordinal").over("generator", "set_id"),
                lot=pl.col("set_id").replace_strict(lots, return_dtype=pl.String),
            )
            .filter(pl.struct("turn", "lot").rank("ordinal").over("generator", "topic", "strategy") <= per_cell)
            .drop("turn", "lot")
        )
    return candidates.filter(status="ok")


def judge_ideas(
    study: Study, calls: Calls, papers: pl.DataFrame, literature_sets: pl.DataFrame, ideas: pl.DataFrame
) -> pl.DataFrame:
    judging = study.judging
    if judging is None:
        return pl.DataFrame(schema=JUDGE_SCORES.schema)
    shown = shown_papers(papers, literature_sets)
    rows = []
    for judge in judging.judges:
        sampling = (
            sampling_for(judge, Sampling(max_tokens=judging.max_tokens)) if judge.provider != "hf" else Sampling()
        )
        requests, subjects = [], []
        for metric in judging.metrics:
            prompt = Prompt(metric, study.prompts, judge, FORMS[metric])
            for idea in ideas_to_judge(ideas, metric, judging.per_cell.get(metric), study.seed).iter_rows(named=True):
                literature = {"papers": shown[idea["set_id"]]} if metric == "local_novelty" else {}
                fields = {name: idea[name] for name in IDEA_FIELDS}
                fields["text"] = idea["reply"] if idea["format"] == TEXT else None
                text = prompt.render(topic=idea["topic"], idea=fields, **literature)
                requests.append(Request(text, FORMS[metric], sampling, (idea["set_id"], idea["sample"])))
                subjects.append((metric, {"idea_id": idea["idea_id"], "judge": judge.title, "format": prompt.format}))
        for (metric, subject), outcome in zip(subjects, ask(calls, judge, requests, judging.attempts), strict=True):
            rows += [subject | verdict for verdict in _verdicts(metric, outcome)]
    return pl.DataFrame(rows, JUDGE_SCORES.schema)


def _verdicts(metric: Metric, outcome: Outcome) -> Iterator[dict[str, object]]:
    values = outcome.answer.values if outcome.answer else {}
    if metric == "quality":
        scores = {name: values.get(name) for name in QUALITY_DIMENSIONS}
        scores["quality"] = fmean(values[name] for name in QUALITY_DIMENSIONS) if values else None
    else:
        scores = {metric: values.get("novelty")}
    ending = {"status": outcome.status, "rationale": values.get("rationale"), "detail": outcome.detail}
    for name, score in scores.items():
        yield {"metric": name, "score": score, **ending}
