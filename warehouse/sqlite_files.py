"""What the ledger and the records have in common."""

import sqlite3
from pathlib import Path

from filelock import FileLock

from ..studies.errors import IdeatraceError
from .formats import FORMAT, require_known


def connect(path: Path, schema: str, additions: str = "") -> sqlite3.Connection:
    """Open a store whose commits survive a power cut, creating it on first use.

    `additions` create, if they do not exist, the tables that an earlier release's store lacks.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, timeout=120, check_same_thread=False)
    try:
        # Switching to WAL ignores the busy timeout, so two first runs must take turns.
        with FileLock(path.with_suffix(".lock")):
            [(found,)] = connection.execute("pragma user_version")
            require_known(found, path)
            connection.execute("pragma journal_mode = wal")
            connection.execute("pragma synchronous = full")
            if not found:
                connection.executescript(f"begin; {schema}; pragma user_version = {FORMAT}; commit")
            connection.executescript(additions)
    except sqlite3.DatabaseError as error:
        raise IdeatraceError(f"cannot open {path}: {error}") from None
    return connection
