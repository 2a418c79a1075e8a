"""What a paper has defined and set so far, which its conditions depend on."""

import re
from dataclasses import dataclass, field, replace
from typing import Self

from .macros import Macro, expand

_KERNEL = {"@gobble": Macro("", 1), "@firstofone": Macro("#1", 1), "@empty": Macro(""), "empty": Macro("")}
_STANDARD = re.compile(
    r"relax|(?:sub)*(?:section|paragraph)|title|author|date|maketitle|cite|ref|label|footnote|emph|text[a-z]{2}|item"
    r"|documentclass|usepackage|newcommand|begin|end|input|include|caption|bibliography|LaTeXe?|TeX|par|eTeXversion"
)
# Whether these exist depends on the program, the class or a common package.
_FOREIGN = re.compile(
    r"pdf.*|.*TeX(?:version|revision)|directlua|luatex.*|HCode|chapter|url|href|doi|hypersetup|cite[pt]|.*@.*"
)
_UNDEFINED = re.compile(r"(?i)@*(?:un|not)def(?:ined)?@*")


@dataclass
class Settings:
    """`values` has switches as "if" and their name, toggles as "toggle:" and counters as "counter:" and theirs.

    `doubts` has what was set under a condition that could not be decided, with that condition. `complex` are the
    macros that cannot be expanded.
    """

    macros: dict[str, Macro] = field(default_factory=_KERNEL.copy)
    complex: set[str] = field(default_factory=set)
    values: dict[str, int | None] = field(default_factory=lambda: {"iftrue": True, "iffalse": False})
    doubts: dict[str, str] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)
    in_maths: bool = False

    def copy(self) -> Self:
        return replace(self, **{name: value.copy() for name, value in vars(self).items() if name != "in_maths"})

    def value(self, name: str) -> int | None:
        return None if name in self.doubts else self.values.get(name)

    def is_on(self, name: str) -> bool | None:
        return None if (value := self.value(name)) is None else bool(value)

    def is_defined(self, name: str) -> bool | None:
        """A name that the paper's files never define is one that its author defines for another version."""
        if name in self.doubts or not re.fullmatch(r"[^\\#{}]+", name):
            return None
        if name in self.macros:
            return not _UNDEFINED.fullmatch(self.macros[name].body[1:]) or self.macros[name].body[:1] != "\\"
        if name in self.complex or name in self.values or _STANDARD.fullmatch(name):
            return True
        return None if _FOREIGN.fullmatch(name) and not _UNDEFINED.fullmatch(name) else False

    def text(self, source: str) -> str | None:
        """With its macros expanded; None if any command is left."""
        source = expand(source, {name: macro for name, macro in self.macros.items() if name not in self.doubts})
        return None if re.search(r"\\[A-Za-z@]|#\d", source) else source
