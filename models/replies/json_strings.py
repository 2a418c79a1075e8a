"""The text of a JSON string in which a model may have written TeX without doubling its backslashes."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

_ESCAPE = re.compile(r"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
_LETTERS = {"\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t"}
_WORD = re.compile(r"[a-zA-Z]{0,30}")
# Commands whose rest, after a line break or a tab, would be no word.
_SURELY_TEX = re.compile(
    r"n(?:abla|eq|atural|e?arrow|ewline|ewcommand|exists|[lg]eq|less|gtr|mid|oindent|olimits|onumber|otin|parallel"
    r"|(?:left|right|Left|Right)arrow|su[bp]seteq|[vV][dD]ash|otag|obreak|prec|succ)"
    r"|t(?:au|anh|frac|heta|herefore|hicksim|ilde|imes|riangle\w*|ext(?:bf|it|rm|sc|sf|tt|style|color|width)|woheadrightarrow)"
)
# Commands that may as well be a line that begins with "u", "e.g." or "i)", or a tab before "an" or "ext".
_MAYBE_TEX = re.compile(r"n(?:u|e|i|eg|ot|orm|sim|cong)|t(?:o|op|an|r|t|ag|ext|iny)")
# No closing dollar comes before a digit, as that of a second price does.
_MATH = re.compile(
    r"(?P<display>\$\$[^$]{1,1000}+\$\$|\\\[(?:(?!\\[\[\]]).){1,1000}+\\\])"
    r"|\$[^$]{1,400}+\$(?!\d)|\\\((?:(?!\\[()]).){1,400}+\\\)",
    re.DOTALL,
)
_WITHIN_A_LINE = re.compile(r"(?:[^\s.:;!?] |[(={_^])\Z")


def decoded(written: str) -> str:
    """`written` is what stands between the quotation marks."""
    return "".join(text for _, text in pieces(written)) if "\\" in written else written


def pieces(written: str) -> Iterator[tuple[int, str]]:
    """The text in parts, each with its place: an escape as it was meant, or a run of characters without any."""
    formulas, formula, at = _MATH.finditer(written), None, 0
    for escape in _ESCAPE.finditer(written):
        while (formula is None or formula.end() <= escape.start()) and (following := next(formulas, None)):
            formula = following
        inside = formula if formula and formula.start() < escape.start() < formula.end() else None
        yield at, written[at : escape.start()]
        yield escape.start(), _meant(escape, inside)
        at = escape.end()
    yield at, written[at:]


def _meant(escape: re.Match[str], formula: re.Match[str] | None) -> str:
    if escape[0] == "\\'":
        return escape[0] if escape.string.startswith(tuple("{aeiou"), escape.end()) else "'"
    character = _character(escape[0])
    letter = _LETTERS.get(character)
    return f"\\{letter}" if letter and _begins_command(letter, escape, formula) else character


@lru_cache(1024)
def _character(escape: str) -> str:
    try:
        return json.loads(f'"{escape}"')
    except ValueError:
        return escape


def _begins_command(letter: str, escape: re.Match[str], formula: re.Match[str] | None) -> bool:
    written, start = escape.string, escape.start()
    rest = _WORD.match(written, escape.end())
    assert rest
    command, after = letter + rest[0], written[rest.end() : rest.end() + 2]
    if letter in "bfr":
        # Nobody means a backspace, a form feed, or a carriage return without a line feed.
        return rest[0][:1].islower() or command == "rVert"
    if _SURELY_TEX.fullmatch(command) or (command.startswith("text") and after[:1] == "{"):
        return True
    if formula and letter == "t" and rest[0][:1].islower() and not written.endswith((r"\n", r"\t"), 0, start):
        return True
    if not _MAYBE_TEX.fullmatch(command) or re.match(r"\.[a-z]|'", after):
        return False
    if formula:
        return not (formula["display"] and letter == "n" and _breaks_display(formula, start))
    if (after[:1] == "{" and len(command) > 2) or (command == "nu" and not start):
        return True
    return command in ("nu", "to", "top") and bool(_WITHIN_A_LINE.search(written, max(start - 2, 0), start))


def _breaks_display(formula: re.Match[str], at: int) -> bool:
    """A displayed formula that ends on a line of its own also breaks its line after its opening and after each row."""
    written = formula.string
    ends_apart = written.endswith((r"\n$$", r"\n\]", r"\n\\]"), 0, formula.end())
    return ends_apart and written.endswith(("$$", r"\[", r"\\", r"\\ ", "}", ","), 0, at)
