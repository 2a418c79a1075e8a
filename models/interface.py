"""What passes between the stages and a provider. Importing this loads no provider."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray


def without_unset(settings: dict[str, Any]) -> dict[str, Any]:
    """Keys leave unset settings out, so that a release which adds one still finds the old results."""
    return {name: value for name, value in settings.items() if value is not None}


Span = tuple[int, int]
Vectors = NDArray[np.float32]
# The variables with which a server, or we for a model that thinks, filled the chat template. None: thinking off.
ChatVariables = Mapping[str, Any] | None
# Begins the detail of a call that was given up because of others.
NOT_SENT = "not sent"
_REFERENCE = {
    "number": {"type": "integer"},
    "title": {"type": "string"},
    "authors": {"type": "array", "items": {"type": "string"}},
    "author_count": {"type": ["integer", "null"]},
    "year": {"type": ["integer", "null"]},
    "venue": {"type": "string"},
}


@dataclass(frozen=True)
class Field:
    """One part of a reply.

    `line` is one line of text, `sentences` is prose, `list` is up to `high` short items,
    `score` is a whole number from `low` to `high`, and `numbers` is any number of such, or none.
    Only field by field, `title` is a line that a question mark does not end, and `whole` is a written number
    from `low` to `high`. Only in JSON, `references` is a list of numbered works, and is a reply's one field.
    Field by field, prose with `openings` has one sentence for each, and we write those first words.
    """

    name: str
    label: str
    kind: Literal["line", "sentences", "list", "score", "numbers", "title", "whole", "references"]
    low: int = 0
    high: int = 0
    openings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sampling:
    """None leaves a setting to the provider. `sentences` and `field_tokens` bound each field of a `fields` reply.

    With `cut_fields`, prose that has no whole sentence by then ends after its last content word, instead of failing.
    With `unnarrowed`, a server is told not to apply a top_k, a min_p or the like of its own.
    With `retry_temperature`, `temperature` is ours and not the user's: a server may refuse it, and this takes its
    place after an unusable reply, which temperature 0 would only give again.
    """

    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    sentences: int | None = None
    field_tokens: int | None = None
    cut_fields: bool | None = None
    unnarrowed: bool | None = None
    retry_temperature: float | None = None


@dataclass(frozen=True)
class Request:
    """One call. `prompt` is the user message; `draw` tells apart calls that are otherwise the same.

    Without `fields`, the reply is free text.
    `kind` tells a plan which of a table's calls to one model are alike. It is neither sent nor part of the key.
    `about` is the id of the idea that it asks about, for `ideatrace calls`. The same holds for it.
    """

    prompt: str
    fields: tuple[Field, ...]
    sampling: Sampling
    draw: tuple[str | int, ...] = ()
    kind: str = ""
    about: str = ""


@dataclass(frozen=True)
class Reply:
    """What a model said, unparsed.

    `format` is the form of `text`:
    - `json`: free text that should hold a JSON object, unless no fields were asked for.
    - `text`: free text from a model that otherwise writes field by field.
    - `fields`: one line per field, `Label: value`, with list items parted by commas. `token_ids` decode to it.
    - `probabilities`: a JSON object of score field name to {score: probability}, not renormalised.

    The token counts are 0 where a server gave none, and `output_tokens` includes the reasoning.
    `reasoning` keeps its markup where we saw that, and a local model's `reasoning_ids` decode to it.
    `reasoning_tokens` is a server's own count of it. `model` and `provider` are who a server says answered, and
    `not_set` names the sampling settings that it would not take.
    """

    text: str
    format: Literal["json", "text", "fields", "probabilities"]
    finish: Literal["stop", "length", "refusal"]
    input_tokens: int
    output_tokens: int
    token_ids: tuple[int, ...] | None = None
    reasoning: str | None = None
    schema_refused: bool | None = None
    reasoning_ids: tuple[int, ...] | None = None
    reasoning_tokens: int | None = None
    model: str | None = None
    provider: str | None = None
    not_set: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Failure:
    """A call that gave no reply. It is not kept, so the next run tries again."""

    status: Literal["unavailable", "rejected", "prompt_too_long", "prompt_mismatch", "no_memory", "over_budget"]
    detail: str


class Templated(NamedTuple):
    """A prompt that already holds a chat template. Its `sources` are plain text, whatever they spell."""

    before: str
    sources: str
    after: str


# A user message, a conversation of `role` and `content`, or a prompt to take as it is.
ScoredPrompt = str | list[dict[str, str]] | Templated
# How far the other prompts move the predictions under the first; or each prompt's log-probability of each token.
Measure = Literal["divergence", "likelihood"]


@dataclass(frozen=True)
class Response:
    """A reply to attribute. `token_ids` are the scorer's own, where known; `reasoning` came before the text."""

    text: str
    token_ids: tuple[int, ...] | None = None
    reasoning: str | None = None
    reasoning_ids: tuple[int, ...] | None = None


@dataclass(frozen=True)
class TokenScores:
    """`spans` are character offsets into the response. `values` are [prompts, tokens], in nats; a divergence has
    no row for the first prompt.

    `input_tokens` counts the first prompt and the response. `slowed` is why the slower exact path was taken.
    """

    token_ids: tuple[int, ...]
    spans: tuple[Span, ...]
    values: NDArray[np.float32]
    dtype: str
    input_tokens: int
    slowed: str | None = None

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens - len(self.token_ids)


# Is given a request's key and its reply so far, whenever that grows or is cut back.
Growing = Callable[[str, str], None]


class Writer(Protocol):
    def answer(self, requests: Mapping[str, Request], keep: Callable[[str, Reply | Failure], None]) -> None:
        """Call `keep(key, result)` once per request, as soon as it ends. A key is hexadecimal and seeds its call."""
        ...


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], keep: Callable[[Sequence[int], Vectors, int], None]) -> None:
        """Call `keep(indices, unit vectors, tokens read)` for each batch, as soon as it ends."""
        ...


class Reranker(Protocol):
    def rerank(self, pairs: Sequence[tuple[str, str]], keep: Callable[[int, float, int], None]) -> None:
        """Call `keep(index, logit, tokens read)` for each pair of a topic and a text, as soon as it is scored."""
        ...


# The arguments of `Scorer.attribute`.
ScoringCall = tuple[ScoredPrompt, Sequence[ScoredPrompt], Sequence[Response], ChatVariables, Measure]


class Scorer(Protocol):
    def attribute(
        self,
        prompt: ScoredPrompt,
        others: Sequence[ScoredPrompt],
        responses: Sequence[Response],
        variables: ChatVariables = None,
        measure: Measure = "divergence",
    ) -> list[TokenScores | Failure]:
        """Scores the responses of one group."""
        ...


def json_schema(fields: Sequence[Field]) -> dict[str, Any]:
    return _object({field.name: _value(field) for field in fields})


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _value(field: Field) -> dict[str, Any]:
    if field.kind == "references":
        return {"type": "array", "items": _object(_REFERENCE)}
    number = {"type": "integer", "enum": list(range(field.low, field.high + 1))}
    item = number if field.kind in ("score", "numbers") else {"type": "string"}
    return {"type": "array", "items": item} if field.kind in ("list", "numbers") else item
