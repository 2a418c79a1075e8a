"""Attribution on plain strings, with no study and nothing stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..models.hf import LocalModel
from ..models.interface import Failure, Response, Span
from ..models.replies.idea_form import answer_start
from ..sources.datasets.ideas import PLACEHOLDER
from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec, named_weights
from .ideas import default_prompt, with_sources
from .literature import ShownPaper


@dataclass(frozen=True)
class TextAttribution:
    """`spans` are each token's characters in `response`. `token_jsd` is [sources, tokens], in nats."""

    response: str
    spans: tuple[Span, ...]
    token_jsd: NDArray[np.float32]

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
    tokenizer: Any = None,
) -> list[TextAttribution]:
    """How far leaving out each source moves each token of each response.

    `model` is a hub name, a folder, or a loaded transformers model with its `tokenizer`. The user message is the
    numbered sources and then `question`, or else `prompt` with the sources in place of its `{sources}`.
    """
    for name, texts in (("sources", sources), ("responses", responses)):
        if isinstance(texts, str) or not len(texts) or not all(isinstance(t, str) and t.strip() for t in texts):
            raise ValueError(f"{name} must be a list of one or more texts, none of them empty")
    if any(answer_start(response) == len(response) for response in responses):
        raise ValueError("a response holds only a think block, which is not scored")
    if prompt is not None and (question is not None or prompt.count(PLACEHOLDER) != 1):
        raise ValueError(f"give either a question, or a prompt that holds {PLACEHOLDER} once")
    if hasattr(model, "forward") == (tokenizer is None):
        raise ValueError("give a loaded model with its tokenizer, or a name or folder without one")
    if tokenizer is None:
        scorer = LocalModel(ModelSpec(model=named_weights(str(model))), None)
    else:
        scorer = LocalModel(ModelSpec(model=f"hf/{type(model).__name__}"), None, (model, tokenizer))
    papers = [ShownPaper(position, "", text) for position, text in enumerate(sources, 1)]
    full, *ablated = (
        with_sources(prompt or default_prompt(question), [paper for paper in papers if paper is not gone])
        for gone in [None, *papers]
    )
    found = []
    for text, scores in zip(responses, scorer.attribute(full, ablated, [Response(r) for r in responses]), strict=True):
        if isinstance(scores, Failure):
            raise IdeatraceError(scores.detail)
        found.append(TextAttribution(text, scores.spans, scores.jsd))
    return found
