"""The software behind a study's numbers."""

import platform
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, requires, version


@cache
def package_versions() -> dict[str, str]:
    """Python, and those of ideatrace's requirements and extras that are installed."""
    found = {"python": platform.python_version()}
    wanted = (line for line in requires("ideatrace") or () if not re.search(r"""['"](test|benchmarks)['"]""", line))
    for name in sorted(re.split(r"[^\w.-]", line)[0] for line in wanted):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
