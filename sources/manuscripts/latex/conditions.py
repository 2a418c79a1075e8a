"""The tests of TeX, ifthen, etoolbox and xstring. Each is true, false, or None where only TeX could tell."""

import operator
import re
from collections.abc import Callable

from .macros import DEEPEST, Macro
from .settings import Settings
from .stream import Stream

Truth = bool | None
_RELATIONS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
_POINTS = {"pt": 1, "pc": 12, "in": 72.27, "bp": 72.27 / 72, "cm": 72.27 / 2.54, "mm": 7.227 / 2.54}
_ON_A_NUMBER = ("ifvoid", "ifhbox", "ifvbox", "ifeof")
# These take their test and then run to \else or \fi.
PRIMITIVES = frozenset(
    ("if", "ifx", "ifcat", "ifnum", "ifdim", "ifodd", "ifcase", "ifdefined", "ifcsname", "ifmmode", *_ON_A_NUMBER)
)


def primitive(name: str, stream: Stream, settings: Settings) -> Truth:
    """Reads the test of the conditional whose name was just read. Any other name is a switch."""
    if name in PRIMITIVES:
        stream.take(r"\s*" * (name != "ifmmode"))
    match name:
        case "ifnum" | "ifdim":
            return _comparison(stream, settings, number if name == "ifnum" else _length)
        case "ifodd":
            return None if (value := number(stream, settings)) is None else value % 2 == 1
        case "ifdefined":
            return settings.is_defined(stream.token()[1:])
        case "ifcsname":
            written = stream.take(r"(?s)(.{0,200}?)\\endcsname")
            return settings.is_defined((written and settings.text(written[1])) or "")
        case "ifx":
            return _same_meaning(_token(stream), _token(stream), settings)
        case "if" | "ifcat":
            one, other = _character(stream, settings), _character(stream, settings)
            if name == "ifcat" or None in (one, other):
                # \if0 is a common way to comment text out.
                return False if name == "if" and one == "0" else None
            return one == other
        case "ifmmode":
            return settings.in_maths
    if name in _ON_A_NUMBER:
        number(stream, settings)
    return settings.is_on(name)


def number(stream: Stream, settings: Settings) -> int | None:
    signs = stream.take(r"(?:[\s+-]|\\(?:the|number)(?![A-Za-z@]))*")
    if digits := stream.take(r"([0-9]{1,10}) ?"):
        value = int(digits[1])
    elif stream.take(r"\\(?:value|arabic)(?![A-Za-z@])"):
        value = settings.value(f"counter:{stream.argument().strip()}")
    elif stream.take(r"\\(?:pdf)?strcmp(?![A-Za-z@])"):
        one, other = settings.text(stream.argument()), settings.text(stream.argument())
        value = None if one is None or other is None else (one > other) - (one < other)
    elif terms := stream.take(r"\\numexpr(?![A-Za-z@])([^<=>\n]{0,200}?)(?:\\relax|(?=[<=>]))"):
        value = _sum(terms[1], settings)
    elif command := stream.take(r"\\([A-Za-z@]+)\s*|#\d"):
        name = command[1] or ""
        written = settings.text(command[0]) if name in settings.macros else None
        value = int(written) if written and re.fullmatch(r"\s*[-+]?[0-9]{1,10}\s*", written) else settings.value(name)
        value = settings.value(f"counter:{name.removeprefix('the').removeprefix('c@')}") if value is None else value
    else:
        return None
    return value and value * (-1) ** (signs[0].count("-") if signs else 0)


def _sum(source: str, settings: Settings) -> int | None:
    stream, total = Stream(source.strip()), 0
    while not stream.sees(r"\s*\Z"):
        if (stream.at and not stream.sees(r"\s*[-+]")) or (term := number(stream, settings)) is None:
            return None
        total += term
    return total


def _length(stream: Stream, settings: Settings) -> float | None:
    written = stream.take(r"\s*[-+]?[\d.]*\s*(?:[a-z]{2} ?|\\(?:wd|ht|dp)\s*(?:\d+|\\[A-Za-z@]+)|\\[A-Za-z@]+)?")
    found = re.fullmatch(
        r"\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*([a-z]{2})\s*", settings.text(written[0]) or "" if written else ""
    )
    return float(found[1]) * _POINTS[found[2]] if found and found[2] in _POINTS else None


def _comparison(stream: Stream, settings: Settings, read: Callable[[Stream, Settings], float | None]) -> Truth:
    left, relation = read(stream, settings), stream.take(r"\s*([<=>])")
    right = read(stream, settings) if relation else None
    return None if left is None or right is None or not relation else _RELATIONS[relation[1]](left, right)


def _token(stream: Stream) -> str:
    """Empty at the end of a branch, which is no part of a test."""
    if stream.sees(r"\\(?:else|fi)(?![A-Za-z@])"):
        return ""
    return parameter[0] if (parameter := stream.take(r"#\d")) else stream.token()


def _character(stream: Stream, settings: Settings) -> str | None:
    """The next token that is no macro."""
    for _ in range(DEEPEST):
        token = _token(stream)
        name = token[1:] if token.startswith("\\") else ""
        if name == "detokenize":
            written = stream.argument()
            if re.search(r"#\d", written):
                return None
            stream.push(written.replace("\\", "/"))
        elif name in settings.macros and name not in settings.doubts:
            stream.call(name, settings.macros[name])
        else:
            return token if len(token) == 1 or token == "\\relax" else None
    return None


def _same_meaning(one: str, other: str, settings: Settings) -> Truth:
    def meaning(token: str) -> Macro | str | None:
        name = token[1:]
        if not re.fullmatch(r"\\[A-Za-z@]+", token):
            return None if re.fullmatch(r"#\d|", token) else token
        if not (known := settings.is_defined(name)):
            return None if known is None else "undefined"
        if name.startswith("if") and name not in settings.macros:
            return {True: "true", False: "false", None: None}[settings.is_on(name)]
        macro = settings.macros.get(name)
        return "\\relax" if macro == Macro("\\relax") else macro or token

    meanings = meaning(one), meaning(other)
    if None not in meanings:
        return meanings[0] == meanings[1]
    return True if one == other and one[:1] == "\\" else None


def _negated(value: Truth) -> Truth:
    return None if value is None else not value


def _equal(one: str | None, other: str | None) -> Truth:
    return None if one is None or other is None else one == other


def _written(source: str) -> str | None:
    """As it stands, unless it holds a macro's parameter."""
    return None if re.search(r"#\d", source) else source


def _body(command: str, settings: Settings) -> str | None:
    name = command.strip().removeprefix("\\")
    return settings.macros[name].body if name in settings.macros and name not in settings.doubts else None


def _numbers(settings: Settings, left: str, relation: str, right: str) -> Truth:
    one, other, compare = _sum(left, settings), _sum(right, settings), _RELATIONS.get(relation.strip())
    return None if one is None or other is None or not compare else compare(one, other)


def _expression(source: str, settings: Settings) -> Truth:
    """Of ifthen or of etoolbox, which both go from left to right, with no precedence."""
    stream = Stream(source)

    def term() -> Truth:
        if stream.take(r"\s*(?:\\NOT|\\?not)(?![A-Za-z])"):
            return _negated(term())
        if stream.take(r"\s*\\?\("):
            value = terms()
            stream.take(r"\s*\\?\)")
            return value
        if stream.take(r"\s*test(?![A-Za-z])"):
            return _expression(stream.argument(), settings)
        start, word = stream.at, stream.take(r"\s*\\?([A-Za-z@]+)")
        if word and (test := _TERMS.get(word[1]) or TESTS.get(word[1])):
            return test[1](settings, *(stream.argument() for _ in range(test[0])))
        stream.at = start
        return _comparison(stream, settings, number)

    def terms() -> Truth:
        value = term()
        while word := stream.take(r"(?i)\s*\\?(and|or)(?![A-Za-z])"):
            pair, decisive = (value, term()), word[1].lower() == "or"
            value = decisive if decisive in pair else None if None in pair else not decisive
        return value

    value = terms()
    return value if stream.sees(r"\s*\Z") else None


def _is_defined(settings: Settings, name: str) -> Truth:
    return settings.is_defined(name.strip().removeprefix("\\"))


def _is_undefined(settings: Settings, name: str) -> Truth:
    """For LaTeX, a command that means \\relax is undefined too."""
    return _body(name, settings) == "\\relax" or _negated(_is_defined(settings, name))


def _toggle(settings: Settings, name: str) -> Truth:
    return settings.is_on(f"toggle:{name.strip()}")


def _switch(settings: Settings, name: str) -> Truth:
    return settings.is_on(f"if{name.strip()}")


def _is_blank(_: Settings, text: str) -> Truth:
    return _equal(_written(text.strip()), "")


def _expands_alike(settings: Settings, one: str, other: str) -> Truth:
    texts = settings.text(one), settings.text(other)
    # The usual test for an empty argument, which may hold any command.
    return False if "" in texts and re.search(r"\w \w", one + other) else _equal(*texts)


def _not(test: Callable[..., Truth]) -> Callable[..., Truth]:
    return lambda *given: _negated(test(*given))


# These take so many arguments, and then their two branches in braces.
TESTS: dict[str, tuple[int, Callable[..., Truth]]] = {
    **dict.fromkeys(("ifthenelse", "ifboolexpr", "ifboolexpe"), (1, lambda s, test: _expression(test, s))),
    **{
        "iftoggle": (1, _toggle),
        "nottoggle": (1, _not(_toggle)),
        "ifbool": (1, _switch),
        "notbool": (1, _not(_switch)),
    },
    **dict.fromkeys(("ifdef", "ifcsdef"), (1, _is_defined)),
    **dict.fromkeys(("ifundef", "ifcsundef", "@ifundefined"), (1, _is_undefined)),
    **dict.fromkeys(("ifdefempty", "ifcsempty"), (1, lambda s, name: _equal(_body(name, s), ""))),
    **dict.fromkeys(
        ("ifdefvoid", "ifcsvoid"), (1, lambda s, name: _is_undefined(s, name) or _equal(_body(name, s), ""))
    ),
    **dict.fromkeys(("ifdefstring", "ifcsstring"), (2, lambda s, name, text: _equal(_body(name, s), _written(text)))),
    **dict.fromkeys(("ifdefequal", "ifdefstrequal"), (2, lambda s, one, other: _equal(_body(one, s), _body(other, s)))),
    **dict.fromkeys(("ifblank", "ifstrempty", "IfNoValueTF", "IfBlankTF"), (1, _is_blank)),
    **dict.fromkeys(("notblank", "IfValueTF"), (1, _not(_is_blank))),
    **dict.fromkeys(("IfStrEq", "IfEq"), (2, _expands_alike)),
    "ifstrequal": (2, lambda _, one, other: _equal(_written(one), _written(other))),
    "ifnumcomp": (3, _numbers),
    "ifnumequal": (2, lambda s, one, other: _numbers(s, one, "=", other)),
    "ifnumgreater": (2, lambda s, one, other: _numbers(s, one, ">", other)),
    "ifnumless": (2, lambda s, one, other: _numbers(s, one, "<", other)),
    "ifnumodd": (1, lambda s, value: primitive("ifodd", Stream(value), s)),
    **dict.fromkeys(("@ifpackageloaded", "@ifclassloaded"), (1, lambda s, name: name.strip() in s.packages or None)),
    **dict.fromkeys(("IfSubStr", "IfBeginWith", "IfEndWith", "ifdimgreater", "ifdimless"), (2, lambda *_: None)),
    **dict.fromkeys(("IfBooleanTF", "iflanguage"), (1, lambda *_: None)),
}
_TERMS: dict[str, tuple[int, Callable[..., Truth]]] = {
    **{"boolean": (1, _switch), "bool": (1, _switch), "togl": (1, _toggle), "equal": (2, _expands_alike)},
    **{"isundefined": (1, _not(_is_defined)), "isempty": (1, _is_blank), "isodd": TESTS["ifnumodd"]},
    "lengthtest": (1, lambda s, test: primitive("ifdim", Stream(test), s)),
}
