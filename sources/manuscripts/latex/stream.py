"""Source that is read from left to right, as TeX does: what a command stands for goes back in front of the rest."""

import re

from .macros import DEEPEST, MOST_EXPANDED, Macro, too_many
from .syntax import argument, group, options

_TOKEN = re.compile(r"(\\[A-Za-z@]+)[ \t]*\n?[ \t]*|(\\.|.)|", re.S)


def joined(before: str, after: str) -> str:
    """Letters must not run into the name of a command before them."""
    return f"{before} {after}" if after[:1].isalpha() and re.search(r"\\[A-Za-z@]+$", before[-40:]) else before + after


class Stream:
    """`copied` counts the characters that `push` has moved, as a measure of the work done."""

    def __init__(self, text: str) -> None:
        self.text, self.at, self.copied = text, 0, 0
        # For each macro being read: its name, the size of its arguments, and the length of what follows it.
        self._calls: list[tuple[str, int, int]] = []

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern).match(self.text, self.at):
            self.at = found.end()
        return found

    def sees(self, pattern: str) -> bool:
        return bool(re.compile(pattern).match(self.text, self.at))

    def token(self) -> str:
        """A character, or a command without the spaces after it."""
        found = _TOKEN.match(self.text, self.at)
        assert found
        self.at = found.end()
        return found[1] or found[2] or ""

    def argument(self) -> str:
        value, self.at = argument(self.text, self.at)
        return value

    def group(self, opening: str = "{") -> str | None:
        value, self.at = group(self.text, self.at, opening)
        return value

    def options(self) -> list[str]:
        values, self.at = options(self.text, self.at)
        return values

    def push(self, text: str) -> None:
        self.text, self.at = joined(text, self.text[self.at :]), 0
        self.copied += len(self.text)
        if len(self.text) > MOST_EXPANDED:
            raise too_many()

    def call(self, name: str, macro: Macro) -> None:
        """Puts its body in place of the macro whose name was just read.

        Within its own body a macro leaves only its arguments, unless those have grown shorter, so none can loop.
        """
        self._calls = [call for call in self._calls if len(self.text) - self.at >= call[2]]
        start, values = self.at, []
        if macro.lenient:
            self.options()
        elif macro.default is not None:
            values.append(macro.default if (option := self.group("[")) is None else option)
        values += [self.argument() for _ in range(macro.arguments - len(values))]
        size = sum(map(len, values))
        if any(name == other and size >= before for other, before, _ in self._calls):
            self.at = start
            return
        if len(self._calls) > DEEPEST:
            raise too_many()
        self._calls.append((name, size, len(self.text) - self.at))
        body = ""
        for place, part in enumerate(re.split(r"(?<!\\)#([1-9#])", macro.body)):
            value = part if place % 2 == 0 or part == "#" else "".join(values[int(part) - 1 : int(part)])
            if len(body := joined(body, value)) > MOST_EXPANDED:
                raise too_many()
        self.push(body)
