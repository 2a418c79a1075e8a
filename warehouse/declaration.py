"""How a table is declared. Its DDL, checks, freshness, budget, Dagster metadata and docs all follow from this."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import polars as pl

from ..studies.model_spec import ModelSpec
from ..studies.schema import Study
from .subjects import ANALYSIS

# A `result` answers a question, a `detail` holds the rows behind one, and an `internal` table is a step on the way.
Tier = Literal["result", "detail", "internal"]
_POLARS_TYPES: dict[str, pl.DataType] = {
    "VARCHAR": pl.String(),
    "BOOLEAN": pl.Boolean(),
    "INTEGER": pl.Int32(),
    "BIGINT": pl.Int64(),
    "DOUBLE": pl.Float64(),
    "DATE": pl.Date(),
    "TIMESTAMP": pl.Datetime("us"),
    "VARCHAR[]": pl.List(pl.String),
    "INTEGER[]": pl.List(pl.Int32),
    "FLOAT[]": pl.List(pl.Float32),
}


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str
    nullable: bool = False


STUDY = Column("study", "VARCHAR", "The study's name.")

# Columns that mean the same wherever they appear.
GLOSSARY = {
    column.name: column
    for column in (
        STUDY,
        Column("paper_id", "VARCHAR", "The paper: its arXiv id without version, where it has one."),
        Column("topic", "VARCHAR", "The topic, as the study file words it."),
        Column("strategy", "VARCHAR", "The retrieval strategy, or an import's label; `none` gives no literature."),
        Column(
            "set_id",
            "VARCHAR",
            "The literature set, as `topic/strategy/number`; a steered one has its generator before that.",
        ),
        Column("position", "INTEGER", "The paper's place in the prompt, from 1."),
        Column("generator", "VARCHAR", "The model that wrote the ideas."),
        Column("idea_id", "VARCHAR", "A hash of the idea's draw and its text."),
        Column("embedder", "VARCHAR", "The model that made the embeddings."),
        Column("view", "VARCHAR", "The text that was embedded: `full`, `title_core` or one field."),
        Column("scorer", "VARCHAR", "The model whose predictions were compared."),
        Column("proxy", "BOOLEAN", "True where the scorer stands in for a generator with closed weights."),
        Column(
            "component",
            "VARCHAR",
            "`motivation`, `core_idea`, `approach` or `validation`; `response` for an imported text.",
        ),
        Column("focal_id", "VARCHAR", "The audited paper."),
        Column("number", "INTEGER", "The citation's number in the audited paper."),
        Column("model", "VARCHAR", "The model that suggested references."),
        Column("variant", "VARCHAR", "`vanilla`, or `iterative` after asking again for what does not exist."),
        Column("run", "INTEGER", "The run, from 1."),
        Column("rule", "VARCHAR", "The rule of existence: `strict` or `paper`."),
        Column("instance_id", "VARCHAR", "The instance: a target paper's sources, with its idea hidden."),
        Column("card_id", "VARCHAR", "A hash of the card's set, place and text."),
        Column("card_set_id", "VARCHAR", "A hash of the generator, the mode, the instance and its K cards' text."),
        Column("mode", "VARCHAR", "`set` for K cards in one reply, `sampled` for K replies of one card."),
        Column("measured_by", "VARCHAR", "The judge, the embedder or the scorer."),
        Column("judge", "VARCHAR", "The model that judged."),
        Column("metric", "VARCHAR", "A metric or one of its dimensions, as in `metrics`."),
    )
}


def known(*names: str) -> tuple[Column, ...]:
    return tuple(GLOSSARY[name] for name in names)


@dataclass(frozen=True)
class Check:
    """A blocking check. `offenders` is a query for the rows that break it; it may read the table's inputs."""

    name: str
    description: str
    offenders: str


@dataclass(frozen=True)
class Table:
    """`own_columns` and `key` leave out `study`, which every table has and the working file fills in.

    `settings` are the only sections of the study that making it may read, and `models` gives those that it may pay.
    Without `wanted`, a study asks for the table when it asks for all of its inputs but the `optional` ones.
    `part` names a branch of its subject that users look for, such as `bias`.
    """

    name: str
    description: str
    own_columns: tuple[Column, ...]
    key: tuple[str, ...]
    rules: tuple[Check, ...] = ()
    _: KW_ONLY
    subject: str
    part: str | None = None
    tier: Tier = "detail"
    stage: str = ANALYSIS
    settings: tuple[str, ...] = ()
    models: Callable[[Study], Iterable[ModelSpec | None]] | None = None
    wanted: Callable[[Study], bool] | None = None
    optional: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[Column, ...]:
        return (STUDY, *self.own_columns)

    @property
    def schema(self) -> pl.Schema:
        """The Polars schema of the rows that an asset returns."""
        return pl.Schema({column.name: _POLARS_TYPES[column.type] for column in self.own_columns})

    @property
    def checks(self) -> tuple[Check, ...]:
        key = ", ".join(map(identifier, ("study", *self.key)))
        unique = Check(
            "key_is_unique",
            f"No two rows share {', '.join(('study', *self.key))}.",
            f"select {key} from {self.name} group by all having count(*) > 1",
        )
        return (unique, *self.rules)

    def ddl(self, database: str, comments: bool = True) -> str:
        """Statements that create or replace the table. Its comments take five times as long as the rest."""
        name = f"{identifier(database)}.main.{self.name}"
        columns = ", ".join(
            f"{identifier(column.name)} {column.type}{'' if column.nullable else ' not null'}"
            for column in self.columns
        )
        statements = [
            f"create or replace table {name} ({columns})",
            f"comment on table {name} is {literal(self.description)}",
            *(f"comment on column {name}.{identifier(c.name)} is {literal(c.description)}" for c in self.columns),
        ]
        return ";\n".join(statements) if comments else statements[0]
