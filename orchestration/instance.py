"""The Dagster instance that the command line and the UI share."""

import atexit
import io
import shutil
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import dagster as dg
from filelock import FileLock

from ..studies.shared_files import replacing
from ..warehouse.fingerprints import file_hash
from ..warehouse.home import Home
from ..warehouse.user_cache import cached
from .event_log import EventLog

SETTINGS = Path(__file__).with_name("dagster.yaml")


@cache
def plain_path(folder: Path) -> Path:
    """Dagster puts the folder into URLs as it is, so one with a `?` or a `%` is reached through a link."""
    if not {"?", "%"} & set(str(folder)):
        return folder
    link = Path(tempfile.mkdtemp(prefix="ideatrace-")) / "dagster"
    atexit.register(shutil.rmtree, link.parent, ignore_errors=True)
    link.symlink_to(folder)
    return link


def _new_instance() -> bytes:
    """Its folder as a zip file."""
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch) / "dagster").mkdir()
        shutil.copyfile(SETTINGS, folder / SETTINGS.name)
        with dg.DagsterInstance.from_config(str(folder)) as new:
            # Each of these creates its database on first use.
            _ = new.run_storage, new.event_log_storage, new.schedule_storage
        return Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()


def open_instance(home: Home) -> dg.DagsterInstance:
    """Its first set-up is whole or absent."""
    with FileLock(home.lock("dagster")):
        if not home.dagster.exists():
            with (
                replacing(home.dagster, alone=True) as draft,
                zipfile.ZipFile(
                    io.BytesIO(cached(f"dagster-{dg.__version__}-{file_hash(SETTINGS)[:16]}", _new_instance))
                ) as new,
            ):
                new.extractall(draft)
        folder = plain_path(home.dagster)
        files = {"base_dir": str(folder / "history" / "runs")}
        log = {"module": EventLog.__module__, "class": EventLog.__name__, "config": files}
        # A home keeps the settings that it began with, so these are given each time.
        overrides = {"event_log_storage": log, "python_logs": {"python_log_level": "INFO"}}
        instance = dg.DagsterInstance.local_temp(str(folder), overrides=overrides)
    return instance
