"""The leaderboard's figures, each with its rows, its n and its warnings."""

from collections.abc import Callable, Iterator

import polars as pl

from . import leaderboard_charts
from .figures import Figure, figure
from .leaderboard_view import ENTRY, MEASURES, Board, Way, bounds
from .study_view import distinct, total
from .wording import counted_range, left_out

MOST_DOMAINS = 12
_COLUMNS = "generator mode entry rank value low high interval instances left_out"
_BARS = "Bars are 95% intervals over instances."


def _drawn(board: Board, way: Way, rows: pl.DataFrame) -> pl.DataFrame:
    """In the order of the measures, then of rank."""
    rows = way.of(rows).filter(pl.col("measure").is_in(list(MEASURES)))
    rows = rows.join(board.ranked(way).select(*ENTRY, "rank"), on=ENTRY)
    rows = rows.with_columns(interval=pl.Series([bounds(row) for row in rows.to_dicts()], dtype=pl.String))
    return rows.sort(pl.col("measure").cast(pl.Enum(list(MEASURES))), "place", "domain", "rank")


def _subtitle(way: Way) -> Callable[[pl.DataFrame], list[str]]:
    def lines(rows: pl.DataFrame) -> list[str]:
        n = counted_range(rows.drop_nulls("value")["instances"], "instance")
        return [f"As {way.label}; n = {n} a point{left_out(total(rows, 'left_out'))}", *way.warnings]

    return lines


def _estimates(way: Way, title: str, caption: str, rows: pl.DataFrame, row: str, order: pl.Expr) -> Iterator[Figure]:
    if rows["value"].count():
        names = {measure: way.name(measure) for measure in MEASURES}
        yield figure(
            title,
            f"{caption} {_BARS}",
            leaderboard_charts.estimates(row),
            rows.with_columns(pl.col("measure").replace(names), order=order),
            f"{_COLUMNS} order" + f" {row}" * (row != "entry"),
            _subtitle(way),
            ("measure",),
            "value",
            table="leaderboard",
        )


def ranking_figures(board: Board, way: Way) -> Iterator[Figure]:
    rows = _drawn(board, way, board.overall)
    yield from _estimates(way, "{measure}", "The entries, in order of rank.", rows, "entry", pl.col("rank"))

    grounding = board.overall.filter(measure="grounding").drop_nulls("value")
    grounding = pl.concat([way.of(grounding), grounding.filter(basis="attribution")]).select(
        *ENTRY, grounding="basis", grounded="value", grounded_low="low", grounded_high="high"
    )
    both = grounding.join(rows.filter(measure="utility"), on=ENTRY, maintain_order="left")
    if both["value"].count():
        proxies = [f"For {name}, by the proxy {proxy}." for name, proxy in board.proxies()]
        yield figure(
            "Utility against {grounding} grounding",
            f"A generator can gain utility by leaving its sources behind, and then lies high and to the left. {_BARS}",
            leaderboard_charts.utility_and_grounding(),
            both,
            f"{_COLUMNS} grounded grounded_low grounded_high",
            lambda rows: _subtitle(way)(rows) + proxies * (rows["grounding"][0] == "attribution"),
            ("grounding",),
            "value",
            table="leaderboard",
        )


def breakdown_figures(board: Board, way: Way) -> Iterator[Figure]:
    places = _drawn(board, way, board.rows.drop_nulls("place")).with_columns(card=pl.format("Card {}", "place"))
    caption = "By place in the set. Sampled cards are drawn independently, so their places differ only by chance."
    yield from _estimates(way, "{measure} by place", caption, places, "card", pl.col("place"))

    sizes = board.rows.filter(measure="failed").drop_nulls("domain").group_by("domain").agg(pl.col("instances").max())
    if len(sizes) > 1:
        largest = sizes.sort(-pl.col("instances"), "domain").head(MOST_DOMAINS).select("domain").with_row_index("size")
        domains = _drawn(board, way, board.rows.join(largest, on="domain"))
        count = len(distinct(sizes, "domain"))
        caption = f"The {MOST_DOMAINS} largest of {count:,} domains." if count > MOST_DOMAINS else "By domain."
        yield from _estimates(way, "{measure} by domain", caption, domains, "domain", pl.col("size"))
