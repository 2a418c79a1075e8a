"""Which papers become instances, and in which split. No model has a say in this."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from itertools import islice
from typing import Any

import polars as pl
from rapidfuzz import fuzz

from ....methods.matching.same_work import is_same_work
from ....methods.matching.titles import title_key, title_keys
from ....studies.errors import IdeatraceError, counted
from ....studies.sections.idea_sets import SPLITS, Instances
from ...corpus import own_corpus
from .drafts import Draft, Paper, imported_drafts, seeded

# Of RapidFuzz's ratio, out of 100. A paper that is retitled keeps most of its abstract.
SAME_ABSTRACT = 85
_NEAR_TITLE = 85


def choose(
    settings: Instances, seed: int, papers: pl.DataFrame, citations: pl.DataFrame, notes: list[str]
) -> list[Draft]:
    """Each split's first instances in a seeded order, so that a larger cap keeps those of a smaller one."""
    papers = own_corpus(papers)
    imported = {draft.instance_id: draft for draft in imported_drafts(settings, papers)}
    usable = [draft for draft in imported.values() if draft.status == "ok"]
    splits = {draft.instance_id: draft.split for draft in usable}
    corpus = _Corpus(settings, seed, papers, citations, list(imported.values()), notes) if settings.builds else None
    if corpus:
        splits |= corpus.splits

    def drafts(names: Sequence[str]) -> Iterator[Draft]:
        for name in names:
            if draft := imported.get(name) or (corpus and corpus.draft(name)):
                yield draft

    chosen = [draft for draft in imported.values() if draft.status != "ok"]
    for split in SPLITS:
        names = seeded((name for name, its in splits.items() if its == split), "instances", seed)
        cap = settings.cap(split)
        taken = list(islice(drafts(names), cap))
        if cap is not None and len(taken) < cap:
            notes.append(f"instances.{split} asks for {cap:,}, and there are only {len(taken):,}.")
        chosen += taken
    return sorted(chosen, key=lambda draft: draft.instance_id)


def split_dates(settings: Instances, dates: Sequence[date], first_imported_test: date | None) -> tuple[date, date]:
    """The first days of validation and of test. Those not given leave about a tenth of the sorted `dates` to each."""
    test_from = settings.test_from
    if test_from is None:
        test_from = dates[len(dates) * 9 // 10]
        if settings.validation_from:
            later = [day for day in dates if day >= settings.validation_from] or [settings.validation_from]
            test_from = later[len(later) // 2]
        if settings.cutoff:
            test_from = max(test_from, settings.cutoff + timedelta(days=1))
        test_from = min(test_from, first_imported_test or date.max)
    if settings.validation_from:
        return min(settings.validation_from, test_from), test_from
    earlier = [day for day in dates if day < test_from]
    last_ninth = earlier[len(earlier) * 8 // 9] if earlier else test_from
    return test_from if last_ninth == dates[0] else last_ninth, test_from


@dataclass(frozen=True)
class _Work:
    paper: Paper
    authors: list[str]
    title_key: str

    def is_version_of(self, other: "_Work") -> bool:
        abstracts = self.paper.abstract, other.paper.abstract
        if self.title_key == other.title_key or (all(abstracts) and fuzz.ratio(*abstracts, score_cutoff=SAME_ABSTRACT)):
            return True
        # The strict test is slow, and few pairs come near it.
        return bool(fuzz.ratio(self.title_key, other.title_key, score_cutoff=_NEAR_TITLE)) and is_same_work(
            (self.paper.title, other.paper.title), (self.authors, other.authors), (None, None)
        )


class _Corpus:
    """`splits` has the split of every paper that may be a target."""

    def __init__(
        self,
        settings: Instances,
        seed: int,
        papers: pl.DataFrame,
        citations: pl.DataFrame,
        imported: Sequence[Draft],
        notes: list[str],
    ) -> None:
        self._settings, self._seed = settings, seed
        tested = [draft for draft in imported if draft.split == "test"]
        dated = papers.with_columns(title_key=title_keys(pl.col("title"))).drop_nulls(["published", "title_key"])
        if undated := papers["published"].null_count():
            notes.append(f"{counted(undated, 'paper')} without a date can be neither target nor source.")
        dated = dated.remove(_is_among(tested)).sort("published", "paper_id")
        ends = dated.select("paper_id", "published")
        links = citations.join(ends, left_on="citing_id", right_on="paper_id")
        links = links.join(ends, left_on="cited_id", right_on="paper_id", suffix="_cited")
        backward = links.filter(pl.col("published_cited") <= pl.col("published"))
        if later := links.height - backward.height:
            notes.append(f"Left out {counted(later, 'citation')} of a paper later than the citing one.")
        # Only a work's first version is a target: a later one's idea was public before its date.
        first = pl.col("title_key", "abstract").is_first_distinct()
        targets = dated.filter(pl.all_horizontal(first), pl.col("abstract").is_not_null())
        targets = targets.remove(_is_among(imported)).select("paper_id", "published")
        references = backward.group_by(paper_id="citing_id").agg("cited_id")
        targets = targets.join(references.filter(pl.col("cited_id").list.len() >= settings.least_sources), "paper_id")
        if targets.is_empty():
            raise IdeatraceError(
                f"instances: no paper with a date and an abstract cites {settings.least_sources} dated papers of the "
                f"corpus that are not later than itself. The corpus has {counted(citations.height, 'citation')}; "
                "give it more, or lower least_sources"
            )
        first_test = min(filter(None, (d.target.published for d in tested if d.status == "ok")), default=None)
        validation_from, test_from = split_dates(settings, targets["published"].sort().to_list(), first_test)
        self.splits = {
            name: "test" if day >= test_from else "validation" if day >= validation_from else "train"
            for name, day in targets.select("paper_id", "published").iter_rows()
        }
        notes.append(
            f"{counted(targets.height, 'paper')} can be a target. Validation begins on {validation_from}, and test "
            f"on {test_from}."
        )
        if "test" not in self.splits.values() and not tested and settings.test != 0:
            raise IdeatraceError(
                f"instances: no target is from {test_from} or later, as the latest is from "
                f"{targets['published'].max()}; give an earlier test_from or cutoff, or a corpus with later papers"
            )
        self._references = _by_id(targets.select("paper_id", "cited_id"))
        self._row = _by_id(dated.select("paper_id", "title", "abstract", "published", "authors", "title_key"))

    def draft(self, name: str) -> Draft | None:
        """None where it cites an earlier version of itself, or too few references are left without versions."""
        settings, target = self._settings, self._work(name)
        kept: dict[str, Paper] = {}
        for cited in map(self._work, seeded(self._references(name)[1], "sources", self._seed, name)):
            if not cited.is_version_of(target):
                kept.setdefault(cited.title_key, cited.paper)
            elif cited.paper.published != target.paper.published:
                return None
        if len(kept) < settings.least_sources:
            return None
        candidates = tuple(kept.values())[: settings.candidates if settings.labels_roles else None]
        return Draft(name, target.paper, self.splits[name], candidates)

    def _work(self, name: str) -> _Work:
        _, title, abstract, published, authors, key = self._row(name)
        return _Work(Paper(name, title, abstract or "", published), authors, key)


def _by_id(rows: pl.DataFrame) -> Callable[[str], tuple[Any, ...]]:
    """Only the rows that are asked for become Python's, which matters when a cap takes few of a million."""
    places = {name: place for place, name in enumerate(rows["paper_id"])}
    return cache(lambda name: rows.row(places[name]))


def _is_among(drafts: Sequence[Draft]) -> pl.Expr:
    names = [name for draft in drafts for name in (draft.instance_id, draft.target.paper_id)]
    titles = [title_key(draft.target.title) for draft in drafts]
    return pl.col("paper_id").is_in(names) | pl.col("title_key").is_in(titles)
