"""The commands that strike text out, mark a change or hold a note, and what the final text keeps of each."""

import re

from .macros import Macro
from .settings import Settings


def _keeping(body: str, arguments: int, names: str) -> dict[str, Macro]:
    return dict.fromkeys(names.split(), Macro(body, arguments, lenient=True))


_COMMON = {
    **_keeping("", 1, "sout xout st textst deleted chdeleted cancel bcancel xcancel"),
    **_keeping("", 1, "todo marginpar marginnote pdfcomment pdfmargincomment fxnote fxwarning fxerror fxfatal"),
    **_keeping("", 1, "phantom hphantom vphantom chcomment"),
    **_keeping("{#1}", 1, "added chadded"),
    **_keeping("{#1}", 2, "replaced chreplaced pdftooltip"),
}
# Other packages and classes mean other things by these names.
_OF_PACKAGE = {
    "changes": _keeping("", 1, "comment") | _keeping("{#1}", 1, "highlight"),
    "trackchanges": {
        **_keeping("", 1, "remove note"),
        **_keeping("{#1}", 1, "add"),
        **_keeping("{#2}", 2, "change"),
        **_keeping("{#1}", 2, "annote"),
    },
    "easyReview": _keeping("", 1, "remove")
    | _keeping("{#2}", 2, "replace substitute")
    | _keeping("{#1}", 2, "comment"),
    r"aastex\d*|agujournal\d*": _keeping("{#2}", 2, "replaced") | _keeping("", 1, "explain"),
}
# latexdiff defines these in the paper, to print both versions.
_OF_LATEXDIFF = _keeping("", 1, "DIFdel DIFdelFL") | _keeping("{#1}", 1, "DIFadd DIFaddFL")
NAMES = frozenset([*_COMMON, *_OF_LATEXDIFF, *(name for own in _OF_PACKAGE.values() for name in own)])
# ulem's way to make a command that strikes out in colour: a line above the base line.
_STRIKING = re.compile(r"\\markoverwith.*\\rule\[\s*0?\.[3-9].*\\ULon|\\ULdepth\s*=?\s*-.*\\ULset", re.S)


def revision(name: str, settings: Settings) -> Macro | None:
    """None for any other command, and for one that the paper defines itself."""
    if name in _OF_LATEXDIFF:
        return _OF_LATEXDIFF[name]
    macro = settings.macros.get(name)
    if macro and not macro.arguments and _STRIKING.search(macro.body):
        return _COMMON["sout"]
    # A definition with a package's inner commands cannot be followed.
    if macro and "@" not in macro.body:
        return None
    # In a formula, a cancelled term is part of the argument.
    if name not in NAMES or (settings.in_maths and name.endswith("cancel")):
        return None
    for package, own in _OF_PACKAGE.items():
        if name in own and any(re.fullmatch(package, loaded) for loaded in settings.packages):
            return own[name]
    return _COMMON.get(name)
