"""Why a study that has run holds nothing to analyse."""

import duckdb

from .study_view import StudyView
from .wording import counted, listed

_NOUNS = {
    "ideas": "idea",
    "focal_papers": "focal paper",
    "suggestions": "suggestion",
    "instances": "instance",
    "cards": "card",
}
_REMEDIES = {
    "short_abstract": "An abstract needs three sentences to give a gold card; an instances.labeller can write one.",
    "too_few_sources": "Lower instances.least_sources, or give the corpus more citations.",
    "truncated": "Raise max_tokens, or field_tokens for an hf model.",
}


def nothing_usable(connection: duckdb.DuckDBPyConnection, study: str) -> list[str]:
    """A sentence for each table that was built and has no usable row."""
    view = StudyView(connection, study)
    built = view["stages"].filter(state="fresh")["table_name"]
    said = []
    for table, noun in _NOUNS.items():
        if table not in built:
            continue
        counts = dict(view.query(f"select status, count(*) from {table} where study = $study group by all").rows())
        if counts and "ok" not in counts:
            causes = listed(f"{count:,} {status}" for status, count in sorted(counts.items()))
            remedies = "".join(f" {remedy}" for status, remedy in _REMEDIES.items() if status in counts)
            said.append(f"No {noun} is usable: the table {table} has {causes}.{remedies}")
        elif table == "instances" and not counts:
            said.append("There is no instance: see instances.train, validation, test and files.")
        elif table == "instances" and view.settings.get("idea_sets"):
            tested = view.row(
                "select count(*) as n from instances where study = $study and status = 'ok' and split = 'test'"
            )
            if not tested["n"]:
                said.append(f"Cards need a test instance, and only {counted(counts['ok'], 'other')} can be used.")
    return said
