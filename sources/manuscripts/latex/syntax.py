"""TeX's groups, arguments and comments."""

import re
from collections.abc import Iterator

from ....studies.errors import IdeatraceError

_MARKS = re.compile(r"\\.|[{}\]]", re.S)
_SPACE = re.compile(r"[ \t]*\n?[ \t]*")
_TOKEN = re.compile(r"\\[A-Za-z@]+|\\.|[^}]|", re.S)
_UNREAD = re.compile(
    r"\\begin\s*\{(?P<environment>comment|verbatim\*?|Verbatim|lstlisting|minted|filecontents\*?|CCSXML)\}"
    r"[\s\S]*?(?:\\end\s*\{(?P=environment)\}|\Z)"
    r"|\\verb\*?(?P<fence>[^A-Za-z\s])(?P<code>.*?)(?P=fence)"
    r"|(?P<link>\\(?:url|href)\{[^{}\n]*\})|(?P<escaped>\\[\\%])|%.*(?:\n[ \t]*(?![ \t\n]))?"
)


def group(text: str, at: int, opening: str = "{") -> tuple[str | None, int]:
    """What the braces or square brackets at `at` hold, and where they end. None if none open there."""
    start = _after_space(text, at)
    if not text.startswith(opening, start):
        return None, at
    depth = int(opening == "{")
    for mark in _MARKS.finditer(text, start + 1, len(text) if depth else start + 2000):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if not depth and mark[0] == ("}" if opening == "{" else "]"):
            return text[start + 1 : mark.start()], mark.end()
    if opening == "{":
        raise IdeatraceError(f'the brace in "{" ".join(text[max(0, start - 20) : start + 40].split())}" never closes')
    return None, at


def argument(text: str, at: int) -> tuple[str, int]:
    """A group, or else one token."""
    inner, end = group(text, at)
    token = _TOKEN.match(text, _after_space(text, at))
    return (token[0], token.end()) if inner is None and token else (inner or "", end)


def options(text: str, at: int) -> tuple[list[str], int]:
    """The arguments in square brackets, after any star."""
    found, at = [], at + text.startswith("*", at)
    while (option := group(text, at, "["))[0] is not None:
        found.append(option[0])
        at = option[1]
    return found, at


def commands(text: str, names: str) -> Iterator[tuple[re.Match[str], str, int]]:
    """Each use of a command that matches `names`, with its argument in braces and that one's end."""
    for found in re.finditer(rf"\\({names})(?![A-Za-z@])", text):
        inner, end = group(text, options(text, found.end())[1])
        if inner is not None:
            yield found, inner, end


def uncommented(text: str) -> str:
    """Without comments and listings, and with \\verb's text made harmless."""

    def kept(found: re.Match[str]) -> str:
        if found["code"]:
            return re.sub(r"[%&#$_]", r"\\\g<0>", re.sub(r"[\\{}]", " ", found["code"]))
        return found["escaped"] or re.sub(r"(?<!\\)%", r"\\%", found["link"] or "")

    return _UNREAD.sub(kept, text)


def _after_space(text: str, at: int) -> int:
    return space.end() if (space := _SPACE.match(text, at)) else at
