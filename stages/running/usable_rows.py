"""How many of a table's rows can be used. A study with none has failed, though every call was answered."""

import polars as pl

from ...models.asking import FINAL_FAILURES
from ...studies.errors import counted
from ...studies.schema import Study
from ...studies.sections.judging import DIMENSIONS
from ...warehouse.declaration import Table
from ...warehouse.rows import Rows

# All that follows is made from the usable rows of these.
_FOUNDATIONS = ("ideas", "focal_papers", "suggestions", "instances", "cards")
# An audited model is not among them: that it always refuses is a result.
_MODELS = ("judge", "generator")
_REMEDIES = {
    "short_abstract": "An abstract needs three sentences to give a gold card; an instances.labeller can write one.",
    "too_few_sources": "Lower instances.least_sources, or give the corpus more citations.",
    "truncated": "Raise max_tokens, or field_tokens for an hf model.",
}


def holds_replies(table: Table) -> bool:
    return table.models is not None and "status" in table.schema


def statuses(table: Table, rows: Rows) -> dict[str, int]:
    return _tally(_replies(table, rows))


def _replies(table: Table, rows: Rows) -> pl.DataFrame:
    """One row for each, although a verdict also has a row for each of its dimensions."""
    found = rows.select([name for name in ("status", "metric", *_MODELS) if name in table.schema])
    return found.remove(pl.col("metric").is_in(DIMENSIONS)) if table.name == "judge_scores" else found


def _tally(replies: pl.DataFrame) -> dict[str, int]:
    return dict(replies["status"].value_counts().sort("status").rows())


def in_words(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items())


def nothing_usable(study: Study, table: Table, rows: Rows) -> str | None:
    """Why the table, or one of its models, gives nothing to build on, if that is so."""
    name = table.name
    if not (name in _FOUNDATIONS or holds_replies(table)):
        return None
    counts = _tally(replies := _replies(table, rows))
    if name in _FOUNDATIONS and counts and "ok" not in counts:
        return f"No {name[:-1].replace('_', ' ')} is usable: the table {name} has {_with_remedies(counts)}"
    if name == "instances" and not counts:
        return "There is no instance: see instances.train, validation, test and files."
    if name == "instances" and study.idea_sets and rows.where("status = 'ok' and split = 'test'").is_empty():
        return f"Cards need a test instance, and only {counted(counts['ok'], 'other')} can be used."
    for column in [column for column in _MODELS if column in table.schema][:1]:
        for (model,), own in replies.sort(column).group_by(column, maintain_order=True):
            if "ok" not in (counts := _tally(own)) and counts.keys() & FINAL_FAILURES:
                return f"No reply of {model} is usable: it has {_with_remedies(counts)}"
    return None


def _with_remedies(counts: dict[str, int]) -> str:
    return " ".join([f"{in_words(counts)}.", *(remedy for status, remedy in _REMEDIES.items() if status in counts)])
