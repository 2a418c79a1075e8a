"""The fields of an idea, and where each component stands in a reply."""

import re

from ...studies.sections.ideas import COMPONENTS, IDEA_FIELDS, RESPONSE, Form
from ..interface import Field, Span
from .parsing import parse

# The format of an imported response that is plain text, with no fields.
TEXT = "text"
# The most characters of notes that a reply begins with.
_QUOTED = 500
# How an idea may name a paper of its prompt.
_PAPER_NUMBERS = re.compile(r"(?:[Pp]apers? )?\[\d[\d, ]*\]|\b[Pp]apers? \d{1,2}\b")


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


IDEA_FORM = tuple(Field(name, _label(name), "line" if name == "title" else "sentences") for name in IDEA_FIELDS)


# A small model follows the first words of a sentence where it would not follow an instruction. "Would" keeps it from
# reporting results that it has made up, and "does not" from naming a success as the refutation.
TESTABLE_FORM = (
    Field("motivation", "Gap", "sentences", openings=("These papers", "For example, their methods would fail when")),
    Field(
        "core_idea",
        "Mechanism",
        "sentences",
        openings=("Instead of", "Concretely, we first", "This should help because"),
    ),
    Field(
        "approach",
        "First experiment",
        "sentences",
        openings=("We would test it on the", "The baseline would be", "The metric would be"),
    ),
    Field("validation", "Refuted if", "sentences", openings=("The method does not",)),
    # Last, so that it names an idea that has been thought of.
    Field("title", "Title", "line"),
)
FORMS: dict[Form, tuple[Field, ...]] = {"standard": IDEA_FORM, "testable": TESTABLE_FORM}


def notes_field(notes: str) -> Field:
    """It goes first. A small model keeps to notes far better once its own reply holds them, if they are short."""
    # Without what a reply may not hold, such as Markdown or a label.
    plain = " ".join(re.sub(r"[*`|_#:]", " ", "".join(one if one.isprintable() else " " for one in notes)).split())
    opening = f"The researcher wrote ({plain}) So my idea must"
    openings = (opening,) if len(plain) <= _QUOTED else ("The researcher's notes say that", "So my idea must")
    return Field("notes", "Notes", "sentences", openings=openings)


def part_names(form: Form) -> dict[str, str]:
    """What a reader calls each component."""
    return {field.name: field.label for field in FORMS[form] if field.name in COMPONENTS}


def sources_form(papers: int, form: Form = "standard") -> tuple[Field, ...]:
    named = part_names(form).items()
    return tuple(Field(f"{name}_sources", f"{label} sources", "numbers", 1, papers) for name, label in named)


def citing_form(papers: int, form: Form = "standard") -> tuple[Field, ...]:
    """An idea in which each component is followed by its sources."""
    sources = {name: (field,) for name, field in zip(COMPONENTS, sources_form(papers, form), strict=True)}
    return tuple(one for field in FORMS[form] for one in (field, *sources.get(field.name, ())))


def paper_numbers(text: str) -> set[int]:
    return set(map(int, re.findall(r"\d{1,3}", " ".join(_PAPER_NUMBERS.findall(text)))))


def without_paper_numbers(text: str) -> str:
    """For another prompt, in which those numbers would mean other papers."""
    return _PAPER_NUMBERS.sub("earlier work", text)


def answer_start(text: str) -> int:
    """Past the reasoning, if the text begins with some. A chat template may have opened its block."""
    reasoning = re.match(r"(?:\s*<think>.*?|(?:(?!<think>).)*?)</think>\s*", text, re.DOTALL)
    return reasoning.end() if reasoning else 0


def field_spans(reply: str, format: str) -> dict[str, list[Span]]:
    if format == TEXT:
        return {RESPONSE: [(answer_start(reply), len(reply))]}
    # In JSON the forms have the same keys.
    testable = format == "fields" and f"\n{TESTABLE_FORM[1].label}:" in reply
    spans = parse(reply, format, TESTABLE_FORM if testable else IDEA_FORM).spans
    return {name: spans[name] for name in IDEA_FIELDS}


def component_spans(reply: str, format: str) -> dict[str, list[Span]]:
    return {name: spans for name, spans in field_spans(reply, format).items() if name != "title"}
