"""Files of references that a model suggested elsewhere."""

from pathlib import Path

import polars as pl

from ...studies.errors import IdeatraceError
from ..fields.authors import read_authors
from ..fields.dates import read_dates
from ..files.formats import read_sheet
from ..files.sheet import Layout, Sheet

DEFAULT_MODEL = "imported"
_LAYOUT = Layout(
    "suggestions",
    {
        "focal_id": ("focal_id", "focal"),
        "focal_title": ("focal_title",),
        "number": ("number", "citation_number", "slot"),
        "title": ("title",),
        "authors": ("authors", "author"),
        "author_count": ("author_count", "number_of_authors"),
        "et_al": ("et_al",),
        "year": ("year", "publication_year"),
        "venue": ("venue", "publication_venue", "journal"),
        "model": ("model",),
        "variant": ("variant", "strategy"),
        "run": ("run",),
        "status": ("status",),
    },
    required=("number", "title"),
    identifiers=("focal_id",),
    most_rows=2_000_000,
)
_ET_AL = r"(?i)[\s,;]*(?:(?:\band\b|&)\s*)?(?:\bet\.?\s?al\b\.?|\bothers\b\.?|\.\.\.|…)"
_VARIANT = r"^(vanilla|iterative)(?:[ _-]?([0-9]{1,4}))?$"


def read_suggestions(path: Path) -> pl.DataFrame:
    """Each row with its `place`. A `number` that is no whole number is null: models write such, too."""
    sheet = read_sheet(path, _LAYOUT)
    if sheet.rows.is_empty():
        raise IdeatraceError(f"{path}: holds no suggestion; write one a row, with focal_id, number and title")
    focal_id, focal_title = sheet.text("focal_id"), sheet.text("focal_title")
    if focal_id.is_null().all() and focal_title.is_null().all():
        raise IdeatraceError(f"{path}: names no audited paper; add a column named focal_id or focal_title")
    variant = sheet.text("variant").str.to_lowercase().fill_null("vanilla")
    sheet.refuse(variant, ~variant.str.contains(_VARIANT), "is not a variant; write vanilla or iterative")
    written_run = sheet.text("run").fill_null(variant.str.extract(_VARIANT, 2)).fill_null("1")
    run = _whole(written_run)
    sheet.refuse(written_run, run.fill_null(0) < 1, "is not a run; number the runs from 1")
    authors, et_al = listed_authors(sheet)
    et_al |= sheet.text("et_al").str.to_lowercase().is_in(["true", "yes", "1"]).fill_null(False)
    return pl.DataFrame(
        {
            "place": f"{path}, {sheet.unit} " + sheet.rows["line"].cast(pl.String),
            "focal_id": focal_id,
            "focal_title": focal_title,
            "model": sheet.text("model").fill_null(DEFAULT_MODEL),
            "variant": variant.str.extract(_VARIANT, 1),
            "run": run,
            "number": _whole(sheet.text("number")),
            "status": sheet.text("status").str.to_lowercase(),
            "title": sheet.text("title"),
            "authors": authors,
            "et_al": et_al,
            "author_count": _whole(sheet.text("author_count")),
            "year": read_dates(sheet, "year").dt.year(),
            "venue": sheet.text("venue"),
        }
    )


def listed_authors(sheet: Sheet) -> tuple[pl.Series, pl.Series]:
    """Each row's names, and whether the list was cut short."""
    if "authors" not in sheet.rows.columns:
        return read_authors(sheet), pl.repeat(False, sheet.rows.height, eager=True)
    cells = sheet.rows["authors"]
    if cells.dtype == pl.List:
        cut = cells.list.join(";").str.contains(_ET_AL)
        bare = cells.list.eval(pl.element().str.replace_all(_ET_AL, ""))
    else:
        cut, bare = cells.str.contains(_ET_AL), cells.str.replace_all(_ET_AL, "")
    return read_authors(Sheet(sheet.path, sheet.rows.with_columns(authors=bare), sheet.unit)), cut.fill_null(False)


def _whole(written: pl.Series) -> pl.Series:
    return written.str.extract(r"^\[?([0-9]{1,9})(?:[.,]00?)?\]?$", 1).cast(pl.Int32)
