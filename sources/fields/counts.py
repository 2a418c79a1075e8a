"""Citation counts, with or without thousands separators."""

import polars as pl

from ..files.sheet import Sheet

# A count is whole, so a separator before three digits groups thousands, and a decimal part can only be zeros.
_COUNT = r"^\+?([0-9]{1,12}|[1-9][0-9]{0,2}(?:[,. '’][0-9]{3}){1,3})(?:[.,]00?)?$"
_EXPONENT = r"^[0-9]\.?([0-9]*)[eE]\+?([0-9]{1,2})$"


def read_counts(sheet: Sheet, column: str) -> pl.Series:
    written = sheet.text(column)
    round_thousands = written.str.contains(r"^\d{1,3}[.,]000$")
    if round_thousands.all():
        sheet.refuse(written, round_thousands, "may be thousands or have three decimals; write counts as plain digits")
    counts = written.str.extract(_COUNT, 1).str.replace_all(r"\D", "").cast(pl.Int64)
    counts = counts.fill_null(_from_exponents(sheet, written))
    sheet.refuse(
        written,
        written.is_not_null() & counts.is_null(),
        "is not a citation count; write a whole number of 0 or more, or leave the cell empty if it is unknown",
    )
    return counts


def _from_exponents(sheet: Sheet, written: pl.Series) -> pl.Series:
    """Only where every digit is given: 1.2E+05 is what a spreadsheet leaves of 123,456."""
    exact = written.str.extract(_EXPONENT, 1).str.len_chars() >= written.str.extract(_EXPONENT, 2).cast(pl.Int32)
    sheet.refuse(written, ~exact, "may have been rounded to fit its exponent; write counts as plain digits")
    numbers = written.cast(pl.Float64, strict=False)
    return numbers.set(~(exact & (numbers % 1 == 0)).fill_null(False), None).cast(pl.Int64, strict=False)
