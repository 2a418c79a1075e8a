"""The field of each instance."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from ....methods.matching.titles import title_keys
from ....models.calls import Calls
from ....models.idea_sets.judges import CardEmbedder
from ....sources.fields.identifiers import canonical
from ....sources.files.formats import PARQUET
from ....sources.papers.arxiv_snapshot import is_snapshot
from ....sources.papers.id_lists import is_id_list
from ....sources.papers.paper_files import read_rows
from ....studies.schema import Study, required
from .drafts import CORPUS, Draft


def with_domains(study: Study, calls: Calls, papers: pl.DataFrame, drafts: Sequence[Draft]) -> list[Draft]:
    """An imported instance keeps the domain that its file gives."""
    lacking = [draft for draft in drafts if draft.domain is None]
    targets = papers.filter(pl.col("paper_id").is_in([d.instance_id for d in lacking if d.origin == CORPUS]))
    found: dict[str, str | None] = {}
    match required(study.instances).domain_rule:
        case "venue":
            found = dict(targets.select("paper_id", "venue").iter_rows())
        case "category" if targets.height:
            found = _categories(study, targets)
        case "nearest":
            found = _nearest(study, calls, lacking)
    return [replace(draft, domain=draft.domain or found.get(draft.instance_id)) for draft in drafts]


def _categories(study: Study, targets: pl.DataFrame) -> dict[str, str | None]:
    """By id, or by title for a paper that the corpus names otherwise than its file. The first file wins."""
    files = [_read_categories(source.file) for source in required(study.corpus).sources if source.file]
    if not files:
        return {}
    given, spelled = pl.concat(files).reverse(), title_keys(pl.col("title"))
    by_id = dict(given.select("paper_id", "category").iter_rows())
    by_title = dict(given.select(spelled, "category").iter_rows())
    return {name: by_id.get(name) or by_title.get(title) for name, title in targets.select("paper_id", spelled).rows()}


def _read_categories(path: Path) -> pl.DataFrame:
    """`paper_id`, `title` and `category` of the rows that have one. The corpus keeps none, and only tables do."""
    extension = path.suffix.lower()
    if extension not in (*PARQUET, ".jsonl", ".ndjson", ".csv", ".tsv") or is_id_list(path) or is_snapshot(path):
        return pl.DataFrame(schema=dict.fromkeys(("paper_id", "title", "category"), pl.String))
    sheet = read_rows(path, category=("domain", "category", "primary_category", "field"))
    rows = pl.DataFrame([sheet.text(column) for column in ("arxiv", "id", "doi", "title", "category")])
    named = rows.drop_nulls("category").with_columns(paper_id=canonical(pl.coalesce("arxiv", "id", "doi")))
    return named.select("paper_id", "title", "category")


def _nearest(study: Study, calls: Calls, drafts: Sequence[Draft]) -> dict[str, str | None]:
    names, texts = required(study.instances).domains, {draft.instance_id: _about(draft) for draft in drafts}
    vectors = CardEmbedder(calls, required(study.embedder)).vectors([*names, *texts.values()]) if texts else {}
    if calls.estimates is not None:
        return {}
    return {key: max(names, key=lambda name: float(vectors[name] @ vectors[text])) for key, text in texts.items()}


def _about(draft: Draft) -> str:
    """The target; for an imported instance that says nothing of it, the gold card or else the sources."""
    own = f"{draft.target.title}\n\n{draft.target.abstract or (draft.gold.text if draft.gold else '')}".strip()
    return own or "\n".join(source.title or source.abstract for source in draft.candidates)
