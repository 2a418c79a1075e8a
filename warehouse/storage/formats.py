"""The format version that every store carries. A release that adds a table or a column raises it."""

from pathlib import Path

from ...studies.errors import IdeatraceError

FORMAT = 2


def require_known(found: int, path: Path) -> None:
    if found > FORMAT:
        raise IdeatraceError(f"{path} has format {found} and this ideatrace reads up to {FORMAT}; upgrade ideatrace")
