"""An idea's text in runs, each marked with the traced paper that its tokens speak for, and how strongly."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ...models.interface import Span
from ...models.replies.idea_form import component_spans
from ...models.replies.json_strings import pieces
from ..elements.study_view import StudyView

# The least evidence of a token, in nats, for each shade. The scale is fixed, so that a weak idea looks weak.
SHADES = (0.25, 1, 2, 4)

# The text, the paper's position and the shade, from 1; or the text alone, where no paper reaches the first shade.
Run = tuple[str, int, int] | tuple[str]


def shaded_texts(view: StudyView, ids: Sequence[str]) -> dict[str, dict[str, list[Run]]]:
    """By idea and component."""
    rows = view.query(
        """select idea_id, reply, format,
                  list([span_start, span_end, position] order by number) as tokens,
                  list(evidence order by number) as largest
           from traced_tokens join ideas using (study, idea_id)
           where study = $study and idea_id in (select unnest($ids::varchar[])) and reply is not null group by all""",
        ids=list(ids),
    )
    return {row["idea_id"]: _shaded(row) for row in rows.iter_rows(named=True)}


def _shaded(idea: dict[str, Any]) -> dict[str, list[Run]]:
    marks: list[tuple[int, ...]] = [()] * len(idea["reply"])
    shades = np.searchsorted(SHADES, idea["largest"], side="right").tolist()
    for (start, end, paper), shade in zip(idea["tokens"], shades, strict=True):
        if shade:
            marks[start:end] = [(paper, shade)] * (end - start)
    shaded = {}
    for component, spans in component_spans(idea["reply"], idea["format"]).items():
        marked = (
            (text, marks[at] if at >= 0 else ()) for at, text in _characters(idea["reply"], idea["format"], spans)
        )
        runs = groupby(marked, key=lambda character: character[1])
        shaded[component] = [("".join(text for text, _ in run), *mark) for mark, run in runs]
    return shaded


def _characters(reply: str, format: str, spans: Sequence[Span]) -> Iterator[tuple[int, str]]:
    """Each character of a value with its place in the reply; -1 for the line breaks between a list's items."""
    for index, (start, end) in enumerate(spans):
        if index:
            yield -1, "\n"
        if format != "json" or "\\" not in reply[start:end]:
            yield from enumerate(reply[start:end], start)
            continue
        for at, text in pieces(reply[start:end]):
            # An escape is no shorter than what it stands for.
            yield from enumerate(text.encode(errors="replace").decode(), start + at)
