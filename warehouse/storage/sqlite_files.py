"""What the SQLite stores have in common."""

import sqlite3
from collections.abc import Callable, Mapping
from pathlib import Path

from filelock import FileLock

from ...studies.errors import IdeatraceError
from ..home import Home
from .formats import FORMAT, require_known
from .lost_stores import PAGE, is_damage, refusal, require_kept

Migration = Callable[[sqlite3.Connection], None]


def connect(path: Path, schema: str, migrations: Mapping[int, Migration] | None = None) -> sqlite3.Connection:
    """Open a store whose commits survive a power cut, creating it on first use. One that was lost is refused.

    `migrations[n]` takes a store of format n to the next. They all run in one transaction, and so must not commit.
    """
    home = Home(path.parent.parent)
    # The ledger's migration reads the records.
    for store in [home.records, path] if path == home.ledger and home.records.exists() else [path]:
        size = store.stat().st_size if store.exists() else 0
        if size <= PAGE or size % PAGE:
            require_kept(store)
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, timeout=120, check_same_thread=False)
    try:
        # Switching to WAL ignores the busy timeout, so two first runs must take turns.
        with FileLock(path.with_suffix(".lock")):
            [(found,)] = connection.execute("pragma user_version")
            require_known(found, path)
            connection.execute("pragma journal_mode = wal")
            connection.execute("pragma synchronous = full")
            if found < FORMAT:
                with connection:
                    connection.execute("begin immediate")
                    if not found:
                        run_each(connection, schema)
                    for old, migrate in sorted((migrations or {}).items()):
                        if 0 < found <= old:
                            migrate(connection)
                    connection.execute(f"pragma user_version = {FORMAT}")
    except sqlite3.DatabaseError as error:
        connection.close()
        raise refusal(path, "damaged") if is_damage(error) else IdeatraceError(f"cannot open {path}: {error}") from None
    return connection


def run_each(connection: sqlite3.Connection, statements: str) -> None:
    """Within the open transaction, which `executescript` would commit."""
    for statement in statements.split(";"):
        connection.execute(statement)
