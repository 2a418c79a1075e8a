"""LaTeX as the text that a reader sees, with its mathematics as written."""

import re

from ...fields.tex import unicode_text
from ..numbered_citations import MATHS
from .macros import Macro, expand
from .units import with_units

_FLOATS = re.compile(
    r"\\begin\s*\{((?:wrap|sideways|SC|teaser|deluxe)?(?:figure|table)\*?|algorithm\*?|tikzpicture|tabular[x*]?)\}"
    r".*?\\end\s*\{\1\}",
    re.S,
)
_SILENT = {
    0: "maketitle noindent centering newpage clearpage xspace linebreak tableofcontents footnotemark unskip",
    1: "label index vspace hspace thanks includegraphics color pagestyle thispagestyle keywords "
    "bibliographystyle bibliography natexlab noopsort BibitemShut fnref tnoteref footnotetext phantom "
    "enlargethispage linespread setstretch needspace Needspace selectlanguage",
    2: "setlength addtolength setcounter addtocounter fontsize defcitealias captionof markboth rule",
    3: "addcontentsline",
}
_BODIES = {
    **{name: ("", count) for count, names in _SILENT.items() for name in names.split()},
    **dict.fromkeys(("ref", "eqref", "autoref", "cref", "Cref", "pageref", "vref", "nameref"), ("?", 1)),
    **dict.fromkeys(("subsection", "subsubsection", "paragraph", "subparagraph"), ("\n\n#1\n\n", 1)),
    **dict.fromkeys(("href", "textcolor", "colorbox", "hyperlink", "bibinfo", "bibfield", "Eprint"), ("{#2}", 2)),
    **dict.fromkeys(("parbox", "scalebox", "rotatebox", "raisebox", "foreignlanguage"), ("{#2}", 2)),
    **dict.fromkeys(("makebox", "framebox", "textmd"), ("{#1}", 1)),
    **dict.fromkeys(("resizebox", "fcolorbox"), ("{#3}", 3)),
    **dict.fromkeys(("IEEEPARstart", "PARstart", "lettrine"), ("#1#2", 2)),
    **{"footnote": (" (#1)", 1), "hyperref": ("#1", 1), "texorpdfstring": ("#1", 2), "enquote": ("“#1”", 1)},
    **{"item": ("\n\n- ", 0), "par": ("\n\n", 0), "ensuremath": ("$#1$", 1), "doi": (" doi:#1", 1)},
    **{"arxiv": (" arXiv:#1", 1), "newblock": (" ", 0), "LaTeX": ("LaTeX", 0), "TeX": ("TeX", 0)},
    **{"bibinitperiod": (".", 0), "bibrangedash": ("–", 0), "citetext": ("(#1)", 1)},
    **{f"bibnamedelim{kind}": (" ", 0) for kind in "abcdi"},
}
LAYOUT = {name: Macro(body, count, lenient=name != "item") for name, (body, count) in _BODIES.items()}
_AMOUNT = r"[-+]?\s*(?:(?:\d+\.?\d*|\.\d+)\s*(?:true)?(?:pt|pc|in|bp|cm|mm|em|ex|sp|fil+)|[\d.]*\\[a-z]+(?:skip|width))"
# TeX's own assignments and spaces take their numbers without braces.
_SPACING = re.compile(
    r"\\(?:looseness|[a-z]*penalty|tolerance|[hv]badness|spacefactor|hangafter)\s*=?\s*[-+]?\s*\d+"
    r"|\\(?:(?:[hv]|par|baseline|left|right|[a-z]+display(?:short)?)skip|kern|(?:par|hang)indent|emergencystretch|[hv]fuzz|[a-z]+sep)\s*=?\s*"
    rf"{_AMOUNT}(?:\s*(?:plus|minus)\s*{_AMOUNT})*"
)
_FORMULA = "\ue002"


def without_floats(source: str) -> str:
    return _FLOATS.sub(" ", source)


def prose(source: str) -> str:
    """Paragraphs, with an empty line between them."""
    formulas: list[str] = []

    def set_aside(formula: re.Match[str]) -> str:
        formulas.append(" ".join(re.sub(r"\\ensuremath", "", formula[0]).split()))
        return _FORMULA

    source = re.sub(r"\\\\\*?(?:\[[^\]]{0,20}\])?(?=[^\\]|\\[A-Za-z]|$)", r"\\\\ ", source.replace(_FORMULA, ""))
    source = expand(source, {name: macro for name, macro in LAYOUT.items() if name != "ensuremath"})
    source = with_units(re.sub(MATHS, set_aside, source))
    source = _SPACING.sub(lambda found: " " if "skip" in found[0] else "{}", source)
    source = re.sub(r"\\begin\s*\{[^{}]*\}(?:\[[^\]\ue000]*\])?|\\end\s*\{[^{}]*\}", "\n\n", source)
    source = re.sub(r"\\\\|\\[ ,;\n]|(?<!\\)~", " ", source)
    paragraphs = (unicode_text(part, drop_unknown=True) for part in re.split(r"\n\s*\n", source))
    remaining = iter(formulas)
    return re.sub(_FORMULA, lambda _: next(remaining, ""), "\n\n".join(filter(None, paragraphs)))


def line(source: str) -> str:
    return " ".join(prose(source).split())
