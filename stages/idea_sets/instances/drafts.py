"""An instance before any model has seen it, from the corpus or from the user's files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from ....models.idea_sets.cards import Card
from ....sources.datasets.instances import InstanceFile, InstanceRecord, SourceRecord, read_instances
from ....studies.errors import IdeatraceError
from ....studies.sections.idea_sets import Instances
from ....warehouse.ledger import digest

CORPUS = "corpus"


@dataclass(frozen=True)
class Paper:
    paper_id: str
    title: str
    abstract: str
    published: date | None


@dataclass(frozen=True)
class Draft:
    """`candidates` may become its sources, in this order."""

    instance_id: str
    target: Paper
    split: str
    candidates: tuple[Paper, ...]
    origin: str = CORPUS
    domain: str | None = None
    gold: Card | None = None
    status: str = "ok"


def seeded(names: Iterable[str], *seed: object) -> list[str]:
    """In an order in which no name's place among the others depends on which more there are."""
    return sorted(names, key=lambda name: digest(*seed, name))


def first_words(text: str, count: int | None) -> str:
    return " ".join(text.split()[:count])


def imported_drafts(settings: Instances, papers: pl.DataFrame) -> list[Draft]:
    """Every line of every file. A paper that is named by its id alone is taken from the corpus."""
    places: dict[str, str] = {}
    drafts = []
    for path in settings.files:
        for line, draft in _drafts(settings, path, papers):
            if draft.instance_id in places:
                raise IdeatraceError(
                    f"{path}, line {line}: id: repeats the instance of {places[draft.instance_id]}; "
                    "remove one, or give each an `id` of its own"
                )
            places[draft.instance_id] = f"{path.name}, line {line}"
            drafts.append(draft)
    return drafts


def _drafts(settings: Instances, path: Path, papers: pl.DataFrame) -> Iterator[tuple[int, Draft]]:
    file = read_instances(path)
    named = papers.filter(pl.col("paper_id").is_in([name for name in file.ids.values() if name]))
    rows = named.select("paper_id", "title", pl.col("abstract").fill_null(""), "published").iter_rows()
    corpus = {row[0]: Paper(*row) for row in rows}
    for line, record in file.records.items():
        sources = tuple(_source(source, file, corpus) for source in record.sources)
        for number, source in enumerate(sources, 1):
            if problem := _unusable(settings, source, sources[: number - 1]):
                raise IdeatraceError(f"{path}, line {line}: sources[{number}]: {problem}")
        gold = record.gold and Card(record.gold.gap or "", record.gold.claim or "", record.gold.method or "")
        name = record.id or file.ids[record.target_id] or _content_id(record, sources, gold)
        target_id = file.ids[record.target_id or record.id] or name
        if record.target_id is None and target_id.isdecimal():
            # It only counts the file's lines, and a source or another file's target may have the same number.
            target_id = f"{path.stem}#{target_id}"
        known = corpus.get(target_id, Paper(target_id, "", "", None))
        published = file.dates[record.published] or known.published
        target = Paper(target_id, record.title or known.title, known.abstract, published)
        early = record.split == "test" and published and settings.cutoff and published <= settings.cutoff
        status = "before_cutoff" if early else "ok"
        yield line, Draft(name, target, record.split, sources, path.name, record.domain, gold, status)


def _source(record: SourceRecord, file: InstanceFile, corpus: dict[str, Paper]) -> Paper:
    name = file.ids[record.id] or f"source#{digest(record.title, record.abstract)[:12]}"
    given = Paper(name, record.title or "", record.abstract or "", file.dates[record.published])
    known = corpus.get(name)
    if known is None or given.title or given.abstract:
        return given
    return Paper(name, known.title, known.abstract, given.published or known.published)


def _unusable(settings: Instances, source: Paper, earlier: tuple[Paper, ...]) -> str | None:
    if not (source.title or source.abstract):
        return f'"{source.paper_id}" has no `title` or `abstract`, and is not in the corpus'
    if not source.title and settings.source_words == 0:
        return "has no `title`, and `source_words: 0` shows only titles"
    if any((source.title, source.abstract) == (other.title, other.abstract) for other in earlier):
        return "repeats an earlier source"
    return None


def _content_id(record: InstanceRecord, sources: tuple[Paper, ...], gold: Card | None) -> str:
    """Unlike a line's number, it survives edits to the rest of the file."""
    shown = [(source.title, source.abstract) for source in sources]
    return f"i{digest(record.split, record.title, shown, gold and gold.parts)[:16]}"
