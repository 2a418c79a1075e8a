"""What a strategy declares, what it is given, and the sampling that several share."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from itertools import count, islice
from math import comb, inf
from random import Random
from typing import Any, Literal, Self, TypeVar

import numpy as np
import polars as pl
from numpy.random import Generator

from ...studies.errors import TooFewSetsError
from ...studies.sections.literature import Retrieval
from .network import EntityIndex, Network, Ranking

T = TypeVar("T")
# Each paper's number and the reason for it, in the order of the prompt.
Choice = dict[int, str]
# Citations within the corpus can stand in for `citation_counts`. `ideas` are one generator's, from its earlier sets.
Need = Literal["citations", "citation_counts", "entities", "ideas", "attribution"]
# Papers by id, in the order of the prompt, and perhaps with the reason for each.
Chosen = Sequence[str] | Mapping[str, str]
FILLER = "filler"
WITHIN_POOL = ("pool", "candidates", "most_cited", "anchors", "subtopics")


@dataclass(frozen=True)
class Sizes:
    """How many candidates the strategies draw from."""

    pool: int
    candidates: int
    most_cited: int
    clusters: int
    anchors: int
    entity_matches: int
    subtopics: int

    def within(self, pool: int) -> Self:
        """For a topic whose pool has no more than so many papers."""
        return replace(self, **{name: min(getattr(self, name), pool) for name in WITHIN_POOL})


def sizes_for(retrieval: Retrieval, corpus_size: int) -> Sizes:
    """A given count as it is; otherwise the paper's, or a fifth of the corpus where that is less.

    `corpus_size` counts the papers with an abstract before any limit to the pools, so topics do not move it.
    """
    two_sets = 2 * retrieval.papers
    floor = max(two_sets, _fewest(retrieval.papers, retrieval.sets))

    def shrunk(default: int, at_least: int = floor) -> int:
        return max(at_least, min(default, corpus_size // 5))

    candidates = retrieval.candidates or shrunk(100)
    anchors = retrieval.anchors or shrunk(50, max(min(two_sets, 50), _fewest(2, retrieval.sets)))
    pool = min(corpus_size, retrieval.pool or max(shrunk(2000), candidates, anchors))
    most_cited = candidates
    if retrieval.candidates is None and retrieval.pool is None:
        # A shrunken pool can be as short as the candidate list, and then citations would select nothing.
        most_cited = min(candidates, max(floor, pool // 2))
    return Sizes(
        pool=pool,
        candidates=min(candidates, pool),
        most_cited=min(most_cited, pool),
        clusters=min(retrieval.clusters or shrunk(100), corpus_size),
        anchors=min(anchors, pool),
        entity_matches=retrieval.entity_matches or shrunk(500),
        # Unlike the others, it does not grow with `sets`, as that would change the earlier sets.
        subtopics=min(retrieval.candidates or shrunk(100, two_sets), pool),
    )


def _fewest(chosen: int, ways: int) -> int:
    """The fewest candidates from which `chosen` can be taken in at least `ways` ways."""
    return next(size for size in count(chosen) if comb(size, chosen) >= ways)


@dataclass(frozen=True)
class Topic:
    """The whole corpus, ranked for a topic. It has entities only if some strategy of the study needs them.

    `scores` are the reranker's, by the paper's id, for the papers that it passed.
    """

    name: str
    network: Network
    ranking: Ranking
    settings: Retrieval
    sizes: Sizes
    entity_index: EntityIndex | None = None
    entities: Sequence[str] = ()
    scores: Mapping[str, float] = field(default_factory=dict)
    _worked_out: dict[object, Any] = field(default_factory=dict, init=False)

    @cached_property
    def pool(self) -> pl.DataFrame:
        """The most similar first."""
        best = self.ranking.order[: self.sizes.pool]
        return self.network.papers[best].with_columns(similarity=self.ranking.similarity[best])

    def once(self, work: Callable[["Topic"], T]) -> T:
        """For what all of the topic's sets have in common."""
        if work not in self._worked_out:
            self._worked_out[work] = work(self)
        return self._worked_out[work]


ARGUMENTS = ("topic", "pool", "size", "rng")
# What a strategy's function is given too, if it names it.
BY_NAME: dict[str, Callable[[Topic], object]] = {
    "citations": lambda topic: topic.network.citations.clone(),
    "embeddings": lambda topic: topic.network.vectors[topic.ranking.order[: topic.sizes.pool]],
    "corpus": lambda topic: topic,
}


@dataclass(frozen=True)
class Supply:
    """What sets are drawn from: the field of `Sizes` that counts it, and the fields of `retrieval` that raise it.

    The first of those sets the count. `most_sets` gives how many sets of a size can come from so many.
    """

    size: str
    settings: tuple[str, ...]
    most_sets: Callable[[int, int], float] = comb


@dataclass(frozen=True)
class Drawn:
    """One strategy's rows of `literature_sets`, and what they were drawn from."""

    sets: pl.DataFrame
    papers: pl.DataFrame
    citations: pl.DataFrame
    pools: pl.DataFrame
    sizes: Sizes


@dataclass(frozen=True)
class Strategy:
    """`description` completes "Under NAME, ..." in the report. `choose` takes `ARGUMENTS` and gives one set.

    Where each set depends on those before it, `sequence` yields them in its place. One that needs `ideas` has neither,
    as its sets come in rounds. Unless `repeats`, a repeated set is passed over.
    `settings` are the fields of `retrieval` that it reads beside those that all share, such as `sets` and `papers`.
    `notes` says where its sets fell short of its definition.
    """

    name: str
    description: str
    choose: Callable[..., Chosen] | None = None
    _: KW_ONLY
    sequence: Callable[[Topic, int], Iterable[Choice]] | None = None
    settings: tuple[str, ...] = ()
    needs: tuple[Need, ...] = ()
    least_set_size: int = 1
    least_corpus: Callable[[Retrieval], int] = lambda retrieval: 1
    supply: Supply | None = None
    repeats: bool = False
    notes: Callable[[Drawn], Iterable[str]] = lambda drawn: ()

    def sets(self, topic: Topic, seed: int) -> list[dict[str, str]]:
        """Each set's papers by id, with the reason for each."""
        wanted, size = topic.settings.sets, topic.settings.papers
        if self.sequence:
            draws = map(topic.network.by_id, self.sequence(topic, size))
        else:
            draws = self._one_at_a_time(topic, size, generator_for(seed, topic.name, self.name))
        found = list(islice(draws, wanted)) if self.repeats else first_distinct(draws, wanted)
        if len(found) < wanted:
            remedy = f"raise retrieval.{' or retrieval.'.join(self.supply.settings)}" if self.supply else "add papers"
            remedy += "; a reranker's pool grows with retrieval.reranked and score_margin" * bool(topic.scores)
            raise TooFewSetsError(
                f"retrieval: {self.name} found only {len(found)} of {wanted} distinct sets of {size} "
                f'papers for "{topic.name}"; lower retrieval.sets or retrieval.papers, or {remedy}'
            )
        return found

    def _one_at_a_time(self, topic: Topic, size: int, rng: Generator) -> Iterator[dict[str, str]]:
        assert self.choose
        named = BY_NAME.keys() & inspect.signature(self.choose).parameters.keys()
        while True:
            chosen = self.choose(topic.name, topic.pool.clone(), size, rng, **{n: BY_NAME[n](topic) for n in named})
            if len(chosen) < size:
                return
            yield dict(chosen) if isinstance(chosen, Mapping) else dict.fromkeys(chosen, self.name)


NONE = Strategy("none", "the prompt showed no papers")


def unlimited(available: int, size: int) -> float:
    """For a `Supply` of which one set's worth is enough."""
    return inf if available >= size else 0


def generator_for(seed: int, topic: str, strategy: str) -> Generator:
    """Its `random()` gives the numbers of Python's own, which stay the same from version to version."""
    *key, position = Random(f"{seed}/{topic}/{strategy}").getstate()[1]
    bits = np.random.MT19937()
    bits.state = {"bit_generator": "MT19937", "state": {"key": np.array(key, np.uint32), "pos": position}}
    return Generator(bits)


def sample_in_order(rng: Generator, items: Sequence[T], size: int) -> list[T]:
    """A uniform sample without replacement, in the order of `items`."""
    # NumPy may change what `choice` gives for a seed, and a study would then pay for other sets.
    return [items[index] for index in np.sort(np.argsort(rng.random(len(items)), kind="stable")[:size])]


def filled(choice: Choice, ranking: Ranking, size: int) -> Choice:
    """The choice, followed by the most similar other papers up to `size`."""
    others = [paper for paper in ranking.order[:size].tolist() if paper not in choice]
    return choice | dict.fromkeys(others[: size - len(choice)], FILLER)


def first_distinct(draws: Iterable[dict[T, str]], wanted: int) -> list[dict[T, str]]:
    """The first `wanted` draws that differ in their papers or order; fewer if the draws end or only repeat."""
    # With exactly `wanted` equally likely sets, the last one is missed with probability e^-20.
    patience = 1000 + 20 * wanted
    found: dict[tuple[T, ...], dict[T, str]] = {}
    repeats = 0
    for choice in draws:
        repeats = repeats + 1 if tuple(choice) in found else 0
        found.setdefault(tuple(choice), choice)
        if len(found) == wanted or repeats == patience:
            break
    return list(found.values())
