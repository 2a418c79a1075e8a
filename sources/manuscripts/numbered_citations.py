"""Citations that a text gives as numbers in square brackets."""

import re
from collections.abc import Collection, Iterable

DASH = r"(?:-{1,3}|[‐‑‒–—−])"
MATHS = (
    r"(?<!\\)\$\$[^$]*\$\$|(?<!\\)\$(?:[^$\\\n]|\\.|\n(?!\n))+\$|\\\([\s\S]{0,2000}?\\\)|\\\[[\s\S]{0,2000}?\\\]"
    r"|\\begin\{(?:equation|align|gather|eqnarray|multline|displaymath)\*?\}[\s\S]{0,4000}?\\end\{[a-z]+\*?\}"
)
_ITEM = rf"\d{{1,4}}(?:\s?{DASH}\s?\d{{1,4}})?"
_BRACKET = rf"\[\s?{_ITEM}(?:\s?[,;]\s*{_ITEM})*\s?\]"
_RUN = re.compile(rf"{_BRACKET}(?:[ \xa0]?(?:[,;]|{DASH})?[ \xa0]?{_BRACKET})*")
_INTERVAL = re.compile(r"(?i)(?:\b(?:intervals?|in the range|CI|IQR)|[∈=])[\s:]*(?:of\s)?$")


def bracket(numbers: Iterable[int]) -> str:
    return f"[{', '.join(map(str, numbers))}]"


def expanded(text: str, highest: int, cited: Collection[int] = ()) -> tuple[str, list[tuple[int, ...]]]:
    """The text with each run of brackets as one that lists every number, and each one's numbers.

    `cited` are known to be cited. They count after a space in maths too, since converters leave dollars unpaired.
    """
    maths = bytearray(len(text))
    for found in re.finditer(MATHS, text):
        maths[found.start() : found.end()] = b"\1" * len(found[0])
    groups: list[tuple[int, ...]] = []

    def rewritten(run: re.Match[str]) -> str:
        items = re.findall(rf"(\d+)(?:[\s\]]*{DASH}[\s\[]*(\d+))?", run[0])
        spans = [(int(first), int(last or first)) for first, last in items]
        if not all(1 <= first <= last <= highest for first, last in spans):
            return run[0]
        numbers = tuple(sorted({number for first, last in spans for number in range(first, last + 1)}))
        before = text[max(0, run.start() - 20) : run.start()]
        doubtful = maths[run.start()] or (re.fullmatch(r"\[\s?\d+\s?,\s*\d+\s?\]", run[0]) and _INTERVAL.search(before))
        if doubtful and not (re.search(r"(?<![\\\w])[^\W\d]{2,}\.?\s$", before) and all(n in cited for n in numbers)):
            return run[0]
        groups.append(numbers)
        return bracket(numbers)

    return _RUN.sub(rewritten, text), groups
