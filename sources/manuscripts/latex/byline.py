"""The authors' names, out of commands that mix them with addresses and marks."""

import re

from .macros import Macro, expand
from .prose import line
from .syntax import commands

_MARKS = "thanks footnote altaffilmark inst textsuperscript orcid orcidlink orcidID email affiliation affil corref"
_MARKS += " IEEEauthorrefmark IEEEauthorblockA IEEEmembership authornote thanksref address institute texttt url"
_SILENT = {name: Macro("", 1, lenient=True) for name in _MARKS.split()}
_PLACE = re.compile(
    r"(?i)@|\d|universi|institut|department|dept\b|school|college|laborator|\blabs?\b|research|cent(?:er|re)\b|academy"
    r"|\binc\b|google|microsoft|deepmind|\bAI\b|faculty|anonymous|affiliation|corresponding|contribution"
)


def authors(source: str) -> tuple[str, ...]:
    names = []
    for _, written, _ in commands(source, "author|authors|icmlauthor|Author"):
        written = re.sub(r"\$[^$]*\$", "", expand(written, _SILENT))
        written = re.sub(r"\\begin\{tabular\}(?:\[\w\])?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}", "", written)
        for block in re.split(r"\\(?:and|And|AND)\b", written):
            listing = True
            for row in filter(str.strip, re.split(r"\\\\(?:\[[^\]]*\])?|\\newline\b", block)):
                row = re.sub(r"\\q?quad\b|\\hspace\*?\{[^{}]*\}|\\?&", ",", row)
                found = [name for part in re.split(r",|;|\band\b", line(row)) if (name := part.strip(" *†‡∗"))]
                # Below the names stand the addresses, and only a list goes on in another row.
                if not listing or any(map(_PLACE.search, found[:1])):
                    break
                names += [name for name in found if " " in name and not _PLACE.search(name)]
                listing = len(found) != 1 or row.strip().endswith(",")
    return tuple(dict.fromkeys(names))
