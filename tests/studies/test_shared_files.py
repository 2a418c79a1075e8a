import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from ideatrace.studies.shared_files import in_turn, replacing

KILLED = """
import os, pathlib, sys
from ideatrace.studies.shared_files import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    pathlib.Path(f"{draft}.wal").mkdir()
    os._exit(9)
"""


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_file_or_a_folder_appears_only_once_it_is_whole(tmp_path):
    file, folder = tmp_path / "new" / "file", tmp_path / "new" / "folder"
    with replacing(file) as first, replacing(folder) as second:
        first.write_text("one")
        second.mkdir()
        (second / "part").write_text("two")
        assert not file.exists() and not folder.exists()
    assert (file.read_text(), (folder / "part").read_text()) == ("one", "two")
    assert names(file.parent) == ["file", "folder"]


def test_a_failure_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    (path := tmp_path / "a[1]?.txt").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(path) as draft:
        draft.write_text("half")
        draft.with_name(f"{draft.name}-wal").touch()
        raise OSError("full")
    assert path.read_text() == "old" and names(tmp_path) == [path.name]


def test_a_writer_that_is_alone_deletes_what_a_killed_one_left_and_nothing_else(tmp_path):
    (path := tmp_path / "a[1].txt").write_text("old")
    (users := tmp_path / ".a[1].txt-backup").touch()
    assert subprocess.run([sys.executable, "-c", KILLED, path]).returncode == 9
    assert path.read_text() == "old" and len(names(tmp_path)) == 4
    with replacing(path, alone=True) as draft:
        draft.write_text("new")
    assert path.read_text() == "new" and names(tmp_path) == [users.name, path.name]


def test_writers_at_the_same_time_leave_each_others_drafts_alone(tmp_path):
    path = tmp_path / "file"
    with replacing(path) as slow:
        slow.write_text("slow")
        with replacing(path) as quick:
            quick.write_text("quick")
        assert path.read_text() == "quick"
    assert path.read_text() == "slow"


def test_only_a_wait_for_a_lock_is_told(tmp_path):
    holder, waiter = (FileLock(tmp_path / "lock", thread_local=False) for _ in range(2))
    with in_turn(waiter, lambda: pytest.fail("nobody holds it")):
        assert waiter.is_locked
    with ThreadPoolExecutor(1) as other:
        other.submit(holder.acquire).result()
    with in_turn(waiter, holder.release):
        assert waiter.is_locked
    assert not (waiter.is_locked or holder.is_locked)
