"""What a citation index adds to a corpus: counts, citations, and the abstracts that its sources lack."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from ...methods.matching.names import share_an_author
from ...methods.matching.same_work import titles_are_related
from ...sources.library.answers import Answers, Lookup, Question
from ...sources.papers.merging import MergedPapers
from ...sources.services.results import ARXIV_DOI, Ids, Work
from ...studies.errors import IdeatraceError, counted
from ...studies.sections.corpus import IndexName
from ...studies.services import title_of
from ...warehouse.tables.corpus import CITATION_HISTORY, CITATIONS, PAPER_LOOKUPS
from .live_sources import ARXIV, day_published, own_id_prefix

MOST_LOOKUPS = 1_000_000
# Each is a request of its own, of about a second.
MOST_TITLES = 20_000
_BATCH = 10_000
_LACKING = pl.col("abstract").is_null()


@dataclass(frozen=True)
class AssembledCorpus:
    """`citations` are those that the index gave."""

    works: MergedPapers
    lookups: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=PAPER_LOOKUPS.schema))
    history: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=CITATION_HISTORY.schema))
    citations: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=CITATIONS.schema))


@dataclass(frozen=True)
class _Match:
    """`work` is None unless the index's answer is this very paper."""

    paper_id: str
    question: Question
    lookup: Lookup
    work: Work | None


def enrich(
    works: MergedPapers, index: IndexName, counts: bool, abstracts: bool, answers: Answers, notes: list[str]
) -> AssembledCorpus:
    """With `counts`, every paper is looked up; with `abstracts` alone, only those that lack one."""
    asked = works.papers if counts else works.papers.filter(_LACKING)
    _require_within_limits(asked, index)
    lacking = works.papers["abstract"].null_count()
    if abstracts:
        works = replace(works, papers=_with_arxiv_abstracts(works.papers, answers))
    found = _look_up(works.papers if counts else works.papers.filter(_LACKING), index, counts, answers)
    if abstracts:
        given = {one.paper_id: one.work.abstract for one in found if one.work}
        works = replace(works, papers=works.papers.with_columns(pl.col("abstract").fill_null(_of(given, pl.String))))
        if lacking:
            filled = lacking - works.papers["abstract"].null_count()
            notes.append(f"Filled in {filled:,} of {lacking:,} missing abstracts from arXiv and {title_of(index)}.")
    if not counts:
        return AssembledCorpus(works, _lookup_rows(index, found))
    works = _folded(works, found, index, notes)
    remaining = set(works.papers["paper_id"])
    found = [one for one in found if one.paper_id in remaining]
    notes += _coverage(works.papers, found, title_of(index))
    works = replace(works, papers=_with_facts(works.papers, found))
    return AssembledCorpus(works, _lookup_rows(index, found), _history(index, found), _citations(found))


def _require_within_limits(papers: pl.DataFrame, index: IndexName) -> None:
    unnamed = papers.filter(pl.col("arxiv_id").is_null(), pl.col("doi_key").is_null()).height
    for number, limit, kind in ((papers.height, MOST_LOOKUPS, ""), (unnamed, MOST_TITLES, " by title alone")):
        if number > limit:
            raise IdeatraceError(
                f"corpus: {number:,} papers would be looked up at {title_of(index)}{kind}, and the limit is {limit:,}; "
                "select fewer, or set `citations: none` and leave out `fill_abstracts`"
            )


def _of(values: Mapping[str, object], dtype: pl.DataType | type[pl.DataType]) -> pl.Expr:
    """Each paper's value, or null."""
    names, column = pl.Series(list(values), dtype=pl.String), pl.Series(list(values.values()), dtype=dtype)
    return pl.col("paper_id").replace_strict(names, column, default=None, return_dtype=dtype)


def _with_arxiv_abstracts(papers: pl.DataFrame, answers: Answers) -> pl.DataFrame:
    ids = papers.filter(_LACKING, pl.col("source") != ARXIV)["arxiv_id"].drop_nulls().to_list()
    given = [paper for paper in answers.preprints(ids).values() if paper] if ids else []
    return papers.with_columns(
        pl.col("abstract").fill_null(_of({paper.arxiv_id: paper.abstract for paper in given}, pl.String)),
        published=_of({paper.arxiv_id: paper.submitted for paper in given}, pl.Date).fill_null(pl.col("published")),
    )


def _look_up(papers: pl.DataFrame, index: IndexName, references: bool, answers: Answers) -> list[_Match]:
    rows = papers.select("paper_id", "arxiv_id", "doi_key", "title", "authors", pl.col("published").dt.year()).rows()
    prefix, questions = own_id_prefix(index), []
    for paper_id, arxiv_id, doi, title, authors, year in rows:
        ids = Ids(arxiv_id, doi, paper_id.removeprefix(prefix) if paper_id.startswith(prefix) else None)
        questions.append(Question(ids, title, tuple(authors), year))
    lookups = answers.lookups(index, questions, references) if questions else {}
    found = [_checked(row[0], question, index, lookups) for row, question in zip(rows, questions, strict=True)]
    # Where its DOI led to another work, a paper may still be known by its arXiv id.
    misled = {
        at: replace(one.question, ids=Ids(one.question.ids.arxiv_id))
        for at, one in enumerate(found)
        if one.lookup.work and not one.work and one.question.ids.arxiv_id and one.question.ids.doi
    }
    lookups = answers.lookups(index, list(misled.values()), references) if misled else {}
    for at, question in misled.items():
        if (again := _checked(found[at].paper_id, question, index, lookups)).work:
            found[at] = again
    return found


def _checked(paper_id: str, question: Question, index: IndexName, lookups: Mapping[str, Lookup]) -> _Match:
    work, ids = (lookup := lookups[question.key]).work, question.ids
    by_doi = work and ids.doi and not (ids.arxiv_id and ids.arxiv_id == work.ids.arxiv_id)
    # OpenAlex files some preprints under another paper's record.
    by_location = work and index == "openalex" and ids.arxiv_id and not _bears_its_doi(work, ids)
    unrelated = (by_doi or by_location) and work and work.title and not titles_are_related(question.title, work.title)
    # The library may hold a match by title that an earlier release accepted.
    namesake = work and question.by_title and share_an_author(question.authors, work.authors) is False
    return _Match(paper_id, question, lookup, None if unrelated or namesake else work)


def _bears_its_doi(work: Work, ids: Ids) -> bool:
    return work.ids.doi in (f"{ARXIV_DOI}{ids.arxiv_id}", ids.doi or "")


def _folded(works: MergedPapers, found: Sequence[_Match], index: IndexName, notes: list[str]) -> MergedPapers:
    """Papers that the index knows as one work become one, unless each has an arXiv id of its own."""
    names = _of({one.paper_id: one.work.ids.service_id for one in found if one.work}, pl.String)
    groups = (
        works.papers.with_columns(service_id=names)
        .filter(pl.col("service_id").is_not_null(), pl.col("service_id").is_duplicated())
        .sort(pl.col("arxiv_id").is_null(), pl.col("doi_key").is_null(), "paper_id")
        .with_columns(kept=pl.col("paper_id").first().over("service_id"))
        .filter(pl.col("arxiv_id").is_null() | (pl.col("paper_id") == pl.col("kept")))
        .filter(pl.col("kept").is_duplicated())
    )
    if groups.is_empty():
        return works
    fields = ["abstract", "published", "venue", "doi", "citation_count"]
    merged = groups.group_by(paper_id="kept").agg(pl.col(fields).drop_nulls().first())
    gone = groups.filter(pl.col("paper_id") != pl.col("kept"))
    notes.append(f"Merged {counted(gone.height, 'more duplicate')} that {title_of(index)} knows under another id.")
    renamed = pl.col("paper_id").replace(gone["paper_id"], gone["kept"])
    unlisted = groups.join(works.duplicates, on="paper_id", how="anti").select(works.duplicates.columns)
    return replace(
        works,
        papers=works.papers.join(gone, on="paper_id", how="anti", maintain_order="left").update(merged, on="paper_id"),
        aliases=works.aliases.with_columns(renamed),
        duplicates=pl.concat([works.duplicates, unlisted]).with_columns(renamed),
    )


def _with_facts(papers: pl.DataFrame, found: Sequence[_Match]) -> pl.DataFrame:
    """The index's count replaces a source's, so that counts compare. A date or a venue only fills a gap."""
    works = {one.paper_id: one.work for one in found if one.work}
    return papers.with_columns(
        pl.col("published").fill_null(_of({name: day_published(work) for name, work in works.items()}, pl.Date)),
        pl.col("venue").fill_null(_of({name: work.venue for name, work in works.items()}, pl.String)),
        citation_count=_of({name: work.citation_count for name, work in works.items()}, pl.Int64),
    )


def _coverage(papers: pl.DataFrame, found: Sequence[_Match], service: str) -> Iterator[str]:
    days = sorted({one.lookup.day for one in found})
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[-1]}"
    yield f"Citation counts and references are those of {service} {when}."
    if unknown := [one.paper_id for one in found if one.work is None]:
        dropped = papers.filter(pl.col("paper_id").is_in(unknown))["citation_count"].count()
        own = (
            f" The sources' own counts for {dropped:,} of them are not used, being of another kind." if dropped else ""
        )
        yield f"{service} did not find {len(unknown):,} of {len(found):,} papers; their counts are unknown.{own}"
    statuses = Counter(one.lookup.references_status for one in found if one.work)
    for status, verb in (("withheld", "withholds"), ("unknown", "does not have")):
        if statuses[status]:
            yield f"{service} {verb} the references of {counted(statuses[status], 'paper')}, so the graph lacks them."


def _lookup_rows(index: IndexName, found: Sequence[_Match]) -> pl.DataFrame:
    rows = []
    for one in found:
        work, lookup = one.work, one.lookup
        row = {"paper_id": one.paper_id, "service": index, "counted_on": lookup.day}
        row["status"] = "found" if work else "other_work" if lookup.work else "not_found"
        row["asked_by"] = "title" if one.question.by_title else "id"
        row["references_status"] = lookup.references_status if work else "unknown"
        row["abstract_status"] = work.abstract_status if work else "unknown"
        if work:
            row |= {name: getattr(work, name) for name in ("citation_count", "influential_count", "reference_count")}
            row["service_id"] = work.ids.service_id
        rows.append(row)
    return pl.DataFrame(rows, PAPER_LOOKUPS.schema)


def _history(index: IndexName, found: Sequence[_Match]) -> pl.DataFrame:
    rows = [
        (one.paper_id, index, count.day, count.citations, count.influential)
        for one in found
        if one.work
        for count in one.lookup.counts
    ]
    return pl.DataFrame(rows, CITATION_HISTORY.schema, orient="row")


def _citations(found: Sequence[_Match]) -> pl.DataFrame:
    """A cited work is a paper of the corpus if they share an id that no other paper has."""
    known = [one for one in found if one.work]
    pairs = [
        (name, one.paper_id)
        for one in found
        for name in (one.question.ids.arxiv_id, one.question.ids.doi, one.work and one.work.ids.service_id)
        if name
    ]
    names = pl.DataFrame(pairs, {"name": pl.String, "cited_id": pl.String}, orient="row").unique("name", keep="none")
    parts = [pl.DataFrame(schema=CITATIONS.schema)]
    for start in range(0, len(known), _BATCH):
        batch = known[start : start + _BATCH]
        lists = pl.DataFrame({"citing_id": [one.paper_id for one in batch], "name": [o.lookup.cited for o in batch]})
        cited = lists.with_columns(pl.col("name").str.split(" ")).explode("name").join(names, on="name")
        parts.append(cited.select(CITATIONS.schema.names()).unique())
    return pl.concat(parts).filter(pl.col("citing_id") != pl.col("cited_id"))
