"""The Dagster instance that the command line and the UI share."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

import dagster as dg
from filelock import FileLock

from ..assets.dagster_assets import STUDIES
from ..studies.shared_files import replacing
from ..warehouse.home import Home
from ..warehouse.records.studies import Records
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


def open_instance(home: Home) -> dg.DagsterInstance:
    """The instance, with a partition for every registered study. Its first set-up is whole or absent."""
    with FileLock(home.lock("dagster")):
        if not home.dagster.exists():
            with replacing(home.dagster, alone=True) as draft:
                draft.mkdir()
                shutil.copyfile(SETTINGS, draft / SETTINGS.name)
                with dg.DagsterInstance.from_config(str(plain_path(draft))) as new:
                    # Each of these creates its database on first use.
                    _ = new.run_storage, new.event_log_storage, new.schedule_storage
        folder = plain_path(home.dagster)
        files = {"base_dir": str(folder / "history" / "runs")}
        log = {"module": EventLog.__module__, "class": EventLog.__name__, "config": files}
        instance = dg.DagsterInstance.local_temp(str(folder), overrides={"event_log_storage": log})
        instance.add_dynamic_partitions(str(STUDIES.name), list(Records(home.records).studies()))
    return instance
