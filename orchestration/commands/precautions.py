"""What a command does before it takes anything out of a home."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from ...studies.errors import IdeatraceError
from ...warehouse.home import Home
from ..terminal import agrees


@contextmanager
def idle(home: Home, studies: Iterable[str]) -> Iterator[None]:
    with ExitStack() as held:
        for study in studies:
            try:
                for kind in ("study", "ideate"):
                    held.enter_context(FileLock(home.lock(f"{kind}-{study}")).acquire(blocking=False))
            except Timeout:
                raise IdeatraceError(f"{study} is running; wait for it to end, or stop it") from None
        yield


def confirm(question: str, yes: bool, done: str = "deleted") -> None:
    if not (yes or agrees(question)):
        raise IdeatraceError(f"nothing was {done}; answer y, or give --yes")
