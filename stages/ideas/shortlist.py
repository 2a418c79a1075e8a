"""A study's first distinct ideas, and why the others were dropped."""

from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...methods.literature.network import Ranking, as_matrix
from ...methods.matching.titles import title_key
from ...methods.screening import claims_result, is_vague, restates
from ...models.calls import Calls
from ...models.replies.idea_form import without_paper_numbers
from ...studies.schema import Study, required
from ...warehouse.tables.ideas import SHORTLIST
from ..literature import set_number
from .generation import idea_vectors

# A cosine this far below that of a duplicate is still too near to an idea that was not liked.
UNLIKED_MARGIN = 0.1
_BRIEF_CHARACTERS = 400
Idea = Mapping[str, Any]
Vector = NDArray[np.float64]


def first_sentence(text: str) -> str:
    return shorten(without_paper_numbers(text).partition(". ")[0], _BRIEF_CHARACTERS, placeholder="").rstrip(".") + "."


def in_brief(idea: Idea) -> str:
    return f"{' '.join(idea['title'].split()).rstrip('.')}. {first_sentence(idea['core_idea'])}"


def _candidates(ideas: pl.DataFrame) -> pl.DataFrame:
    """Set by set, so that more sets or a longer list leave the earlier places as they were."""
    # An imported idea has no call.
    written = ideas.filter(~pl.col("top_up"), pl.col("call_key").is_not_null(), status="ok")
    number = pl.col("set_id").str.split("/").list.last().cast(pl.Int32)
    return written.sort("topic", number, "sample", "strategy", "generator")


class _List:
    """One topic's list, to which ideas are offered in turn."""

    def __init__(self, study: Study, vectors: Mapping[tuple[str, str], Vector]) -> None:
        self._settings, self._retrieval, self._vectors = required(study.shortlist), study.retrieval, vectors
        self.ideas: list[Idea] = []
        self._titles: list[str] = []

    def offer(self, idea: Idea, fault: str | None) -> tuple[int | None, str | None, str | None]:
        """Its `number`, `dropped` and `duplicate_of`."""
        number, vector, title = (
            set_number(idea["set_id"]),
            self._vectors[idea["idea_id"], "full"],
            title_key(idea["title"]),
        )
        if any(number < mark.from_set and len(self.ideas) >= (mark.listed or np.inf) for mark in self._retrieval.marks):
            return None, "before_marks", None
        # Stored vectors have a length of 1 only to seven digits.
        alike = [
            1.0 if same == title else round(float(self._vectors[one["idea_id"], "full"] @ vector), 6)
            for one, same in zip(self.ideas, self._titles, strict=True)
        ]
        if max(alike, default=0) >= self._settings.duplicate_similarity:
            return None, "duplicate", self.ideas[int(np.argmax(alike))]["idea_id"]
        verdicts = {mark.idea: mark.liked for mark in self._retrieval.marks_for(number)}
        least = self._settings.duplicate_similarity - UNLIKED_MARGIN
        near = [
            (cosine, verdicts.get(in_brief(one)))
            for one, cosine in zip(self.ideas, alike, strict=True)
            if cosine >= least
        ]
        # A liked idea that is nearer still speaks for it.
        if (marked := [pair for pair in near if pair[1] is not None]) and not max(marked)[1]:
            return None, "like_unliked", None
        if fault:
            return None, fault, None
        self.ideas.append(idea)
        self._titles.append(title)
        return len(self.ideas), None, None


def _fault(idea: Idea, papers: Sequence[Idea]) -> str | None:
    """By the papers that it was shown alone, so that a new paper in the corpus cannot shift the list's numbers."""
    own = idea["topic"], idea["title"], idea["core_idea"]
    if any(restates(*own, paper["title"], paper["abstract"] or "") for paper in papers):
        return "restates_paper"
    if is_vague(idea["core_idea"], [idea["topic"], idea["motivation"]]):
        return "vague"
    return "claims_result" if any(claims_result(idea[name]) for name in ("core_idea", "approach")) else None


def choose_shortlist(
    study: Study,
    calls: Calls,
    ideas: pl.DataFrame,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
) -> pl.DataFrame:
    settings, written, corpus = required(study.shortlist), _candidates(ideas), paper_embeddings.sort("paper_id")
    vectors = idea_vectors(calls, required(study.embedder), written, ["full"])
    corpus_vectors, rows = as_matrix(corpus["embedding"]), []
    for (topic,), own in written.group_by("topic", maintain_order=True):
        listed = _List(study, vectors)
        for idea in own.iter_rows(named=True):
            if len(listed.ideas) == settings.ideas:
                break
            ranking = Ranking.of(corpus_vectors, vectors[idea["idea_id"], "full"].astype(np.float32))
            closest, fault = corpus["paper_id"][int(ranking.order[0])], None
            if settings.screen:
                sources = literature_sets.filter(set_id=idea["set_id"])["paper_id"].implode()
                fault = _fault(idea, papers.filter(pl.col("paper_id").is_in(sources)).to_dicts())
            rows.append((idea["idea_id"], topic, *listed.offer(idea, fault), closest, ranking.similarity.max()))
    return pl.DataFrame(rows, SHORTLIST.schema, orient="row")
