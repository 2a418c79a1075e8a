"""The fields of an idea, and where each component stands in a reply."""

import re
from dataclasses import replace

from ...studies.sections.ideas import COMPONENTS, IDEA_FIELDS, RESPONSE, Form
from ..interface import Field, Span
from .parsing import parse

# The format of an imported response that is plain text, with no fields.
TEXT = "text"


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


IDEA_FORM = tuple(Field(name, _label(name), "line" if name == "title" else "sentences") for name in IDEA_FIELDS)


TESTABLE_FORM = tuple(
    replace(field, label=label)
    for field, label in zip(IDEA_FORM, ("Title", "Gap", "Mechanism", "First experiment", "Refuted if"), strict=True)
)
FORMS: dict[Form, tuple[Field, ...]] = {"standard": IDEA_FORM, "testable": TESTABLE_FORM}


def part_names(form: Form) -> dict[str, str]:
    """What a reader calls each component."""
    return {field.name: field.label for field in FORMS[form] if field.name in COMPONENTS}


def sources_form(papers: int, form: Form = "standard") -> tuple[Field, ...]:
    named = part_names(form).items()
    return tuple(Field(f"{name}_sources", f"{label} sources", "numbers", 1, papers) for name, label in named)


def citing_form(papers: int, form: Form = "standard") -> tuple[Field, ...]:
    """An idea in which each component is followed by its sources."""
    title, *components = FORMS[form]
    return (title, *(field for pair in zip(components, sources_form(papers, form), strict=True) for field in pair))


def answer_start(text: str) -> int:
    """Past the reasoning, if the text begins with some. A chat template may have opened its block."""
    reasoning = re.match(r"(?:\s*<think>.*?|(?:(?!<think>).)*?)</think>\s*", text, re.DOTALL)
    return reasoning.end() if reasoning else 0


def field_spans(reply: str, format: str) -> dict[str, list[Span]]:
    if format == TEXT:
        return {RESPONSE: [(answer_start(reply), len(reply))]}
    # Field by field, only a label can begin a line. In JSON the forms have the same keys.
    testable = format == "fields" and f"\n{TESTABLE_FORM[1].label}:" in reply
    spans = parse(reply, format, TESTABLE_FORM if testable else IDEA_FORM).spans
    return {name: spans[name] for name in IDEA_FIELDS}


def component_spans(reply: str, format: str) -> dict[str, list[Span]]:
    return {name: spans for name, spans in field_spans(reply, format).items() if name != "title"}
