"""Ideas whose sources are known: each was written from one real abstract, from two, or from none.

They are written under another wording than the one that scores them, so that no score sees the very prompt.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ideatrace.models.hf import LocalModel
from ideatrace.models.interface import Reply, Request, Sampling
from ideatrace.models.local.embedder import LocalEmbedder
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.warehouse.ledger import digest

# Each topic, with the most sentences in a field of its ideas. The score was chosen on the first list alone.
TUNING = {
    "machine translation": 1, "object detection": 1, "question answering": 1, "domain adaptation": 1,
    "super-resolution": 3,
}  # fmt: skip
REPORTED = {
    "semantic segmentation": 1, "reinforcement learning": 1, "summarization": 1, "pose estimation": 1,
    "graph neural network": 1, "few-shot": 1, "dialog": 2, "action recognition": 1, "adversarial example": 2,
    "image captioning": 1,
}  # fmt: skip
POOL, PAPERS = 60, 12
# A topic's papers by number: 0 and 1 are the pool's most similar pair, and those from 8 on are in no set.
TWIN = 0
WRITTEN_FROM = [(TWIN,), (2,), (3,), (2, 3), (4,), (5,), (8,), (9,), (10,), (11,), (), ()]
_ASKING = (
    "You are a researcher who works on {topic}.{reading}\n\nSuggest a new research project{building}. Answer with "
    "five lines: Title, Motivation, Core idea, Approach and Validation."
)


@dataclass(frozen=True)
class KnownIdea:
    writer: str
    sources: Sequence[int]
    text: str

    def kind(self, size: int) -> str:
        """Against the set of the topic's first so many papers."""
        if not self.sources:
            return "no paper"
        if self.sources[0] >= size:
            return "another paper"
        return "two papers" if len(self.sources) == 2 else "one with a twin" if TWIN in self.sources else "one paper"


@dataclass(frozen=True)
class KnownTopic:
    name: str
    # Titles and abstracts.
    papers: Sequence[Sequence[str]]
    ideas: Sequence[KnownIdea]

    def order(self, size: int) -> list[int]:
        """The numbers of a set's papers, as the prompt shows them."""
        return np.random.default_rng(int(digest(self.name, size), 16)).permutation(size).tolist()


def embedded(embedder: LocalEmbedder, texts: Sequence[str]) -> NDArray[np.float32]:
    found = {}
    embedder.embed(texts, lambda indices, vectors, _: found.update(zip(indices, vectors, strict=True)))
    return np.stack([found[at] for at in range(len(texts))])


def known_topics(
    corpus: pl.DataFrame, topics: dict[str, int], writers: Sequence[ModelSpec], embedder: LocalEmbedder, folder: Path
) -> list[KnownTopic]:
    """Each writer's ideas are kept in the folder, and written only if they are not there."""
    papers = {topic: _papers(corpus, topic, embedder) for topic in topics}
    ideas: dict[str, list[KnownIdea]] = {topic: [] for topic in topics}
    for writer in writers:
        files = {topic: folder / f"ideas-{digest(writer.model, papers[topic], topics[topic])}.json" for topic in topics}
        if missing := [topic for topic, file in files.items() if not file.exists()]:
            written = write_ideas(
                LocalModel(writer, None), writer.name, {topic: (papers[topic], topics[topic]) for topic in missing}
            )
            for topic in missing:
                files[topic].write_text(json.dumps([asdict(idea) for idea in written[topic]]))
        for topic, file in files.items():
            ideas[topic] += [KnownIdea(**idea) for idea in json.loads(file.read_text())]
    return [KnownTopic(topic, papers[topic], ideas[topic]) for topic in topics]


def _papers(corpus: pl.DataFrame, topic: str, embedder: LocalEmbedder) -> list[tuple[str, str]]:
    on_topic = corpus.filter(pl.col("title").str.to_lowercase().str.contains(topic, literal=True))
    pool = on_topic.sort("title").sample(fraction=1, shuffle=True, seed=0).head(POOL).rows()
    vectors = embedded(embedder, [f"{title}\n{abstract}" for title, abstract in pool])
    twins = divmod(int(np.triu(vectors @ vectors.T, 1).argmax()), len(pool))
    return [pool[at] for at in [*twins, *(at for at in range(len(pool)) if at not in twins)][:PAPERS]]


def write_ideas(
    model: LocalModel, name: str, topics: dict[str, tuple[list[tuple[str, str]], int]], most: int | None = None
) -> dict[str, list[KnownIdea]]:
    wanted, texts = {}, {}
    for topic, (papers, sentences) in topics.items():
        for at, sources in enumerate(WRITTEN_FROM[:most]):
            reading = "".join(f"\n\nYou have just read this paper.\n{papers[n][0]}\n{papers[n][1]}" for n in sources)
            building = ["", " that builds on it", " that combines the two"][len(sources)]
            prompt = _ASKING.format(topic=topic, reading=reading, building=building)
            sampling = Sampling(temperature=1, sentences=sentences, field_tokens=200)
            wanted[topic, at] = Request(prompt, IDEA_FORM, sampling)
    for attempt in range(5):
        asked = {digest(*place, attempt): place for place in wanted if place not in texts}
        replies = {}
        model.answer({key: wanted[place] for key, place in asked.items()}, replies.__setitem__)
        texts |= {asked[k]: r.text for k, r in replies.items() if isinstance(r, Reply) and r.finish == "stop"}
    return {
        topic: [KnownIdea(name, sources, texts[topic, at]) for at, sources in enumerate(WRITTEN_FROM[:most])]
        for topic in topics
    }
