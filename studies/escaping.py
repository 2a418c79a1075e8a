"""Users' and models' text for Markdown and LaTeX, in which it must stay text."""

import re

_MARKDOWN = re.compile(r"[\\`*_\[\]<>&#|~$!^{]|(?<=www)\.|:(?=//)|@")
# After the `\\` that ends a table's row, a bracket or a star would be read as its argument.
_LATEX = str.maketrans(
    {sign: rf"\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def as_markdown(text: str) -> str:
    """On one line."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def as_latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX))
