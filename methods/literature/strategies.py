"""One topic's sets under one strategy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random

from ...studies.errors import IdeatraceError
from ...studies.sections.literature import Retrieval
from . import entity_cocitation, top_k
from .chain import chain_sets
from .core_references import core_sets
from .drawing import Choice, first_distinct, generator_for
from .entity_index import EntityIndex
from .network import Network
from .ranking import Ranking
from .sizes import Sizes
from .steering import Candidates, spread_sets

_REMEDIES = {
    "semantic": "raise retrieval.candidates",
    "most_cited": "raise retrieval.candidates",
    "entity_cocitation": "raise retrieval.clusters or retrieval.cluster_similarity",
    "core_references": "add papers",
    "chain": "raise retrieval.anchors",
}


@dataclass(frozen=True)
class Topic:
    name: str
    ranking: Ranking
    entities: Sequence[str] = ()


@dataclass(frozen=True)
class Retriever:
    settings: Retrieval
    sizes: Sizes
    network: Network
    entities: EntityIndex

    def sets(self, topic: Topic, strategy: str, seed: int) -> list[Choice]:
        wanted = self.settings.sets
        if strategy == "spread":
            candidates = Candidates.of(self.network.vectors, topic.ranking, self.sizes.semantic, self.settings.steering)
            return list(islice(spread_sets(candidates, self.settings.papers), wanted))
        found = first_distinct(self._draws(topic, strategy, generator_for(seed, topic.name, strategy)), wanted)
        if len(found) < wanted:
            raise IdeatraceError(
                f"retrieval: {strategy} found only {len(found)} of {wanted} distinct sets of {self.settings.papers} "
                f'papers for "{topic.name}"; lower retrieval.sets or retrieval.papers, or {_REMEDIES[strategy]}'
            )
        return found

    def _draws(self, topic: Topic, strategy: str, random: Random) -> Iterator[Choice]:
        settings, sizes, network, ranking = self.settings, self.sizes, self.network, topic.ranking
        size = settings.papers
        match strategy:
            case "semantic":
                return top_k.samples(top_k.most_similar(ranking, sizes.semantic), size, random)
            case "most_cited":
                return top_k.samples(top_k.most_cited(network, ranking, sizes.pool, sizes.most_cited), size, random)
            case "entity_cocitation":
                ranked = entity_cocitation.candidates(
                    network, ranking, self.entities, topic.entities, settings, sizes.entity_matches
                )
                clusters = entity_cocitation.single_link(network, ranked, settings.cluster_similarity)
                clusters = entity_cocitation.padded(clusters[: sizes.clusters], ranking, size, settings.sets)
                return entity_cocitation.cluster_sets(clusters, size, random)
            case "core_references":
                return core_sets(network, ranking, size)
            case "chain":
                return chain_sets(network, ranking, sizes.anchors, size, random)
        raise ValueError(f"{strategy} draws no literature")
