"""Dates as people write them. One that can be read in two ways is refused."""

import re
from datetime import UTC, date, datetime, timedelta

import polars as pl
from dateutil import parser

from ..files.sheet import Sheet

_TIME = r"(?i),?[T ]\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AP]M)? ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$"
_YEAR_LAST = r"^(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4})$"
_NUMERIC = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})(?:\.0)?",
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)",
        r"(?P<year>\d{4})[-/.] ?(?P<month>\d\d?)[-/.] ?(?P<day>\d\d?)\.?",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<month>\d\d?)[-/.](?P<year>\d{4})",
    )
]
_UNDATED = {"n.d.", "n.d", "no date", "unknown", "in press", "forthcoming"}
_YEARS = range(1500, 2200)
_ADVICE = "write dates as 2017-06-12, 2017-06 or 2017"


def read_dates(sheet: Sheet, column: str) -> pl.Series:
    written = sheet.text(column)
    days = written.str.replace(_TIME, "")
    days = days.set(days.str.to_lowercase().is_in(_UNDATED).fill_null(False), None)
    day_first = _day_comes_first(sheet, days)
    spellings = days.drop_nulls().unique()
    parsed = pl.Series([_parse(text, day_first) for text in spellings], dtype=pl.Date)
    dates = days.replace_strict(spellings, parsed, default=None, return_dtype=pl.Date)
    sheet.refuse(written, days.is_not_null() & dates.is_null(), f"is not a date with a four-digit year; {_ADVICE}")
    return dates


def _day_comes_first(sheet: Sheet, days: pl.Series) -> bool:
    """Whether the column's dates that end in the year begin with the day, as a number above 12 shows."""
    first, second = (days.str.extract(_YEAR_LAST, group).cast(pl.Int32, strict=False) for group in (1, 2))
    day_first, month_first = ((first > 12) & (second <= 12)).any(), ((second > 12) & (first <= 12)).any()
    if day_first == month_first:
        reason = "the column has both orders" if day_first else "nothing in the column says which"
        sheet.refuse(
            days,
            (first != second) & (first <= 12) & (second <= 12) if not day_first else second > 12,
            f"may have the day or the month first, and {reason}; {_ADVICE}",
        )
    return day_first


def _parse(text: str, day_first: bool) -> date | None:
    try:
        day = _date(text, day_first)
    except (ValueError, OverflowError):
        return None
    return day if day and day.year in _YEARS else None


def _date(text: str, day_first: bool) -> date | None:
    if match := re.match(_YEAR_LAST, text):
        first, second, year = map(int, match.groups())
        return date(year, second, first) if day_first else date(year, first, second)
    for pattern in _NUMERIC:
        if match := pattern.fullmatch(text):
            return date(**{"month": 1, "day": 1} | {part: int(value) for part, value in match.groupdict().items()})
    # pandas writes dates to JSON as milliseconds since 1970.
    if re.fullmatch(r"-?\d{6,8}00000", text):
        return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=int(text))).date()
    # dateutil guesses, so it gets only what has a month's name and a whole year and leaves nothing to guess.
    names = parser.parserinfo()
    years = re.findall(r"(?<!\d)\d{4}(?!\d)", text)
    if len(years) == 1 and sum(names.month(word) is not None for word in re.findall(r"[A-Za-z]+", text)) == 1:
        day = parser.parse(text, default=datetime(1, 1, 1), ignoretz=True).date()
        return day if day.year == int(years[0]) else None
    return None
