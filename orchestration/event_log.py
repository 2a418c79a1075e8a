"""Dagster's SQLite event log, with the connection to its index kept open."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any, Self

import sqlalchemy
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME, SqliteEventLogStorage

_BUSY_SECONDS = 60


@lru_cache(maxsize=8)
def _unpooled(address: str) -> sqlalchemy.Engine:
    """An engine keeps its compiled statements."""
    return sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool, connect_args={"timeout": _BUSY_SECONDS})


class EventLog(SqliteEventLogStorage):
    """The stock log builds an engine for every query, thousands a run, which is most of a small study's time.

    A run's own file is still closed after each query: the UI watches it, and it changes only then.
    """

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @cached_property
    def _index(self) -> sqlalchemy.Engine:
        address = self.conn_string_for_shard(INDEX_SHARD_NAME)
        return sqlalchemy.create_engine(address, connect_args={"timeout": _BUSY_SECONDS})

    @cached_property
    def _tables(self) -> frozenset[str]:
        return frozenset(sqlalchemy.inspect(self._index).get_table_names())

    def has_table(self, table_name: str) -> bool:
        return table_name in self._tables or super().has_table(table_name)

    @contextmanager
    def index_connection(self) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock, self._index.begin() as connection:
            yield connection

    @contextmanager
    def run_connection(self, run_id: str | None = None) -> Iterator[sqlalchemy.Connection]:
        if run_id not in self._initialized_dbs:
            with super().run_connection(run_id):
                pass
        with self._db_lock, _unpooled(self.conn_string_for_shard(str(run_id))).begin() as connection:
            yield connection

    def dispose(self) -> None:
        super().dispose()
        self._index.dispose()
