"""The citation commands of LaTeX, natbib, biblatex and their kin."""

import re
from collections.abc import Callable, Collection

from ....studies.errors import IdeatraceError
from ..numbered_citations import MATHS
from .prose import LAYOUT
from .syntax import group, options

_SETTINGS = "defcite|setcite|newcites|Declare|mcite[A-Z]|excite|bibcite|AtEvery|AtNext|(?:no)?resetcite"
CITE = rf"(?!{_SETTINGS}|cite(?:style|text|index|form|left|right|namefont|color|reset))[A-Za-z]*[Cc]ite[A-Za-z]*"
_COMMAND = re.compile(rf"\\({CITE}|bibentry|(?:text|block)cquote)(?![A-Za-z@])|\\\\")
_ASIDE = re.compile(r"(?:\([^()]*\)){0,2}(?:<[^<>]*>)?")
_TEXTUAL = ("citet", "textcite", "newcite")
_ANY = re.compile(
    rf"{MATHS}|\\\\|\\(?P<name>[A-Za-z]{{2,}})\*?(?:\s*\[[^\[\]]{{0,200}}\]){{0,2}}\s*\{{(?P<keys>[^{{}}\\]+)\}}"
)
# A key may be a plain word such as "BERT", which these take without citing.
_NOT_CITING = re.compile(
    rf"{CITE}|(?:{_SETTINGS}|cite|bib|text|math|[Gg]ls|new|use|document|add|icml)[A-Za-z]*|[A-Za-z]*ref|ref[a-z]*name"
    r"|[Aa]c(?:[slf]?p?|r[a-z]+)|(?:sub)*(?:section|paragraph)|chapter|caption|title|author|begin|end|emph|url|path"
    r"|[mfh]box|underline|uline|hl|code|pkg|proglang|software|keyword|operatorname|bm|boldsymbol|bf|it|em|tt|sc|rm"
)


def with_unknown_as_cite(text: str, keys: Collection[str], notes: list[str]) -> str:
    """A command that was not expanded and holds only keys is a citation, as from a class's own macro."""

    def rewritten(command: re.Match[str]) -> str:
        name = command["name"]
        if not name or name in LAYOUT or _NOT_CITING.fullmatch(name):
            return command[0]
        listed = [key.strip() for key in command["keys"].split(",")]
        if not all(key in keys and len(key) > 1 and not key.isdigit() for key in listed):
            return command[0]
        notes.append(f"Took \\{name} for a citation, since it holds only keys of the bibliography.")
        return "\\cite" + command[0][len(name) + 1 :]

    return _ANY.sub(rewritten, text)


def with_citations(text: str, written: Callable[[list[str]], str], apart: str = "") -> str:
    """Each citation as `written` makes it of its keys. Its notes go, as they may name the work ("hereafter GW10").

    `apart` parts a citation that is a word of its sentence from its neighbours, since a clause may end there.
    """
    kept, start, at, previous = [], 0, 0, []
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
            before = text[start : command.start()]
            opens = name.lower() in (*_TEXTUAL, "citeauthor") and previous not in ([], keys)
            kept += [before, apart if opens and re.fullmatch(r"[\s~,;]*", before) else ""]
            kept += [written(keys) if keys and name != "nocite" else ""]
            kept += [apart] if name.lower() in _TEXTUAL and text.startswith(",", at) else []
            start, previous = at, keys
    return "".join([*kept, text[start:]])


def without_citations(text: str) -> str:
    """For text with no bibliography to number them by. A key often spells an author and a year."""
    try:
        return with_citations(text, lambda keys: "[citation]")
    except IdeatraceError:
        return re.sub(rf"\\{CITE}\s*\{{[^\s}}]*\}}?", "[citation]", text)
