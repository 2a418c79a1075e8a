"""The terms of the packages glossaries, acronym and acro, as they are printed."""

import re
from dataclasses import dataclass

from .syntax import group, options

_DEFINING = re.compile(
    r"\\(newacronym|newabbreviation|(?:long)?newglossaryentry|acro|acrodef|newacro|DeclareAcronym)(?=\s*[\[{])"
)
_USE = re.compile(
    r"\\(?:(?P<resets>glsresetall|acresetall)(?![A-Za-z])|(?P<command>(?i:[cp]?gls[a-z]*|acr(?:short|long|full)(?:pl)?"
    r"|i?ac(?:[slf]?[piu]?|used|reset)))(?P<star>[*+])?(?=\s*[\[{]))|\\\\"
)
_GLOSSARIES = re.compile(
    r"(?:[cp]?gls|acr)(?:entry|xtr|fmt)?(?P<form>short|long|full|first|text|name|desc|symbol|disp|link|add|reset|unset|)"
    r"(?P<plural>pl|plural)?"
)
_ACRONYM = re.compile(r"(?P<article>i)?ac(?P<form>used|reset|[slf]|)(?P<plural>p)?[iu]?")
_FORMS = {"s": "short", "l": "long", "f": "full", "text": "short", "used": "unset"}


@dataclass(frozen=True)
class _Term:
    """`fields` are named as glossaries names them."""

    fields: dict[str, str]

    def printed(self, form: str, plural: bool) -> str:
        fields = self.fields

        def one_of(*names: str) -> str:
            singular = next((fields[name] for name in names if name in fields), "")
            plurals = (fields.get(f"{name}plural".removeprefix("text")) for name in names)
            return next(filter(None, plurals), singular + "s") if plural and singular else singular

        short, long = one_of("short", "text", "name"), one_of("long")
        full = f"{long} ({short})" if long else short
        first = one_of("first") or full
        return {"long": long, "full": full, "first": first}.get(form) or fields.get(form, "") * (not plural) or short


def with_terms(preamble: str, document: str, notes: list[str]) -> tuple[str, str]:
    """Both without their definitions of terms. An acronym is spelled out where the document first uses it."""
    terms: dict[str, _Term] = {}
    preamble, document = (_without_definitions(text, terms) for text in (preamble, document))
    unknown: dict[str, None] = {}
    used: set[str] = set()
    preamble, document = (_printed(text, terms, used, unknown, 0) for text in (preamble, document))
    if unknown:
        notes.append(f"Its files do not define these terms, which stand as their keys: {', '.join([*unknown][:10])}.")
    return preamble, document


def _without_definitions(text: str, terms: dict[str, _Term]) -> str:
    kept, at = [], 0
    while found := _DEFINING.search(text, at):
        given, end = options(text, found.end())
        key, end = group(text, end)
        short, end = options(text, end)
        second, end = group(text, end)
        if key is None or second is None:
            kept.append(text[at : found.end()])
            at = found.end()
            continue
        if found[1] in ("newacronym", "newabbreviation"):
            long, end = group(text, end)
            fields = {"short": second, "long": long or ""} | _fields(",".join(given))
        elif found[1] in ("acro", "acrodef", "newacro"):
            fields = {"short": short[0] if short else key, "long": second}
        else:
            fields = _fields(second)
            if found[1].startswith("long"):
                fields["desc"], end = (described := group(text, end))[0] or "", described[1]
        terms[key.strip()] = _Term(fields)
        kept.append(text[at : found.start()])
        at = end
    return "".join([*kept, text[at:]])


def _fields(listed: str) -> dict[str, str]:
    fields, at = {}, 0
    while found := re.compile(r"([A-Za-z-]+)\s*=\s*").search(listed, at):
        at = found.end()
        while at < len(listed) and listed[at] != ",":
            at = group(listed, at)[1] if listed[at] == "{" else at + 1 + (listed[at] == "\\")
        value = listed[found.end() : at].strip()
        inner, end = group(value, 0)
        name = found[1].replace("-plural-form", "plural").replace("description", "desc")
        fields[name] = inner if inner is not None and end == len(value) else value
    return fields


def _printed(text: str, terms: dict[str, _Term], used: set[str], unknown: dict[str, None], depth: int) -> str:
    kept, start, at = [], 0, 0
    while found := _USE.search(text, at):
        at, command = found.end(), found["command"] or ""
        if found["resets"]:
            used.clear()
        parts = _GLOSSARIES.fullmatch(command.lower()) or _ACRONYM.fullmatch(command.lower())
        key, end = group(text, options(text, at)[1]) if parts else (None, at)
        if not parts or key is None:
            continue
        key, form = key.strip(), _FORMS.get(parts["form"], parts["form"])
        if form in ("disp", "link"):
            shown, end = group(text, end)
        elif form in ("add", "reset", "unset"):
            shown = ""
        elif key not in terms:
            # Other packages have an \ac of their own.
            unknown |= {key: None} if terms or parts.re is _GLOSSARIES else {}
            shown = key
        else:
            shown = terms[key].printed(form or ("short" if key in used else "first"), bool(parts["plural"]))
        if form in ("", "unset", "disp") or (form == "full" and parts.re is _ACRONYM):
            used.add(key)
        elif form == "reset":
            used.discard(key)
        # A term may be defined by another, and so even by itself.
        shown = _printed(shown or "", terms, used, unknown, depth + 1) if depth < 2 else shown or ""
        if parts.groupdict().get("article"):
            shown = f"{'an' if re.match('[aeiouAEIOU]', shown) else 'a'} {shown}"
        kept += [text[start : found.start()], "{" + _cased(shown, command) + "}" if shown else ""]
        start = at = end
    return "".join([*kept, text[start:]])


def _cased(shown: str, command: str) -> str:
    """\\Gls begins with a capital, and \\GLS has nothing else."""
    letters = command.removeprefix("c").removeprefix("p")
    if not letters[0].isupper():
        return shown
    words = re.compile(r"(\\[A-Za-z]+|\$[^$]*\$)|[^\W\d]")
    if letters[1].isupper():
        return words.sub(lambda found: found[1] or found[0].upper(), shown)
    first = next((found for found in words.finditer(shown) if not found[1]), None)
    return shown[: first.start()] + first[0].upper() + shown[first.end() :] if first else shown
