"""What a strategy declares, what it is given, and the sampling that several share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import count, islice
from math import comb, inf
from random import Random
from typing import Literal, Self, TypeVar

import polars as pl

from ...studies.errors import IdeatraceError
from ...studies.sections.literature import Retrieval
from .network import EntityIndex, Network, Ranking

T = TypeVar("T")
# Each paper's number and the reason for it, in the order of the prompt.
Choice = dict[int, str]
# Citations within the corpus can stand in for `citation_counts`. `ideas` are one generator's, from its earlier sets.
Need = Literal["citations", "citation_counts", "entities", "ideas", "attribution"]
FILLER = "filler"
WITHIN_POOL = ("pool", "candidates", "most_cited", "anchors")


@dataclass(frozen=True)
class Sizes:
    """How many candidates the strategies draw from."""

    pool: int
    candidates: int
    most_cited: int
    clusters: int
    anchors: int
    entity_matches: int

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
    )


def _fewest(chosen: int, ways: int) -> int:
    """The fewest candidates from which `chosen` can be taken in at least `ways` ways."""
    return next(size for size in count(chosen) if comb(size, chosen) >= ways)


@dataclass(frozen=True)
class Topic:
    """All that a strategy is given. It has entities only if some strategy of the study needs them."""

    name: str
    network: Network
    ranking: Ranking
    settings: Retrieval
    sizes: Sizes
    entity_index: EntityIndex | None = None
    entities: Sequence[str] = ()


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
    """`description` completes "Under NAME, ..." in the report. `draw` yields a topic's sets of a size, on and on.

    One that needs `ideas` has no `draw`, as its sets come in rounds. Unless `repeats`, a repeated set is passed over.
    `settings` are the fields of `retrieval` that it reads beside those that all share, such as `sets` and `papers`.
    `notes` says where its sets fell short of its definition.
    """

    name: str
    description: str
    draw: Callable[[Topic, int, Random], Iterable[Choice]] | None = None
    _: KW_ONLY
    settings: tuple[str, ...] = ()
    needs: tuple[Need, ...] = ()
    least_set_size: int = 1
    least_corpus: Callable[[Retrieval], int] = lambda retrieval: 1
    supply: Supply | None = None
    repeats: bool = False
    notes: Callable[[Drawn], Iterable[str]] = lambda drawn: ()

    def sets(self, topic: Topic, seed: int) -> list[Choice]:
        assert self.draw
        wanted, size = topic.settings.sets, topic.settings.papers
        draws = self.draw(topic, size, generator_for(seed, topic.name, self.name))
        found = list(islice(draws, wanted)) if self.repeats else first_distinct(draws, wanted)
        if len(found) < wanted:
            remedy = f"raise retrieval.{' or retrieval.'.join(self.supply.settings)}" if self.supply else "add papers"
            raise IdeatraceError(
                f"retrieval: {self.name} found only {len(found)} of {wanted} distinct sets of {size} "
                f'papers for "{topic.name}"; lower retrieval.sets or retrieval.papers, or {remedy}'
            )
        return found


NONE = Strategy("none", "the prompt showed no papers")


def unlimited(available: int, size: int) -> float:
    """For a `Supply` of which one set's worth is enough."""
    return inf if available >= size else 0


def generator_for(seed: int, topic: str, strategy: str) -> Random:
    return Random(f"{seed}/{topic}/{strategy}")


def sample_in_order(random: Random, items: Sequence[T], size: int) -> list[T]:
    """A uniform sample without replacement, in the order of `items`."""
    # Python keeps only `random()` the same from version to version, not `sample` or `choice`.
    keys = [random.random() for _ in items]
    return [items[index] for index in sorted(sorted(range(len(items)), key=keys.__getitem__)[:size])]


def samples(candidates: Choice, size: int, random: Random) -> Iterator[Choice]:
    ranked = list(candidates.items())
    while len(ranked) >= size:
        yield dict(sample_in_order(random, ranked, size))


def filled(choice: Choice, ranking: Ranking, size: int) -> Choice:
    """The choice, followed by the most similar other papers up to `size`."""
    others = [paper for paper in ranking.order[:size].tolist() if paper not in choice]
    return choice | dict.fromkeys(others[: size - len(choice)], FILLER)


def first_distinct(draws: Iterable[Choice], wanted: int) -> list[Choice]:
    """The first `wanted` draws that differ in their papers or order; fewer if the draws end or only repeat."""
    # With exactly `wanted` equally likely sets, the last one is missed with probability e^-20.
    patience = 1000 + 20 * wanted
    found: dict[tuple[int, ...], Choice] = {}
    repeats = 0
    for choice in draws:
        repeats = repeats + 1 if tuple(choice) in found else 0
        found.setdefault(tuple(choice), choice)
        if len(found) == wanted or repeats == patience:
            break
    return list(found.values())
