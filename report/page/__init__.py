"""The report and the terminal's summary, put together from the subjects."""

from .assembly import Summary, write_report
from .parts import parts_to_keep

__all__ = ["Summary", "parts_to_keep", "write_report"]
