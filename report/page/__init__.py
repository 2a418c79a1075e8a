"""The report and the terminal's summary, put together from the subjects."""

from .assembly import caveats, findings, render_report, write_report
from .coverage import nothing_usable

__all__ = ["caveats", "findings", "nothing_usable", "render_report", "write_report"]
