"""How many of a table's rows can be used. A study with none has failed, though every call was answered."""

from ...studies.errors import counted
from ...studies.schema import Study
from ...warehouse.rows import Rows

# All that follows is made from the usable rows of these.
FOUNDATIONS = ("ideas", "focal_papers", "suggestions", "instances", "cards")
_REMEDIES = {
    "short_abstract": "An abstract needs three sentences to give a gold card; an instances.labeller can write one.",
    "too_few_sources": "Lower instances.least_sources, or give the corpus more citations.",
    "truncated": "Raise max_tokens, or field_tokens for an hf model.",
}


def statuses(rows: Rows) -> dict[str, int]:
    return dict(rows.select(["status"])["status"].value_counts().sort("status").rows())


def in_words(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items())


def nothing_usable(study: Study, rows: Rows) -> str | None:
    """Why one of the `FOUNDATIONS` gives nothing to build on, if it does not."""
    table, counts = rows.table, statuses(rows)
    if counts and "ok" not in counts:
        remedies = "".join(f" {remedy}" for status, remedy in _REMEDIES.items() if status in counts)
        return f"No {table[:-1].replace('_', ' ')} is usable: the table {table} has {in_words(counts)}.{remedies}"
    if table == "instances" and not counts:
        return "There is no instance: see instances.train, validation, test and files."
    if table == "instances" and study.idea_sets and rows.where("status = 'ok' and split = 'test'").is_empty():
        return f"Cards need a test instance, and only {counted(counts['ok'], 'other')} can be used."
    return None
