"""Scores of a paper as an idea's source. Each gives [ideas, papers] for a topic's set, by the papers' numbers."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from known_ideas import KnownTopic, embedded
from sklearn.linear_model import Lasso
from sklearn.preprocessing import StandardScaler

from ideatrace.models.hf import LocalModel
from ideatrace.models.interface import Measure, Response, TokenScores
from ideatrace.models.local.embedder import LocalEmbedder
from ideatrace.models.replies.idea_form import field_spans
from ideatrace.stages.attribution import Trace, each_alone
from ideatrace.stages.attribution.scoring import components_of
from ideatrace.stages.ideas import IdeaPrompt
from ideatrace.stages.literature import ShownPaper
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.studies.schema import Study
from ideatrace.warehouse.ledger import digest


@dataclass
class Scorers:
    """A prompt that two methods share is scored once. `reused` adds up the seconds that this has saved."""

    spec: ModelSpec
    model: LocalModel
    embedder: LocalEmbedder | None
    reused: float = 0.0
    known: dict[str, tuple[list[TokenScores], int, float]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.spec.model} {self.spec.dtype}"

    def prompts(self, topic: KnownTopic, lists: Sequence[Sequence[ShownPaper]]) -> list[str]:
        return [IdeaPrompt(Study(name="benchmark"), self.spec).showing(topic.name, papers) for papers in lists]

    def score(self, topic: KnownTopic, prompts: Sequence[str], measure: Measure) -> list[TokenScores]:
        responses = [Response(idea.text) for idea in topic.ideas]
        return self.model.attribute(prompts[0], prompts[1:], responses, measure=measure)

    def likelihoods(self, topic: KnownTopic, lists: Sequence[Sequence[ShownPaper]]) -> list[TokenScores]:
        prompts = self.prompts(topic, lists)
        self.reused += sum(self.known[prompt][2] for prompt in set(prompts) & set(self.known))
        # In this order, each prompt shares the most with the one before.
        if new := sorted(set(prompts) - set(self.known)):
            start = time.process_time()
            found = self.score(topic, new, "likelihood")
            self.known |= {one: (found, row, (time.process_time() - start) / len(new)) for row, one in enumerate(new)}
        rows = [self.known[prompt] for prompt in prompts]
        return [
            TokenScores(**vars(scores) | {"values": np.stack([found[at].values[row] for found, row, _ in rows])})
            for at, scores in enumerate(rows[0][0])
        ]


def _shown(topic: KnownTopic, size: int) -> list[ShownPaper]:
    return [ShownPaper(at, *topic.papers[number]) for at, number in enumerate(topic.order(size), 1)]


def _by_number(topic: KnownTopic, by_position: Sequence[np.ndarray]) -> np.ndarray:
    return np.array(by_position)[:, np.argsort(topic.order(len(by_position[0])))]


def _counted(topic: KnownTopic, found: Sequence[TokenScores]) -> list[np.ndarray]:
    """Without the labels' tokens, as in tracing."""
    return [
        scores.values[:, [bool(owner) for owner in components_of(scores.spans, field_spans(idea.text, "fields"))]]
        for idea, scores in zip(topic.ideas, found, strict=True)
    ]


def tracing(scorers: Scorers, topic: KnownTopic, size: int) -> np.ndarray:
    found = zip(topic.ideas, scorers.likelihoods(topic, each_alone(_shown(topic, size))), strict=True)
    traces = [Trace.of(scores, idea.text, field_spans(idea.text, "fields")) for idea, scores in found]
    return _by_number(topic, [trace.evidence / trace.threshold for trace in traces])


def alone(scorers: Scorers, topic: KnownTopic, size: int) -> np.ndarray:
    found = _counted(topic, scorers.likelihoods(topic, each_alone(_shown(topic, size))[1:]))
    return _by_number(topic, [values.sum(axis=1) for values in found])


def divergence(scorers: Scorers, topic: KnownTopic, size: int) -> np.ndarray:
    papers = _shown(topic, size)
    prompts = scorers.prompts(topic, [[one for one in papers if one is not gone] for gone in [None, *papers]])
    found = _counted(topic, scorers.score(topic, prompts, "divergence"))
    return _by_number(topic, [values.mean(axis=1) for values in found])


def context_cite(scorers: Scorers, topic: KnownTopic, size: int, masks: int) -> np.ndarray:
    """A lasso from random halves of the set to the log-probability of the idea, per token."""
    papers = _shown(topic, size)
    kept = np.random.default_rng(int(digest(topic.name, "masks"), 16)).random((masks, size)) < 0.5
    found = _counted(topic, scorers.likelihoods(topic, [[papers[at] for at in np.flatnonzero(row)] for row in kept]))
    scaler = StandardScaler().fit(kept)
    fitted = (Lasso(alpha=0.01).fit(scaler.transform(kept), values.mean(axis=1)) for values in found)
    weights = [lasso.coef_ / scaler.scale_ * values.shape[1] for lasso, values in zip(fitted, found, strict=True)]
    return _by_number(topic, weights)


def _texts(topic: KnownTopic, size: int) -> tuple[list[str], list[str]]:
    ideas = [re.sub(r"(?m)^[\w ]+: ", "", idea.text) for idea in topic.ideas]
    return ideas, ["\n".join(paper) for paper in topic.papers[:size]]


def similarity(scorers: Scorers, topic: KnownTopic, size: int) -> np.ndarray:
    ideas, papers = _texts(topic, size)
    return embedded(scorers.embedder, ideas) @ embedded(scorers.embedder, papers).T


def bm25(_: Scorers, topic: KnownTopic, size: int, k1: float = 1.2, b: float = 0.75) -> np.ndarray:
    """The idea is the query and the set the collection. A score is per word of the idea."""
    ideas, papers = ([Counter(re.findall(r"\w+", text.lower())) for text in texts] for texts in _texts(topic, size))
    words = sorted(set().union(*papers))
    counts = np.array([[paper[word] for word in words] for paper in papers])
    holding, lengths = (counts > 0).sum(axis=0), counts.sum(axis=1, keepdims=True)
    rarity = np.log(1 + (size - holding + 0.5) / (holding + 0.5))
    weights = rarity * counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths / lengths.mean()))
    return np.array([[idea[word] / idea.total() for word in words] for idea in ideas]) @ weights.T


PEERS = {
    "Divergence": divergence,
    "Embedding similarity": similarity,
    "BM25": bm25,
    "ContextCite, 32 masks": partial(context_cite, masks=32),
    "ContextCite, 64 masks": partial(context_cite, masks=64),
}
# The second is what tracing is made from, and shows what the rest of it adds.
METHODS = {"Tracing": tracing, "Log-probability with the paper alone": alone} | PEERS
