"""`semantic`: samples of the most similar papers, in that order."""

from ..network import Ranking
from ..strategy import Choice, Strategy, Supply, samples


def most_similar(ranking: Ranking, count: int) -> Choice:
    return dict.fromkeys(ranking.order[:count].tolist(), "semantic")


SEMANTIC = Strategy(
    "semantic",
    "each set was a uniform sample of the papers most similar to the topic",
    lambda topic, size, random: samples(most_similar(topic.ranking, topic.sizes.candidates), size, random),
    settings=("candidates",),
    supply=Supply("candidates", ("candidates",)),
)
