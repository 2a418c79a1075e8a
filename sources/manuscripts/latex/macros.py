"""A paper's own simple macros: their definitions taken out, and their uses expanded."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ....studies.errors import IdeatraceError
from .syntax import argument, group, options

MOST_EXPANDED = 20 * 10**6
MOST_USES = 200_000
DEEPEST = 40
DEFINITION = re.compile(
    r"\\(?P<kind>(?:re)?new(?:robust)?(?:command|cmd)|providecommand|DeclareRobustCommand|DeclareSIUnit"
    r"|(?:New|Renew|Declare)DocumentCommand|[gex]?def|let)(?![A-Za-z@])\*?\s*(?:\{\s*\\(?P<braced>[A-Za-z@]+)\s*\}"
    r"|\\(?P<bare>[A-Za-z@]+))|\\(?:re)?newenvironment\*?\s*\{(?P<environment>[^{}]*)\}"
)
_USE = re.compile(r"\\([A-Za-z@]+)|\\.", re.S)
_PARAMETERS = re.compile(r"[^{}\n]{0,80}")


@dataclass(frozen=True)
class Macro:
    """With a `default` the first argument is optional. A `lenient` macro skips a star and any optional arguments.

    For \\ifx, a macro that `is_long`, as those of \\newcommand are, differs from one that is not.
    """

    body: str
    arguments: int = 0
    default: str | None = None
    lenient: bool = False
    is_long: bool = False


def defined(text: str, macros: dict[str, Macro]) -> str:
    """The text without its definitions, which go into `macros`."""
    kept, at = [], 0
    while found := DEFINITION.search(text, at):
        kept.append(text[at : found.start()])
        name, macro, at = definition(found, macros)
        if name and macro:
            macros[name] = macro
    return "".join([*kept, text[at:]])


def definition(found: re.Match[str], macros: Mapping[str, Macro]) -> tuple[str | None, Macro | None, int]:
    """The name that it defines, unless that is an environment's; its macro, if that is simple; and where it ends."""
    text, kind, name, at = found.string, found["kind"], found["braced"] or found["bare"], found.end()
    if kind == "let":
        body, at = argument(text, at + len(re.split(r"[^\s=]", text[at : at + 9])[0]))
        # A copy keeps the meaning that the original has now.
        macro = macros.get(body[1:], Macro(body))
    elif kind and kind.endswith("def"):
        parameters = written[0] if (written := _PARAMETERS.match(text, at)) else ""
        body, at = group(text, at + len(parameters))
        is_long, is_simple = text.endswith("\\long", 0, found.start()), re.fullmatch(r"\s*(?:#\d)*\s*", parameters)
        macro = Macro(body or "", parameters.count("#"), is_long=is_long) if is_simple else None
    elif kind and "Document" in kind:
        signature, at = argument(text, at)
        body, at = argument(text, at)
        simple = re.fullmatch(r"\s*(?:(o)|O\{([^{}]*)\})?([m\s]*)", signature.replace("+", ""))
        default = simple and ("" if simple[1] else simple[2])
        macro = simple and Macro(body, simple[3].count("m") + (default is not None), default)
    else:
        given, at = options(text, at)
        body, at = argument(text, at)
        count = int(given[0]) if given and re.fullmatch(r"\s*[0-9]\s*", given[0]) else 0
        macro = Macro(body, count, given[1] if len(given) > 1 else None, is_long="*" not in found[0])
        at = at if kind else argument(text, at)[1]
    return name, macros[name] if kind == "providecommand" and name in macros else macro, at


def too_many() -> IdeatraceError:
    return IdeatraceError(
        f"its macros pass the limit of {MOST_EXPANDED // 10**6} MB, {MOST_USES:,} uses or {DEEPEST} levels; "
        "look for some that call each other"
    )


def expand(text: str, macros: Mapping[str, Macro]) -> str:
    """A macro met within its own definition stays as it is, so none can loop."""
    size = uses = 0

    def filled(text: str, active: frozenset[str], depth: int) -> str:
        nonlocal size, uses
        size, uses = size + len(text), uses + 1
        if size > MOST_EXPANDED or uses > MOST_USES or depth > DEEPEST:
            raise too_many()
        kept, start, at = [], 0, 0
        while use := _USE.search(text, at):
            name, at = use[1], use.end()
            # An alias such as \def\ct{\mycite} takes the arguments of what it stands for.
            passed = set(active)
            while name not in passed and (macro := macros.get(name)) and not macro.arguments:
                if not macro.body.startswith("\\") or macro.body[1:] not in macros:
                    break
                passed.add(name)
                name = macro.body[1:]
            if name in passed or not (macro := macros.get(name)):
                continue
            values = []
            if macro.lenient:
                at = options(text, at)[1]
            elif macro.default is not None:
                option, at = group(text, at, "[")
                values.append(macro.default if option is None else option)
            while len(values) < macro.arguments:
                value, at = argument(text, at)
                values.append(filled(value, active, depth + 1))
            parts = re.split(r"(?<!\\)#([1-9])", macro.body)
            parts[1::2] = ["".join(values[int(number) - 1 : int(number)]) for number in parts[1::2]]
            if sum(map(len, parts)) > MOST_EXPANDED:
                raise IdeatraceError(f"\\{name} passes the limit of {MOST_EXPANDED // 10**6} MB; simplify it")
            body = filled("".join(parts), active | {name}, depth + 1)
            before = text[start : use.start()]
            # Letters must not run into the name of a command before them.
            glued = body[:1].isalpha() and re.search(r"\\[A-Za-z]+$", (before or "".join(kept[-1:]))[-40:])
            kept += [before, " " * bool(glued) + body]
            kept += [" "] if text[at : at + 1].isalpha() and re.search(r"\\[A-Za-z]+$", body[-40:]) else []
            start = at
        return "".join([*kept, text[start:]])

    return filled(text, frozenset(), 0)
