"""How much of a study has run, and what is missing from it."""

from collections.abc import Iterator

import duckdb
import polars as pl

from ...studies.errors import counted
from ...warehouse.subjects import ANALYSIS
from ..elements.layout import Block, Grid, Subject
from ..elements.study_view import StudyView
from ..elements.wording import listed
from ..ideas import outcomes_grid
from ..literature import fillers_grid

_USABLE = ("ideas", "focal_papers", "suggestions", "instances", "cards")
_TESTED = "status = 'ok' and split = 'test'"
_REMEDIES = {
    "short_abstract": "An abstract needs three sentences to give a gold card; an instances.labeller can write one.",
    "too_few_sources": "Lower instances.least_sources, or give the corpus more citations.",
    "truncated": "Raise max_tokens, or field_tokens for an hf model.",
}


def _blocks(view: StudyView) -> list[Block]:
    stages = view["stages"].filter(pl.col("state").is_in(["failed", "stale"])).sort("state", "table_name")
    rows = [list(row) for row in stages.select("table_name", "state", "reason").rows()]
    empty = Grid("Tables that are published empty", ["Table", "State", "Reason"], rows, labels=3)
    return [Block(grids=[outcomes_grid(view), fillers_grid(view), empty])]


def _unfinished_tables(view: StudyView) -> Iterator[str]:
    stages = view["stages"]
    for reason in dict.fromkeys(view.outdated.values()):
        yield f"The intervals of outdated tables are withheld, and their other figures may change: {reason}."
    for table, reason in stages.filter(state="failed").select("table_name", "reason").rows():
        yield f"The table {table} failed and is published empty: {reason.rstrip('.')}."
    if len(stale := stages.filter(state="stale")):
        yield f"Stale, and so published empty until the study is run in full: {listed(stale['table_name'])}."
    if len(waiting := stages.filter(pl.col("state").is_in(["fresh", "outdated"]), complete=False)):
        # Every analysis table below an incomplete one is incomplete too, and naming them all would bury the cause.
        causes = waiting.filter(pl.col("stage") != ANALYSIS)
        names = listed((causes if len(causes) else waiting)["table_name"])
        yield f"Model calls are outstanding for {names}, so figures may change when the study is run again."


def _software(view: StudyView) -> Iterator[str]:
    seed = view.settings.get("seed")
    yield f"The study ran in ideatrace {view['studies']['version'][0]}{'' if seed is None else f' with seed {seed}'}."
    if len(view["stages"].filter(~pl.col("complete"))):
        yield "It is unfinished, so this paragraph describes only the part that has run."


def nothing_usable(connection: duckdb.DuckDBPyConnection, study: str) -> list[str]:
    """A sentence for each table that was built and has no usable row."""
    view = StudyView(connection, study)
    built = view["stages"].filter(state="fresh")["table_name"]
    said = []
    for table in _USABLE:
        if table not in built:
            continue
        counts = dict(view.counts(table, "status").rows())
        if counts and "ok" not in counts:
            causes = listed(f"{count:,} {status}" for status, count in counts.items())
            remedies = "".join(f" {remedy}" for status, remedy in _REMEDIES.items() if status in counts)
            said.append(f"No {table[:-1].replace('_', ' ')} is usable: the table {table} has {causes}.{remedies}")
        elif table == "instances" and not counts:
            said.append("There is no instance: see instances.train, validation, test and files.")
        elif table == "instances" and view.section("idea_sets") and not view.count(table, _TESTED):
            said.append(f"Cards need a test instance, and only {counted(counts['ok'], 'other')} can be used.")
    return said


SUBJECT = Subject(
    sections={240: ("coverage", "Coverage", _blocks)},
    caveats={20: _unfinished_tables, 150: lambda view: view["notes"]["note"]},
    methods={190: _software},
)
