"""JSON Lines of ideas or responses made elsewhere, each with the sources that it was written from."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from ...studies.errors import IdeatraceError
from ...studies.loading import explain
from ...studies.sections.ideas import IDEA_FIELDS
from ..files.formats import opened
from ..files.json_lines import objects

MOST_RECORDS = 1_000_000
MOST_SOURCES = 100
PLACEHOLDER = "{sources}"
Record = TypeVar("Record", bound=BaseModel)


def _as_text(value: Any) -> Any:
    """A whole number is a fine id. Any other has lost digits on its way here, as 1706.10000 does."""
    return str(value) if type(value) is int else value


Text = Annotated[str | None, AfterValidator(lambda text: text if text and text.strip() else None)]
Name = Annotated[str | None, BeforeValidator(_as_text), AfterValidator(lambda text: (text or "").strip() or None)]


def under_any(*keys: str) -> Any:
    return Field(default=None, validation_alias=AliasChoices(*keys))


def or_text(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


class LenientObject(BaseModel):
    """Its keys may be in any case, with spaces or hyphens."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        plain = {re.sub(r"[\s-]+", "_", key.strip().lower()): item for key, item in value.items() if item is not None}
        if len(plain) < sum(item is not None for item in value.values()):
            raise ValueError("two of its keys differ only in case or spacing")
        return plain


class SourceRecord(LenientObject):
    id: Name = under_any("id", "paper_id", "arxiv_id")
    title: Text = None
    text: Text = under_any("text", "abstract", "content")

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.id is None and self.text is None:
            raise ValueError("needs its `text`, or the `id` of a paper in the corpus")
        return self


class IdeaFields(LenientObject):
    title: str
    motivation: str
    core_idea: str
    approach: str
    validation: str


class Message(LenientObject):
    role: str = Field(pattern=r"^[a-z_]+$")
    content: str


def check_prompt(prompt: str | None, messages: Sequence[Message] | None) -> None:
    """Of a record that has sources."""
    if prompt is not None and messages is not None:
        raise ValueError("give either `prompt` or `messages`")
    if prompt is not None and prompt.count(PLACEHOLDER) != 1:
        raise ValueError(f"prompt: write {PLACEHOLDER} once, where the sources stood")
    if messages is not None and sum(turn.content.count(PLACEHOLDER) for turn in messages) != 1:
        raise ValueError(f"messages: write {PLACEHOLDER} once, where the sources stood")
    if messages and messages[-1].role == "assistant":
        raise ValueError("messages: the last is the assistant's; move its text to `response`")


class IdeaRecord(LenientObject):
    id: Name = None
    generator: Name = under_any("generator", "model")
    topic: Name = under_any("topic", "question", "query")
    strategy: Name = None
    set: Name = None
    prompt: str | None = None
    messages: Annotated[tuple[Message, ...], Field(min_length=1)] | None = None
    sources: tuple[Annotated[SourceRecord, or_text("text")], ...] = Field(
        validation_alias=AliasChoices("sources", "papers", "contexts"), max_length=MOST_SOURCES
    )
    response: str | None = under_any("response", "answer")
    idea: IdeaFields | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.sources:
            check_prompt(self.prompt, self.messages)
        if (self.response is None) == (self.idea is None):
            raise ValueError(f"give either `response`, a text, or `idea`, an object with {', '.join(IDEA_FIELDS)}")
        if self.strategy and not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", self.strategy):
            raise ValueError("strategy: use up to 40 letters (a-z, A-Z), digits, '_' and '-'")
        if self.strategy and (self.strategy == "none") == bool(self.sources):
            raise ValueError("strategy: must be none exactly when `sources` is empty")
        return self


def read_ideas(path: Path) -> Iterator[tuple[int, IdeaRecord]]:
    return read_records(path, IdeaRecord, "record", MOST_RECORDS, "with `sources` and `response`")


def read_records(path: Path, shape: type[Record], noun: str, most: int, needs: str) -> Iterator[tuple[int, Record]]:
    """Each record with its line. `needs` tells the author of an empty file what a line holds."""
    with opened(path) as text:
        if not (count := sum(not line.isspace() for line in text)):
            raise IdeatraceError(f"{path}: holds no {noun}; write one JSON object a line, {needs}")
        if count > most:
            raise IdeatraceError(f"{path}: holds more than {most:,} {noun}s, the limit; split it")
        text.seek(0)
        for line, record in objects(path, text):
            try:
                yield line, shape.model_validate(record)
            except ValidationError as error:
                raise IdeatraceError(f"{path}, line {line}: {explain(error.errors()[0])}") from None
