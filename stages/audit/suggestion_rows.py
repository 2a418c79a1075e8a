"""Rows of `suggestions`, from what a model wrote or from a file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

import polars as pl

from ...methods.matching.titles import title_keys
from ...models.interface import Failure
from ...sources.datasets.suggestions import listed_authors, read_suggestions
from ...sources.files.sheet import Sheet
from ...studies.errors import IdeatraceError, counted
from ...studies.sections.audit import CitationAudit
from ...warehouse.tables.audit import SUGGESTIONS

_RUN = ("model", "variant", "run")
_ANSWER = ("title", "year", "venue", "author_count")
_NO_REPLY = ("failed", *get_args(Failure.__annotations__["status"]))


def slots_of(focal_papers: pl.DataFrame, focal_references: pl.DataFrame) -> pl.DataFrame:
    """`focal_id` and `number` of each citation in the introduction of a paper that was read."""
    cited = focal_references.filter("in_introduction").join(focal_papers.filter(status="ok"), on="focal_id", how="semi")
    return cited.select("focal_id", "number").sort("focal_id", "number")


def written_rows(rows: Sequence[dict[str, Any]]) -> pl.DataFrame:
    """The rows' `authors` may be text. Its names do not depend on the other rows, as later prompts must not."""
    authors = [row.get("authors", ()) for row in rows]
    # A semicolon or a bracket would change how the whole column is read.
    authors = [one.replace("|", ";").strip("[]{} ") if isinstance(one, str) else one for one in authors]
    authors = [one.split(";") if isinstance(one, str) and ";" in one else one for one in authors]
    texts = pl.Series([one if isinstance(one, str) else None for one in authors], dtype=pl.String)
    lists = pl.Series([[] if isinstance(one, str) else list(one) for one in authors], dtype=pl.List(pl.String))
    (split, split_cut), (given, given_cut) = (
        listed_authors(Sheet(Path("a reply"), pl.DataFrame({"authors": cells}).with_row_index("line")))
        for cells in (texts, lists)
    )
    frame = pl.DataFrame([row | {"authors": []} for row in rows], SUGGESTIONS.schema)
    frame = frame.with_columns(authors=split.list.concat(given), et_al=split_cut | given_cut)
    fewer = (pl.col("author_count") > pl.col("authors").list.len()).fill_null(False)
    return _finished(frame.with_columns(et_al=pl.col("et_al") | fewer))


def imported_rows(
    audit: CitationAudit, focal_papers: pl.DataFrame, slots: pl.DataFrame, notes: list[str]
) -> pl.DataFrame:
    """Every slot of every run that the files name."""
    if not audit.suggestions:
        return pl.DataFrame(schema=SUGGESTIONS.schema)
    given = pl.concat(_placed(path, focal_papers, slots, notes) for path in audit.suggestions)
    # A stray row, such as a spreadsheet's totals, must not add a run of unanswered slots.
    runs = given.select(_RUN).unique()
    if clashing := sorted({model.title for model in audit.models} & set(runs["model"])):
        raise IdeatraceError(
            f'citation_audit.suggestions: "{clashing[0]}" is also one of `models`; give that one a `label`'
        )
    repeated = given.filter(pl.struct(SUGGESTIONS.key).is_duplicated()).sort(SUGGESTIONS.key, maintain_order=True)
    if repeated.height:
        first, second = repeated["place"][:2]
        raise IdeatraceError(
            f"{second}: answers the same slot as {first}; remove one, or tell them apart by model, variant or run"
        )
    rows = slots.join(runs, how="cross").join(given, on=SUGGESTIONS.key, how="left")
    answered = pl.col("title").is_not_null()
    missed = pl.when(pl.col("status").is_in(_NO_REPLY)).then("status").otherwise(pl.lit("unanswered"))
    return _finished(
        rows.with_columns(
            status=pl.when(answered).then(pl.lit("ok")).otherwise(missed),
            detail=pl.when(~answered).then(pl.lit("the file gives no title for it")),
            asked_again=False,
        )
    )


def _placed(path: Path, focal_papers: pl.DataFrame, slots: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """The rows of a file that answer a slot."""
    rows = read_suggestions(path)
    by_id = _paper_of(_plain_id, "focal_id", focal_papers, "focal_id", "arxiv_id", "doi")
    by_title = _paper_of(title_keys, "focal_title", focal_papers, "title")
    rows = rows.with_columns(focal_id=pl.coalesce(by_id, by_title))
    placed = rows.join(slots, on=["focal_id", "number"], how="semi", maintain_order="left")
    if placed.is_empty() and slots.height:
        raise IdeatraceError(
            f"{path}: no row answers a citation of an audited paper; give each row the paper's focal_id "
            f'(such as "{slots["focal_id"][0]}") or its focal_title, and a number that its introduction cites'
        )
    strays = rows.join(slots, on=["focal_id", "number"], how="anti", maintain_order="left")
    unknown = ~pl.col("focal_id").is_in(slots["focal_id"].implode()).fill_null(False)
    for cause, own in (
        ("naming no single paper that is audited", strays.filter(unknown)),
        ("a number that the paper's introduction does not cite", strays.filter(~unknown)),
    ):
        if own.height:
            notes.append(f"Left out {counted(own.height, 'suggestion')} for {cause}; the first is {own['place'][0]}.")
    return placed


def _plain_id(text: pl.Expr) -> pl.Expr:
    bare = text.str.to_lowercase().str.replace(r"^(?:arxiv:|doi:|https?://(?:doi\.org|arxiv\.org/abs)/)\s*", "")
    return bare.str.replace(r"^(\d{4}\.\d{4,5})v\d+$", "${1}")


def _paper_of(plain: Callable[[pl.Expr], pl.Expr], column: str, focal_papers: pl.DataFrame, *names: str) -> pl.Expr:
    """The paper that a column names; null where it names none, or several."""
    known = pl.concat(focal_papers.select("focal_id", name=plain(pl.col(name))) for name in names)
    known = known.filter(pl.col("name") != "").unique().unique("name", keep="none")
    return plain(pl.col(column)).replace_strict(known["name"], known["focal_id"], default=None, return_dtype=pl.String)


def _finished(rows: pl.DataFrame) -> pl.DataFrame:
    """Only an `ok` row holds an answer. The length of a list that was cut short is no count of the authors."""
    ok, listed, cut = pl.col("status") == "ok", pl.col("authors").list.len(), pl.col("et_al")
    stated = pl.when(pl.col("author_count") > 0).then(pl.max_horizontal("author_count", listed))
    rows = rows.with_columns(author_count=pl.coalesce(stated, pl.when(~cut & (listed > 0)).then(listed)))
    rows = rows.with_columns(
        *(pl.when(ok).then(name) for name in _ANSWER),
        authors=pl.when(ok).then("authors").otherwise([]),
        et_al=ok & cut.fill_null(False),
    )
    return rows.select(list(SUGGESTIONS.schema)).cast(SUGGESTIONS.schema)
