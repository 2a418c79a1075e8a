"""`ideatrace ui`."""

import os
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

from ...studies.errors import IdeatraceError
from ...warehouse.home import Home
from .. import definitions
from ..instance import open_instance, plain_path
from ..study_files import open_study
from ..terminal import tell

LOOPBACK = "127.0.0.1"


def serve(home: Home, studies: Sequence[Path], port: int) -> None:
    """Become `dagster dev`, so that a signal to this process stops the UI and its daemon."""
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise IdeatraceError(f"cannot listen on port {port} ({os.strerror(error.errno or 0)}); try --port") from None
    for path in studies:
        open_study(home, path)
    open_instance(home).dispose()
    tell(f"The UI is starting at http://{LOOPBACK}:{port}; Ctrl-C stops it.")
    python = [sys.executable, "-W", "ignore:Function `dev_command` is superseded"]
    command = [*python, "-m", "dagster", "dev", "-m", definitions.__name__, "-h", LOOPBACK, "-p", str(port)]
    environment = os.environ | {"DAGSTER_HOME": str(plain_path(home.dagster)), "IDEATRACE_HOME": str(home.root)}
    os.execve(sys.executable, [*command, "--log-level", "warning"], environment)
