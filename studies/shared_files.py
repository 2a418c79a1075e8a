"""Files that several processes use: replaced whole or not at all, and locked in turn."""

import errno
import glob
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

if TYPE_CHECKING:
    from filelock import BaseFileLock


@contextmanager
def replacing(path: Path, *, alone: bool = False, durable: bool = True, prefix: Path | None = None) -> Iterator[Path]:
    """A new name at which to write a file or a folder, which takes the place of `path` unless the block fails.

    A writer that is `alone`, as under a lock, first deletes the drafts that killed ones left. A `durable` result
    survives a power cut. Drafts are hidden beside `path`, unless a `prefix` on the same disk says otherwise.
    A block that leaves no draft changes nothing.
    """
    prefix = prefix or path.with_name(f".{path.name}")
    prefix.parent.mkdir(parents=True, exist_ok=True)
    if alone:
        _delete(prefix.parent, f"{glob.escape(prefix.name)}-{'[0-9a-f]' * 32}*")
    # No name returns, since DuckDB takes a path that this process has open for the same database.
    draft = Path(f"{prefix}-{uuid4().hex}")
    try:
        yield draft
        if draft.exists():
            for part in (*draft.rglob("*"), draft) if durable else ():
                _sync(part)
            draft.replace(path)
            if durable:
                _sync(path.parent)
    finally:
        # Half a draft would keep a full disk full. A database keeps its logs beside it.
        _delete(draft.parent, f"{glob.escape(draft.name)}*")


def _delete(folder: Path, pattern: str) -> None:
    for path in folder.glob(pattern):
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot flush a folder.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def in_turn(lock: "BaseFileLock", waiting: Callable[[], object], quietly: float = 0) -> AbstractContextManager[object]:
    """Takes the lock. `waiting` is called if another holds it for more than `quietly` seconds."""
    with suppress(TimeoutError):
        return lock.acquire(timeout=quietly)
    waiting()
    return lock.acquire()
