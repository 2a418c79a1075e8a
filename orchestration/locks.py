"""The locks that a run of a study holds. A killed process gives them up at once; a Dagster pool would keep its slot."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from ..studies.errors import IdeatraceError
from ..warehouse.home import Home


def study_lock(home: Home, name: str) -> FileLock:
    return FileLock(home.lock(f"study-{name}"), thread_local=False)


def is_running(home: Home, name: str) -> bool:
    try:
        with study_lock(home, name).acquire(blocking=False):
            return False
    except Timeout:
        return True


@contextmanager
def idle(home: Home, studies: Iterable[str]) -> Iterator[None]:
    """For a command that takes something out of a home: none of these studies runs meanwhile."""
    with ExitStack() as held:
        for study in studies:
            try:
                for kind in ("study", "ideate"):
                    held.enter_context(FileLock(home.lock(f"{kind}-{study}")).acquire(blocking=False))
            except Timeout:
                raise IdeatraceError(f"{study} is running; wait for it to end, or stop it") from None
        yield
