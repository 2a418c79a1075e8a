"""The idea that a local model is writing, on a terminal, until it is finished."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ...models.interface import Growing
from ...report.ideas.terminal_text import wrapped
from ..terminal import printable


@contextmanager
def showing_draft() -> Iterator[Growing | None]:
    """Follows the first of the replies that are written together. The finished ideas then take its place."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield None
        return
    followed: list[str] = []

    def growing(key: str, text: str) -> None:
        followed[:] = followed or [key]
        if key == followed[0]:
            lines = "\n".join(map(wrapped, printable(text).splitlines())).splitlines()
            live.update(Text("\n".join(lines[2 - console.height :])))

    with Live(console=console, transient=True, redirect_stdout=False, refresh_per_second=8) as live:
        yield growing
