"""The fields of an idea, and where each component stands in a reply."""

import re

from ...studies.sections.ideas import COMPONENTS, IDEA_FIELDS, RESPONSE
from ..interface import Field, Span
from .parsing import parse

# The format of an imported response that is plain text, with no fields.
TEXT = "text"


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


IDEA_FORM = tuple(Field(name, _label(name), "line" if name == "title" else "sentences") for name in IDEA_FIELDS)


def sources_form(papers: int) -> tuple[Field, ...]:
    return tuple(Field(f"{name}_sources", f"{_label(name)} sources", "numbers", 1, papers) for name in COMPONENTS)


def citing_form(papers: int) -> tuple[Field, ...]:
    """An idea in which each component is followed by its sources."""
    title, *components = IDEA_FORM
    return (title, *(field for pair in zip(components, sources_form(papers), strict=True) for field in pair))


def answer_start(text: str) -> int:
    """Past the reasoning, if the text begins with some. A chat template may have opened its block."""
    reasoning = re.match(r"(?:\s*<think>.*?|(?:(?!<think>).)*?)</think>\s*", text, re.DOTALL)
    return reasoning.end() if reasoning else 0


def field_spans(reply: str, format: str) -> dict[str, list[Span]]:
    if format == TEXT:
        return {RESPONSE: [(answer_start(reply), len(reply))]}
    spans = parse(reply, format, IDEA_FORM).spans
    return {name: spans[name] for name in IDEA_FIELDS}


def component_spans(reply: str, format: str) -> dict[str, list[Span]]:
    return {name: spans for name, spans in field_spans(reply, format).items() if name != "title"}
