"""TeX in names, titles and abstracts, as Unicode."""

import re
import unicodedata
from functools import lru_cache

from pylatexenc import latex2text, latexwalker
from pylatexenc.macrospec import std_macro

MARKUP = r"[\\{}]|\S~\S"
_STYLES = ("texttt", "textsf", "textup", "textnormal", "textsuperscript", "textsubscript", "mbox", "mkbibemph")
_SWITCHES = ("em", "it", "bf", "sc", "rm", "sf", "tt", "sl", "itshape", "bfseries", "relax", "protect", "xspace")
# Zotero writes these for characters that TeX would take as its own.
_CHARACTERS = {
    **{"textless": "<", "textgreater": ">", "textbar": "|", "textunderscore": "_", "textquotedbl": '"'},
    **{"textbraceleft": "{", "textbraceright": "}", "textasciicircum": "^", "textasciitilde": "~"},
    **{"textbackslash": "\\", "textquotesingle": "'", "textdollar": "$", "textasciigrave": "`", "textmu": "µ"},
}
_PARSING = latexwalker.get_default_latex_context_db()
_PARSING.add_context_category(
    "bibliographies",
    macros=[std_macro("href", "{{"), *(std_macro(name, "{") for name in (*_STYLES, "noopsort", "url"))],
    prepend=True,
)
_WRITING = latex2text.get_default_latex_context_db()
_WRITING.add_context_category(
    "bibliographies",
    macros=[
        latex2text.MacroTextSpec("href", "%(2)s"),
        *(latex2text.MacroTextSpec(name, "%(1)s") for name in (*_STYLES, "url")),
        *(latex2text.MacroTextSpec(name, character) for name, character in _CHARACTERS.items()),
        *(latex2text.MacroTextSpec(name, "") for name in (*_SWITCHES, "noopsort", "left", "right")),
    ],
    prepend=True,
)
_CONVERTERS = {mode: latex2text.LatexNodes2Text(_WRITING, math_mode=mode) for mode in ("text", "verbatim")}


@lru_cache(maxsize=100_000)
def unicode_name(name: str) -> str:
    r"""`G{\"o}del` as `Gödel`. A name without TeX stays as it is."""
    if not re.search(MARKUP, name):
        return name
    # Names that have been through JSON twice have their backslashes doubled.
    name = re.sub(r"\\{2,}", r"\\", name)
    # TeX drops the space after a letter such as \l, but here it ends a given name.
    name = re.sub(r"(?<=[\w}])(\\(?:ss|aa|ae|oe|dj|[lio]))(?= [A-Z{\\])", r"\1{}", name)
    return unicode_text(re.sub(r"(\\['`^\"~=]\\i)(?= [A-Z])", r"\1{}", name))


def unicode_text(text: str, *, keep_math: bool = False, drop_unknown: bool = False) -> str:
    """Without braces or commands. A command that is unknown leaves its name, unless `drop_unknown`."""
    if not re.search(r"[\\$]|--|``|''", text):
        return " ".join(re.sub(r"~(?!\d)", " ", re.sub(r"[{}]", "", text)).split())
    # Reference managers leave these unescaped, and TeX would drop what follows a percent sign.
    literal = "%&#$" if len(re.findall(r"(?<!\\)\$", text)) % 2 else "%&#"
    source = re.sub(rf"(?<!\\)([{literal}])", r"\\\1", text)
    source = re.sub(r"(?<!\S)~(?=\d)", "∼", source)
    if not drop_unknown:
        source = re.sub(r"(\$[^$]*\$)|\\([A-Za-z]+)|\\.", lambda match: _known(match, keep_math), source)
    try:
        plain = _CONVERTERS["verbatim" if keep_math else "text"].latex_to_text(source, latex_context=_PARSING)
    except (latexwalker.LatexWalkerError, LookupError, AttributeError, TypeError, ValueError, RecursionError):
        # The converter fails in these ways on a command that lacks its argument.
        plain = text
    plain = re.sub("ı(?=[\u0300-\u036f])", "i", plain)
    return " ".join(unicodedata.normalize("NFC", plain).split())


def _known(match: re.Match[str], keep_math: bool) -> str:
    if match[1] and not keep_math:
        return re.sub(r"()\\([A-Za-z]+)|\\.", lambda inner: _known(inner, keep_math), match[1])
    return match[2] if match[2] and _WRITING.get_macro_spec(match[2]) is None else match[0]
