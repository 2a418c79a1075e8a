"""The citation commands of LaTeX, natbib, biblatex and their kin."""

import re
from collections.abc import Callable

from ...studies.errors import IdeatraceError
from .syntax import group, options

_SETTINGS = "defcite|setcite|newcites|Declare|mcite[A-Z]|excite|bibcite|AtEvery|AtNext|(?:no)?resetcite"
CITE = rf"(?!{_SETTINGS}|cite(?:style|text|index|form|left|right|namefont|color|reset))[A-Za-z]*[Cc]ite[A-Za-z]*"
_COMMAND = re.compile(rf"\\({CITE}|bibentry|(?:text|block)cquote)(?![A-Za-z@])|\\\\")
_ASIDE = re.compile(r"(?:\([^()]*\)){0,2}(?:<[^<>]*>)?")


def with_citations(text: str, written: Callable[[list[str]], str], apart: str = "") -> str:
    """Each citation as `written` makes it of its keys. Its notes go, as they may name the work ("hereafter GW10").

    `apart` goes before a comma after a citation that is a word of its sentence, since a clause may end there.
    """
    kept, start, at = [], 0, 0
    while command := _COMMAND.search(text, at):
        name, at = command[1], command.end()
        if not name:
            continue
        keys: list[str] = []
        end = aside.end() if (aside := _ASIDE.match(text, at)) else at
        end = group(text, options(text, end)[1])[1] if "volcite" in name.lower() else end
        while True:
            notes, end = options(text, end)
            listed, end = group(text, end)
            if listed is None:
                break
            keys += [key for each in listed.split(",") if (key := each.strip().lstrip("*")) and "#" not in key]
            with_citations(" ".join(notes), lambda inner, keys=keys: keys.extend(inner) or "")
            at = end
            if not name.endswith("cites"):
                break
        if at > command.end():
            at = group(text, at)[1] if name in ("citefield", "citename", "citelist") else at
            kept += [text[start : command.start()], written(keys) if keys and name != "nocite" else ""]
            kept += [apart] if name.lower() in ("citet", "textcite", "newcite") and text.startswith(",", at) else []
            start = at
    return "".join([*kept, text[start:]])


def without_citations(text: str) -> str:
    """For text with no bibliography to number them by. A key often spells an author and a year."""
    try:
        return with_citations(text, lambda keys: "[citation]")
    except IdeatraceError:
        return re.sub(rf"\\{CITE}\s*\{{[^\s}}]*\}}?", "[citation]", text)
