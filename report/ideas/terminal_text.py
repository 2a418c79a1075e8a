"""A listed idea as plain text, in the three parts that become known one after another."""

import shutil
import textwrap

from .shortlist import CLOSEST_HEADING, Cited, Entry, PaperLists

_INDENT, _PAPER_INDENT = " " * 3, " " * 10


def idea_text(entry: Entry) -> str:
    parts = (wrapped(f"{name}: {text}") for name, text in entry.parts.items())
    return "\n".join([wrapped(entry.title, f"{entry.number}. "), *parts])


def prior_work_text(entry: Entry) -> str:
    """What follows the idea's own text. It ends in an empty line."""
    return paper_lists({CLOSEST_HEADING: entry.closest}) + "\n"


def sources_text(entry: Entry) -> str:
    """It names its idea, as others may have come since."""
    return f"{wrapped(entry.title, f'Sources of {entry.number}: ')}\n{paper_lists(entry.papers, links=False)}\n"


def found_text(entry: Entry) -> str:
    return f"{wrapped(entry.title, f'Prior work on {entry.number}: ')}\n{paper_lists(entry.found)}\n"


def paper_lists(lists: PaperLists, links: bool = True) -> str:
    def paper(one: Cited) -> str:
        title = wrapped(one.title + f", {one.remark}" * bool(one.remark), f"{_INDENT}{one.figure:>5}  ", _PAPER_INDENT)
        return f"{title}\n{_PAPER_INDENT}{one.link}" if links else title

    return "\n".join(
        line
        for heading, papers in lists.items()
        for line in (wrapped(heading + ":" * bool(papers)), *map(paper, papers))
    )


def wrapped(text: str, first: str = _INDENT, later: str = _INDENT) -> str:
    width = min(100, max(40, shutil.get_terminal_size().columns))
    return textwrap.fill(text, width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False)
