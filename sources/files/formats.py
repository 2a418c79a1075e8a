"""Opens a file with the reader that its extension names."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

import polars as pl
from wosfile.read import sniff_encoding

from ...studies.errors import IdeatraceError
from .delimited import read_delimited
from .json_lines import read_json_lines
from .parquet import read_parquet
from .sheet import Layout, Sheet

MOST_BYTES = 20 * 10**9
PARQUET = (".parquet", ".pq")
DELIMITED = (".csv", ".tsv", ".tab", ".txt")
JSON_LINES = (".jsonl", ".ndjson", ".json")
_TEXT_READERS = {
    **dict.fromkeys(DELIMITED, read_delimited),
    **dict.fromkeys(JSON_LINES, read_json_lines),
}


def read_sheet(path: Path, layout: Layout) -> Sheet:
    extension = path.suffix.lower()
    if extension not in PARQUET and extension not in _TEXT_READERS:
        raise IdeatraceError(
            f"{path}: the extension names no format that can be read; save the {layout.kind} as "
            "Parquet (.parquet), CSV (.csv, .tsv) or JSON Lines (.jsonl)"
        )
    with opened(path) as text, explained(path):
        return read_parquet(path, layout) if extension in PARQUET else _TEXT_READERS[extension](path, text, layout)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        kind = "Parquet" if path.suffix.lower() in PARQUET else "text"
        reason = str(error).splitlines()[0]
        raise IdeatraceError(f"{path}: cannot be read as {kind} ({reason}); export or copy it again") from None


@contextmanager
def opened(path: Path, *, utf16: bool = False) -> Iterator[TextIO]:
    """The file as UTF-8 text or, with `utf16`, in the encoding that its byte-order mark names."""
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise IdeatraceError(
                f"{path}: is {size / 1e9:,.1f} GB and the limit is {MOST_BYTES / 1e9:g} GB; keep fewer rows or columns"
            )
        with (
            path.open("rb") as raw,
            TextIOWrapper(raw, sniff_encoding(raw) if utf16 else "utf-8-sig", newline="") as text,
        ):
            yield text
    except UnicodeError:
        raise IdeatraceError(
            f'{path}: is not UTF-8 text; save it again as UTF-8 (in a spreadsheet, "CSV UTF-8")'
        ) from None
    except OSError as error:
        raise IdeatraceError(
            f"{path}: cannot be read ({error.strerror or error}); check the path and its permissions"
        ) from None
