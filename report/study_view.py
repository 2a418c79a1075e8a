"""One study's part of the published warehouse."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import duckdb
import polars as pl
import polars.selectors as cs

from ..sql import FOLDER, define_macros
from ..studies.sections.judging import BUILT_IN
from ..studies.sections.literature import ALL_STRATEGIES
from ..warehouse.declaration import identifier
from .prior_work_scope import scope
from .wording import METRICS, scale_top


@dataclass(frozen=True)
class Scale:
    """`label` is the `title`, with the collection and the sample of a score against prior work."""

    name: str
    title: str
    low: int
    high: int
    against: str
    parts: tuple[str, ...] = ()
    scope: str = ""

    @property
    def label(self) -> str:
        return f"{self.title} {self.scope}".strip()


_SCALE = ("metric", "label", "low", "high", "against")
# What stands in for the tables and columns that a warehouse of an earlier version lacks.
_FIRST_SCALES = [
    Scale(name, label, 1, scale_top(name), BUILT_IN[name].against, BUILT_IN[name].parts)
    for name, label in METRICS.items()
]
_TEST = {"p": pl.Float64, "q": pl.Float64}
_INTERVAL = {"low": pl.Float64, "high": pl.Float64, "reason": pl.String}
_LEVELS = ("strategy_diversity", "strategy_scores", "leader_counts", "reuse", "share_curves")
_LATER = {"diversity_effects": _TEST, "score_effects": _TEST, **dict.fromkeys(_LEVELS, _INTERVAL)}
# A table that every study with the first has had since its intervals hold their coverage.
_SINCE_WIDER = {"diversity": "subsampled_diversity", "audit_rates": "title_matches"}
_INFERRED = cs.matches(r"^(?:(?:paired_|second_|at_most_)?(?:low|high)|p|q)$") & cs.float()
_RUN_AGAIN = "an earlier release made these tables; run the study again"


class StudyView:
    def __init__(self, connection: duckdb.DuckDBPyConnection, study: str) -> None:
        self.name = study
        self._connection = connection
        self._tables: dict[str, pl.DataFrame] = {}

    def query(self, sql: str, **parameters: object) -> pl.DataFrame:
        """The query must filter on `$study`, or DuckDB refuses the unused parameter."""
        return self._connection.sql(sql, params={"study": self.name, **parameters}).pl()

    def row(self, sql: str) -> dict[str, Any]:
        return self.query(sql).row(0, named=True)

    def __getitem__(self, table: str) -> pl.DataFrame:
        """A whole table in a fixed order, with strategies in the order of the protocol."""
        if table not in self._tables:
            rows = self.query(f"select * exclude (study) from {identifier(table)} where study = $study order by all")
            later = _LATER.get(table, {}).items()
            rows = rows.with_columns(pl.lit(None, kind).alias(name) for name, kind in later if name not in rows)
            if (inferred := rows.select(_INFERRED).columns) and self.is_outdated:
                rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in inferred)
                rows = rows.with_columns(
                    reason=pl.coalesce(cs.by_name("reason", require_all=False), pl.lit(_RUN_AGAIN))
                )
            self._tables[table] = in_protocol_order(rows) if "strategy" in rows.columns else rows
        return self._tables[table]

    @cached_property
    def is_outdated(self) -> bool:
        """Whether an earlier release published it, whose intervals and tests were too sure and are withheld."""
        listed = self["stages"]["table_name"] if self.has("stages") else ()
        return any(table in listed and later not in listed for table, later in _SINCE_WIDER.items())

    def has(self, table: str) -> bool:
        """Whether the study has rows in a table that a warehouse of an earlier version may lack."""
        listed = "from duckdb_tables() where database_name = current_database() and table_name = ?"
        if not self._connection.execute(listed, [table]).fetchall():
            return False
        return not self.query(f"select study from {identifier(table)} where study = $study limit 1").is_empty()

    def derived(self, subject: str, table: str) -> pl.DataFrame:
        """A SQL model's table. For a study that an earlier version published, it is worked out from its inputs."""
        if table in self["stages"]["table_name"]:
            return self[table]
        define_macros(self._connection)
        model = (FOLDER / subject / f"{table}.sql").read_text(encoding="utf-8")
        return self.query(f"select * exclude (study) from ({model}\n) where study = $study order by all")

    @cached_property
    def settings(self) -> dict[str, Any]:
        return json.loads(self["studies"]["settings"][0])

    @cached_property
    def scales(self) -> list[Scale]:
        """The metrics that stand alone, the built-in ones first."""
        if not self.has("metrics"):
            return _FIRST_SCALES
        rows = self["metrics"]
        found = [
            Scale(
                name, label, low, high, against, tuple(rows.filter(part_of=name)["metric"]), self._scope(name, against)
            )
            for name, label, low, high, against in rows.filter(pl.col("part_of").is_null()).select(_SCALE).rows()
        ]
        return sorted(found, key=lambda scale: (*BUILT_IN, scale.name).index(scale.name))

    @cached_property
    def prior_search(self) -> dict[str, Any]:
        """A row of `novelty_searches`, for what they have in common; empty if there is none."""
        if not self.has("novelty_searches"):
            return {}
        return self.row("from novelty_searches where study = $study order by hits is null limit 1")

    def _scope(self, metric: str, against: str) -> str:
        if against != "prior_work" or not self.prior_search:
            return ""
        counts = self.query(
            """select (select count(distinct idea_id) from judge_scores where study = $study and metric = $metric),
                      (select count(*) from ideas where study = $study and status = 'ok' and not top_up) as ideas""",
            metric=metric,
        )
        return scope(self.prior_search, *counts.row(0))

    def pooled(self, table: str, **equal: object) -> pl.DataFrame:
        """The rows that pool all generators."""
        return self[table].filter(pl.col("generator").is_null(), **equal)

    @cached_property
    def uses_starter(self) -> bool:
        return self.row("select count(*) as n from papers where study = $study and source = 'starter'")["n"] > 0


def in_protocol_order(rows: pl.DataFrame) -> pl.DataFrame:
    places = {strategy: place for place, strategy in enumerate(ALL_STRATEGIES)}
    return rows.sort(pl.col("strategy").replace_strict(places, default=len(places)), maintain_order=True)


def distinct(rows: pl.DataFrame, column: str) -> list[Any]:
    return rows[column].drop_nulls().unique().sort().to_list()


def total(rows: pl.DataFrame, column: str) -> int:
    return int(rows[column].sum())
