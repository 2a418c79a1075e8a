"""`ideatrace refresh`."""

from ...sources.library.answers import day_of
from ...sources.library.shared import holdings, last_updates
from ...studies.errors import counted
from ...studies.services import title_of
from ...warehouse.home import Home
from ..library import live_studies, refresh_for_all
from ..progress import watching_library
from ..terminal import show, tell


def refresh_now(home: Home) -> None:
    try:
        with watching_library() as progress:
            refresh_for_all(home, progress, show)
    except KeyboardInterrupt:
        tell("Stopped. What was fetched is kept: run the same command to go on.")
        raise SystemExit(130) from None
    if not any(live_studies(home)):
        show(f"No study that has run in {home.root} takes anything from a service.")
    show_library(home)


def show_library(home: Home) -> None:
    if held := holdings(home):
        papers = ", ".join(f"{counted(number, 'paper')} from {title_of(service)}" for service, number in held.items())
        updates = last_updates(home).values()
        show(f"The library holds {papers}" + (f"; last used or updated on {day_of(max(updates))}." if updates else "."))
