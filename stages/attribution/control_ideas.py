"""Which ideas are scored against a set that they were not written from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, pairwise, product, starmap, zip_longest

import polars as pl

from ...warehouse.ledger import digest
from ..ideas import NO_TOPIC
from ..literature import ShownPaper

# A control costs about as much to score as an idea does.
IDEAS_PER_PAIR, MOST_PAIRS = 14, 100
# Ideas from other papers on the topic are the harder to tell apart, so only every so many pairs come from `none`.
_NONE_EVERY = 5
# Of a topic's sets, for each host. An import may have a million.
_MOST_TRIED = 200
# A group that is attributed: its generator, its set and its number of ideas.
Host = tuple[str, str, int]


def choose_controls(
    seed: int, hosts: Sequence[Host], ideas: pl.DataFrame, shown: Mapping[str, Sequence[ShownPaper]]
) -> dict[int, pl.DataFrame]:
    """By a host's place, up to two ideas of one other group of its generator and topic, with their `kind`.

    Two, so that reuse has its control. They take the host's set and strategy.
    """
    chosen = {}
    usable = ideas.filter(pl.col("topic") != NO_TOPIC, status="ok", top_up=False)
    for generator in dict.fromkeys(host[0] for host in hosts):
        places = {name: at for at, (writer, name, _) in enumerate(hosts) if writer == generator}
        wanted = min(MOST_PAIRS, sum(size for writer, _, size in hosts if writer == generator) // IDEAS_PER_PAIR)
        own = usable.filter(generator=generator)
        for number, (host, others, nones) in enumerate(_candidates(seed, own, places, shown, wanted), 1):
            from_none = not others or (bool(nones) and number % _NONE_EVERY == 0)
            donor = nones[number % len(nones)] if from_none else others
            chosen[places[host["set_id"]]] = (
                own.filter(set_id=donor)
                .sort("sample")
                .head(2)
                .with_columns(
                    **{name: pl.lit(host[name]) for name in ("set_id", "strategy")},
                    kind=pl.lit("none" if from_none else "other_set"),
                )
            )
    return chosen


def _candidates(
    seed: int, ideas: pl.DataFrame, hosts: Mapping[str, int], shown: Mapping[str, Sequence[ShownPaper]], wanted: int
) -> Iterator[tuple[dict[str, str], str | None, list[str]]]:
    """Hosts from each topic in turn, with the next set that has none of their papers, and the groups of `none`."""
    sets = ideas.select("topic", "strategy", "set_id").unique().to_dicts() if wanted else []
    by_topic: dict[str, list[dict[str, str]]] = {}
    for one in sorted(sets, key=lambda one: digest("controls", seed, one["set_id"])):
        by_topic.setdefault(one["topic"], []).append(one)
    turns = zip_longest(
        *([(own, at) for at, one in enumerate(own) if one["set_id"] in hosts] for own in by_topic.values())
    )
    for own, at in filter(None, chain.from_iterable(turns)):
        if not wanted:
            return
        papers = shown[own[at]["set_id"]]
        apart = (
            one["set_id"]
            for one in own[at + 1 : at + _MOST_TRIED] + own[: min(at, _MOST_TRIED)]
            if one["strategy"] != "none" and not any(starmap(_alike, product(papers, shown[one["set_id"]])))
        )
        other, nones = next(apart, None), [one["set_id"] for one in own[:_MOST_TRIED] if one["strategy"] == "none"]
        if other or nones:
            wanted -= 1
            yield own[at], other, nones


def _alike(one: ShownPaper, other: ShownPaper) -> bool:
    """An idea from another version or chunk of a paper is no control: it would be traced, and rightly."""
    first, second = (_word_pairs(paper.abstract or paper.title) for paper in (one, other))
    return one.paper_id == other.paper_id or 3 * len(first & second) >= min(len(first), len(second))


@lru_cache(4096)
def _word_pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(["", *re.findall(r"\w+", text.lower())]))
