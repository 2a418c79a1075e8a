"""Attribution on plain strings, with no study and nothing stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..models.hf import LocalModel
from ..models.interface import Failure, Response, Span, TokenScores
from ..models.replies.idea_form import TEXT, answer_start, field_spans
from ..sources.datasets.ideas import Message, check_prompt
from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec, named_weights
from .attribution import Trace, each_alone, without_reasoning
from .ideas import default_prompt, with_sources
from .literature import ShownPaper


@dataclass(frozen=True)
class TextAttribution:
    """`evidence` and `threshold` are in nats, as is `token_jsd`, which is [sources, tokens].

    `spans` are each token's characters in `response`.
    """

    response: str
    spans: tuple[Span, ...]
    token_jsd: NDArray[np.float32]
    evidence: NDArray[np.float64]
    threshold: float

    @property
    def traced(self) -> NDArray[np.bool_]:
        """For each source, whether the response drew on it. All may be false."""
        return self.evidence > self.threshold

    @property
    def tokens(self) -> list[str]:
        return [self.response[start:end] for start, end in self.spans]

    @property
    def jsd(self) -> NDArray[np.float64]:
        """Each source's mean over the tokens, less those of a leading think block."""
        start = answer_start(self.response)
        return self.token_jsd[:, [end > start for _, end in self.spans]].mean(axis=1, dtype=np.float64)

    @property
    def shares(self) -> NDArray[np.float64] | None:
        """None if no source moves the response at all."""
        return self.jsd / self.jsd.sum() if self.jsd.any() else None


def attribute(
    model: Any,
    sources: Sequence[str],
    responses: Sequence[str],
    *,
    question: str | None = None,
    prompt: str | None = None,
    messages: Sequence[Mapping[str, str]] | None = None,
    tokenizer: Any = None,
) -> list[TextAttribution]:
    """Which sources each response drew on, and how far leaving out each source moves each of its tokens.

    `model` is a hub name, a folder, or a loaded transformers model with its `tokenizer`. The user message is the
    numbered sources and then `question`, or else `prompt` or `messages` with the sources in place of `{sources}`.
    A `prompt` that already holds a chat template is taken as it is.
    """
    for name, texts in (("sources", sources), ("responses", responses)):
        if isinstance(texts, str) or not len(texts) or not all(isinstance(t, str) and t.strip() for t in texts):
            raise ValueError(f"{name} must be a list of one or more texts, none of them empty")
    if any(answer_start(response) == len(response) for response in responses):
        raise ValueError("a response holds only a think block, which is not scored")
    if question is not None and (prompt is not None or messages is not None):
        raise ValueError("give either a question, or a prompt or messages with {sources} in them")
    turns = None if messages is None else [Message.model_validate(turn) for turn in messages]
    check_prompt(prompt, turns)
    if hasattr(model, "forward") == (tokenizer is None):
        raise ValueError("give a loaded model with its tokenizer, or a name or folder without one")
    if tokenizer is None:
        scorer = LocalModel(ModelSpec(model=named_weights(str(model))), None)
    else:
        scorer = LocalModel(ModelSpec(model=f"hf/{type(model).__name__}"), None, (model, tokenizer))
    papers = [ShownPaper(position, "", text) for position, text in enumerate(sources, 1)]
    around = [turn.model_dump() for turn in turns] if turns else prompt or default_prompt(question)
    full, *ablated = (with_sources(around, [one for one in papers if one is not gone]) for gone in [None, *papers])
    bare, *alone = (with_sources(around, shown) for shown in each_alone(papers))
    texts = [Response(text) for text in responses]
    divergences = _whole(scorer.attribute(full, ablated, texts))
    likelihoods = _whole(scorer.attribute(bare, alone, [*map(without_reasoning, texts)], measure="likelihood"))
    found = []
    for text, moved, likely in zip(responses, divergences, likelihoods, strict=True):
        trace = Trace.of(likely, text, field_spans(text, TEXT))
        found.append(TextAttribution(text, moved.spans, moved.values, trace.evidence, trace.threshold))
    return found


def _whole(results: Sequence[TokenScores | Failure]) -> list[TokenScores]:
    for result in results:
        if isinstance(result, Failure):
            raise IdeatraceError(result.detail)
    return [result for result in results if isinstance(result, TokenScores)]
