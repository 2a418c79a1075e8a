"""Dagster's SQLite event log, with its connections kept open. It is private, so pyproject.toml bounds Dagster."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import sqlalchemy
import sqlalchemy.event
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME, SqliteEventLogStorage

_BUSY_SECONDS = 60


class EventLog(SqliteEventLogStorage):
    """The stock log builds an engine for every query, thousands a run, which is most of a small study's time."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @cached_property
    def _engines(self) -> dict[str, sqlalchemy.Engine]:
        return {}

    def _engine(self, shard: str) -> sqlalchemy.Engine:
        if shard not in self._engines:
            engine = sqlalchemy.create_engine(
                self.conn_string_for_shard(shard), connect_args={"timeout": _BUSY_SECONDS}
            )
            # The UI watches a run's own file, which changes only at a checkpoint. A power cut may lose the last events.
            pragmas = "pragma synchronous = normal" + "; pragma wal_autocheckpoint = 1" * (shard != INDEX_SHARD_NAME)
            sqlalchemy.event.listen(engine, "connect", lambda file, _: file.executescript(pragmas))
            self._engines[shard] = engine
        return self._engines[shard]

    @cached_property
    def _tables(self) -> frozenset[str]:
        return frozenset(sqlalchemy.inspect(self._engine(INDEX_SHARD_NAME)).get_table_names())

    def has_table(self, table_name: str) -> bool:
        return table_name in self._tables or super().has_table(table_name)

    @contextmanager
    def index_connection(self) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock, self._engine(INDEX_SHARD_NAME).begin() as connection:
            yield connection

    @contextmanager
    def run_connection(self, run_id: str | None = None) -> Iterator[sqlalchemy.Connection]:
        if run_id not in self._initialized_dbs:
            with super().run_connection(run_id):
                pass
        with self._db_lock, self._engine(str(run_id)).begin() as connection:
            yield connection

    def dispose(self) -> None:
        super().dispose()
        for engine in self._engines.values():
            engine.dispose()
