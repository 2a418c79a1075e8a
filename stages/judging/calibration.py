"""Calibration: judges rate ideas that people have labelled, and are measured against the labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ...methods.statistics.agreement import Floats, Measured, Units, agreement, macro_f1, nearest_level
from ...methods.statistics.topic_means import with_q
from ...models.asking import Outcome, ask
from ...models.calls import Calls
from ...models.prompts import reply_format
from ...sources.datasets.labelled_ideas import LabelledIdea, Labels, read_labelled
from ...studies.errors import IdeatraceError
from ...studies.schema import Study
from ...studies.sections.judging import UNAIDED, Judging, LabelledFile, Rubric
from ...warehouse.ledger import digest
from ...warehouse.tables.judging import CALIBRATION_RESULTS, CALIBRATION_VERDICTS
from ..literature import ShownPaper
from .scores import VerdictPrompt, form_of, verdicts

_NO_TOPIC = "not given"
_Row = dict[str, Any]


@dataclass(frozen=True)
class _Task:
    """One rubric on one file. `chosen` are places in `items` and in each of the `labels`."""

    entry: LabelledFile
    rubric: Rubric
    items: list[LabelledIdea]
    chosen: list[int]
    labels: list[Labels]


def calibrate(study: Study, calls: Calls) -> pl.DataFrame:
    # Every file is read before any call is paid for.
    rows = [row for task in list(_tasks(study)) for row in _judged(study, calls, task)]
    return pl.DataFrame(rows, CALIBRATION_VERDICTS.schema).sort(CALIBRATION_VERDICTS.key)


def _tasks(study: Study) -> Iterator[_Task]:
    if study.calibration is None:
        return
    rubrics = study.calibration.rubrics(study.judging)
    for entry in study.calibration.files:
        items, labels = read_labelled(entry, {name: (own.low, own.high) for name, own in rubrics.items()})
        # By lot on the text, a sample lies within every larger one, however the file is ordered.
        labelled = [at for at in range(len(items)) if any(own.first[at] is not None for own in labels)]
        order = sorted(labelled, key=lambda at: digest("calibration", study.seed, items[at].idea))
        chosen = order[:size] if (size := entry.sample or study.calibration.sample) else list(range(len(items)))
        for name in dict.fromkeys(rubrics[own.metric].name for own in labels):
            rubric, own = rubrics[name], [own for own in labels if rubrics[own.metric].name == name]
            if rubric.against != "nothing" and not any(item.papers for item in items):
                raise IdeatraceError(
                    f"{entry.file}: {name} is judged against papers, and it has none; add a column named papers, "
                    f"or label {UNAIDED.name}"
                )
            if any(one.binary for one in own) and not rubric.low < entry.novel_from <= rubric.high:
                raise IdeatraceError(f"{entry.file}: set its `novel_from` from {rubric.low + 1} to {rubric.high}")
            yield _Task(entry, rubric, items, chosen, own)


def _judged(study: Study, calls: Calls, task: _Task) -> Iterator[_Row]:
    assert study.calibration
    pinned: dict[str, Any] = study.prompts.pins.defaults.get(Judging.__name__, {})
    rubric, usual = task.rubric, study.judging or Judging.model_construct(**pinned)
    max_tokens = study.calibration.max_tokens or usual.max_tokens
    shown = {at: _papers(task, task.items[at]) for at in task.chosen}
    wanted = [at for at in task.chosen if any(labels.first[at] is not None for labels in task.labels)]
    asked = {at: task.items[at] for at in wanted if shown[at] or rubric.against == "nothing"}
    for judge in rubric.judges:
        prompt = VerdictPrompt(study.prompts, judge, rubric, max_tokens)
        requests = [prompt.request(item.topic or _NO_TOPIC, item.idea, shown[at]) for at, item in asked.items()]
        outcomes = dict(
            zip(asked, ask(calls, judge, requests, study.calibration.attempts or usual.attempts), strict=True)
        )
        about = {"dataset": task.entry.title, "judge": judge.title, "format": reply_format(judge, form_of(rubric))}
        for at in task.chosen:
            item = task.items[at]
            given = {verdict["metric"]: verdict for verdict in verdicts(rubric, outcomes.get(at, Outcome("no_papers")))}
            place = {"item": item.line, "record_id": item.record_id, "topic": item.topic}
            place |= {"papers_shown": len(shown[at]), "file_items": len(task.items)}
            for labels in task.labels:
                yield about | place | _beside_label(task, labels, at, given[labels.metric])


def _papers(task: _Task, item: LabelledIdea) -> list[ShownPaper]:
    papers = () if task.rubric.against == "nothing" else item.papers[: task.entry.papers]
    return [ShownPaper(position, *paper) for position, paper in enumerate(papers, 1)]


def _beside_label(task: _Task, labels: Labels, at: int, verdict: _Row) -> _Row:
    low, high = labels.scale
    row = {"label": labels.first[at], "second_label": labels.second[at], "label_low": low, "label_high": high}
    if row["label"] is None:
        return row | {"metric": labels.metric, "status": "unlabelled"}
    if (score := verdict["score"]) is None:
        return row | verdict
    if labels.binary:
        return row | verdict | {"predicted": float(score >= task.entry.novel_from - 0.5)}
    stretch = (high - low) / (task.rubric.high - task.rubric.low)
    return row | verdict | {"predicted": low + (score - task.rubric.low) * stretch}


def measure_calibration(verdicts: pl.DataFrame) -> pl.DataFrame:
    rows = []
    shared = ("dataset", "metric", "judge", "format", "file_items", "label_low", "label_high")
    for values, own in verdicts.sort(CALIBRATION_VERDICTS.key).group_by(shared):
        scored = own.filter(status="ok")
        twice = scored.drop_nulls("second_label")
        unlabelled = own["label"].null_count()
        about = dict(zip(shared, values, strict=True)) | {
            "unit": "topic" if _units(scored).are_topics else "idea",
            "items": len(scored),
            "second_items": len(twice),
            "unscored": len(own) - len(scored) - unlabelled,
            "unlabelled": unlabelled,
        }
        span = about["label_high"] - about["label_low"]
        constant, second = (
            _constant(scored["label"].to_numpy()),
            _against_labels(twice, "second_label", "second_label", span),
        )
        for name, measured in _against_labels(scored, "predicted", "score", span).items():
            beside = {"second_rater": second[name].value, "second_low": second[name].low}
            beside |= {"second_high": second[name].high, "constant": constant.get(name)}
            rows.append(about | {"statistic": name} | vars(measured) | beside)
    return with_q(pl.DataFrame(rows, CALIBRATION_RESULTS.schema), pl.lit(0)).sort(CALIBRATION_RESULTS.key)


def _units(rows: pl.DataFrame) -> Units:
    return Units.of(None if rows["topic"].has_nulls() else rows["topic"], rows["item"])


def _against_labels(rows: pl.DataFrame, predicted: str, ranked: str, span: int) -> dict[str, Measured]:
    """Spearman takes the judge's own score, whose order a cut into novel and not novel would lose."""
    units = _units(rows)
    error = agreement(rows.select("label", predicted).to_numpy(), units)["mae"]
    return {
        "mae": error if error.high is None else replace(error, high=min(error.high, float(span))),
        "macro_f1": macro_f1(rows["label"].to_numpy(), rows[predicted].to_numpy(), units, span + 1),
        "spearman": agreement(rows.select("label", ranked).to_numpy(), units)["spearman"],
    }


def _constant(labels: Floats) -> dict[str, float]:
    """The median has the least MAE, and the commonest level the best macro-F1. A constant has no correlation."""
    if not len(labels):
        return {}
    counts = np.unique(nearest_level(labels), return_counts=True)[1]
    return {
        "mae": float(abs(labels - np.median(labels)).mean()),
        "macro_f1": float(2 * counts.max() / (counts.max() + len(labels)) / len(counts)),
    }
