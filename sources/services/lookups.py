"""Finding works in a citation index that may know each by any one of several names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from .results import Ids, Work

Item = TypeVar("Item")

ARXIV_DOI = "10.48550/arxiv."


def by_any_name(
    wanted: Sequence[Ids],
    names: Callable[[Ids], Iterable[str]],
    fetch: Callable[[list[str]], Iterator[dict[str, Work | None]]],
) -> Iterator[dict[Ids, Work | None]]:
    """Asks for every work's first name, then for the next name of those still unknown."""
    left = {ids: list(dict.fromkeys(names(ids))) for ids in wanted}
    if nameless := [ids for ids, untried in left.items() if not untried]:
        yield dict.fromkeys(nameless)
    while left := {ids: untried for ids, untried in left.items() if untried}:
        askers: defaultdict[str, list[Ids]] = defaultdict(list)
        for ids, untried in left.items():
            askers[untried.pop(0)].append(ids)
        for found in fetch(list(askers)):
            settled = {ids: work for name, work in found.items() for ids in askers[name] if work or not left[ids]}
            for ids in settled:
                del left[ids]
            if settled:
                yield settled


def packed(items: Iterable[Item], most: int, weight: Callable[[Item], int], room: int) -> Iterator[list[Item]]:
    """Runs of at most `most` items that weigh at most `room`; a heavier item goes alone."""
    run: list[Item] = []
    used = 0
    for item in items:
        if run and (len(run) == most or used + weight(item) > room):
            yield run
            run, used = [], 0
        run.append(item)
        used += weight(item)
    if run:
        yield run


def ids_of(service_id: str | None, doi: str | None, arxiv_id: str | None) -> Ids:
    """In the spelling that `Ids` asks for. arXiv's own DOI names an arXiv id as well."""
    doi = re.sub(r"^https?://(?:dx\.)?doi\.org/", "", (doi or "").strip().lower())
    arxiv_id = arxiv_id or (doi.removeprefix(ARXIV_DOI) if doi.startswith(ARXIV_DOI) else "")
    return Ids(re.sub(r"v\d+$|\.[a-z-]+(?=/)", "", arxiv_id.lower()) or None, doi or None, service_id)


def one_line(text: str | None) -> str | None:
    return " ".join((text or "").split()) or None
