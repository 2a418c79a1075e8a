"""A model on a cluster as a writer, an embedder and a scorer. A group is never split: it shares its prompt's cache."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ..interface import Failure, Reply, Request, Response, Served, TokenScores, Vectors
from .actors import Actors, Lost, Tag

# Small groups travel together, up to a batch of the provider's.
_CALLS_A_UNIT = {"hf": 48, "vllm": 256}
_TEXTS_A_UNIT = 512


class RemoteModel:
    def __init__(self, spec: ModelSpec, actors: Actors) -> None:
        self._spec, self._actors = spec, actors

    def answer(self, requests: Mapping[str, Request], keep: Callable[[str, Reply | Failure], None]) -> None:
        def done(keys: list[str], results: dict[str, Reply | Failure] | Lost) -> None:
            for key in keys:
                keep(key, Failure("unavailable", results.cause) if isinstance(results, Lost) else results[key])

        size = self._share(len(requests), self._spec.batch_size or _CALLS_A_UNIT[self._spec.provider])
        units = ((keys, ({key: requests[key] for key in keys},)) for keys in _whole_groups(requests, size))
        self._actors.run("answer", units, done)

    def embed(self, texts: Sequence[str], keep: Callable[[Sequence[int], Vectors, int], None]) -> None:
        lost: list[Lost] = []

        def done(start: int, parts: Any) -> None:
            if isinstance(parts, Lost):
                lost.append(parts)
                return
            for indices, vectors, tokens in parts:
                keep([start + index for index in indices], vectors, tokens)

        size = self._share(len(texts), _TEXTS_A_UNIT)
        self._actors.run("embed", ((at, (texts[at : at + size],)) for at in range(0, len(texts), size)), done)
        if lost:
            raise IdeatraceError(f"{self._spec.title} gave no embeddings for some texts: {lost[0].cause}")

    def attribute_each(
        self,
        groups: Iterable[tuple[Tag, tuple[str, Sequence[str], Sequence[Response], Served]]],
        keep: Callable[[Tag, Sequence[TokenScores | Failure]], None],
    ) -> None:
        def done(tagged: tuple[Tag, int], scores: Any) -> None:
            keep(tagged[0], [Failure("unavailable", scores.cause)] * tagged[1] if isinstance(scores, Lost) else scores)

        self._actors.run("attribute", (((tag, len(group[2])), group) for tag, group in groups), done)

    def _share(self, work: int, most: int) -> int:
        return max(1, min(most, math.ceil(work / self._actors.count)))


def _whole_groups(requests: Mapping[str, Request], size: int) -> Iterator[list[str]]:
    groups: dict[str, list[str]] = {}
    for key, request in requests.items():
        groups.setdefault(request.prompt, []).append(key)
    unit: list[str] = []
    for keys in groups.values():
        if unit and len(unit) + len(keys) > size:
            yield unit
            unit = []
        unit += keys
    if unit:
        yield unit
