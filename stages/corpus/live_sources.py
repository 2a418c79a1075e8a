"""The records of the sources that a service must answer: harvests, lists of ids, and searches."""

from collections.abc import Iterable, Sequence
from datetime import date

import polars as pl

from ...sources.fields.identifiers import arxiv_id
from ...sources.files.sheet import shortened
from ...sources.library.answers import Answers, Question
from ...sources.papers.records import RECORD
from ...sources.services.results import Ids, Preprint, Work
from ...studies.errors import IdeatraceError, counted, first_few
from ...studies.sections.corpus import IndexName, Search, Selection
from ...studies.services import title_of

ARXIV = "arxiv"
_NAMED = 10


def harvested_records(selection: Selection, answers: Answers, notes: list[str]) -> pl.DataFrame:
    harvest = answers.harvest(selection)
    days = f"{selection.start or 'its start'} to {selection.end or harvest.as_of}"
    what = f"first submitted to {' or '.join(selection.categories)} from {days}"
    if not harvest.ids:
        raise IdeatraceError(f"corpus: arXiv has no papers {what}; check the categories and the dates")
    records = _preprint_records(filter(None, answers.preprints(harvest.ids, harvested=True).values()))
    notes.append(f"Took {counted(records.height, 'paper')} {what}, as arXiv stood on {harvest.as_of}.")
    if harvest.unreadable:
        notes.append(
            f"Could not read {counted(len(harvest.unreadable), 'record')} of these categories, so the corpus may lack "
            f"{first_few(harvest.unreadable, _NAMED)}."
        )
    return records


def id_list(ids: Sequence[str]) -> pl.DataFrame:
    """A study file's arXiv ids, as a file of ids is read."""
    rows = pl.DataFrame({"written": ids}).with_columns(arxiv_id=arxiv_id(pl.col("written")), doi=None, url=None)
    if wrong := rows.filter(pl.col("arxiv_id").is_null())["written"].to_list():
        raise IdeatraceError(f'corpus: arxiv.ids: "{shortened(wrong[0])}" is no arXiv id, such as 1706.03762')
    return rows.with_columns(place=pl.format("arxiv.ids[{}]", pl.int_range(1, pl.len() + 1)))


def listed_records(
    origin: str, ids: pl.DataFrame, index: IndexName, answers: Answers, notes: list[str]
) -> pl.DataFrame:
    """arXiv ids are resolved at arXiv, and DOIs and URLs at the index. An id that is unknown there is named."""
    named, others = ids.filter(pl.col("arxiv_id").is_not_null()), ids.filter(pl.col("arxiv_id").is_null())
    found = answers.preprints(named["arxiv_id"].to_list()) if named.height else {}
    preprints = [found[name] for name in named["arxiv_id"]]
    questions = [Question(Ids(doi=doi, url=url)) for doi, url in others.select("doi", "url").iter_rows()]
    lookups = answers.lookups(index, questions, references=False) if questions else {}
    works = [work if (work := lookups[question.key].work) and work.title else None for question in questions]
    parts = []
    for service, rows, names, results, records in (
        ("arXiv", named, named["arxiv_id"], preprints, _preprint_records(filter(None, preprints))),
        (title_of(index), others, [q.key for q in questions], works, _work_records(index, filter(None, works))),
    ):
        known = pl.Series([result is not None for result in results], dtype=pl.Boolean)
        parts.append(records.with_columns(rows["place"].filter(known)))
        if unknown := [name for name, result in zip(names, results, strict=True) if result is None]:
            which = first_few(unknown, _NAMED)
            notes.append(f"Left out {counted(len(unknown), 'id')} of {origin} that {service} does not know: {which}.")
    if all(part.is_empty() for part in parts):
        raise IdeatraceError(f"{origin}: none of its ids was found. {notes[-1]}")
    return pl.concat(parts)


def searched_records(search: Search, index: IndexName, answers: Answers, notes: list[str]) -> pl.DataFrame:
    hits = [work for work in answers.search(index, search) if work.title]
    what = f'for "{search.query}"' + (f" from before {search.before}" if search.before else "")
    if not hits:
        raise IdeatraceError(f"corpus: {title_of(index)} has no papers {what}; try other words")
    notes.append(f"Took {counted(len(hits), 'hit')} of {title_of(index)} {what}.")
    return _work_records(index, hits)


def own_id_prefix(index: IndexName) -> str:
    """Of the `paper_id` of a work that has no id but the index's."""
    return f"{index}:"


def day_published(work: Work) -> date | None:
    return work.published or (date(work.year, 1, 1) if work.year else None)


def _preprint_records(papers: Iterable[Preprint]) -> pl.DataFrame:
    rows = [
        {
            "place": f"arXiv:{paper.arxiv_id}v{paper.version}",
            "arxiv_id": paper.arxiv_id,
            "version": paper.version,
            "doi": paper.doi,
            "title": paper.title,
            "abstract": paper.abstract,
            "authors": list(paper.authors),
            "published": paper.submitted,
            "venue": paper.journal_ref,
            "source": ARXIV,
        }
        for paper in papers
    ]
    return pl.DataFrame(rows, RECORD)


def _work_records(index: IndexName, works: Iterable[Work]) -> pl.DataFrame:
    rows = [
        {
            "place": f"{title_of(index)}, {work.ids.service_id}",
            "arxiv_id": work.ids.arxiv_id,
            "own_id": None if work.ids.arxiv_id or work.ids.doi else f"{own_id_prefix(index)}{work.ids.service_id}",
            "doi": work.ids.doi,
            "title": work.title,
            "abstract": work.abstract,
            "authors": list(work.authors),
            "published": day_published(work),
            "venue": work.venue,
            "source": index,
        }
        for work in works
    ]
    return pl.DataFrame(rows, RECORD)
