"""The charts of position and length."""

from collections.abc import Iterator

import polars as pl

from . import charts
from .attribution_summary import Attributed
from .figures import Figure, about_attribution, about_bars, figure, with_spans
from .study_view import StudyView
from .trust import DESIGNS, best_regression, shuffled_shares
from .wording import counted, counted_range, in_topics, interval, left_out, percent, spaced

_MOST_POSITIONS = 12


def trust_figures(view: StudyView, attributed: Attributed) -> Iterator[Figure]:
    about = about_attribution(attributed)
    if len(shuffled := shuffled_shares(view, attributed)) and len(attributed.shares):
        original = attributed.shares.filter(order="position").with_columns(design=pl.lit("original"))
        rows = pl.concat([original, shuffled], how="diagonal_relaxed")
        yield figure(
            "Share by position, with the order shuffled",
            "Under balanced orders every paper visits every position, so what is left is the position's own pull.",
            charts.position_curves(list(DESIGNS.values())),
            with_spans(rows, percent).with_columns(series=pl.col("design").replace(DESIGNS)),
            "series place share low high interval components left_out",
            lambda rows: [
                *about,
                f"n = {counted_range(rows['components'], 'component')} of ideas a curve",
                *about_bars(rows, "share"),
            ],
            table="share_curves",
        )
    terms = best_regression(view, attributed.proxy).with_columns(
        place=pl.col("term").str.extract(r"^position (\d+)$").cast(pl.Int64),
        kind=pl.col("term").is_in(["length", "relevance"]).not_(),
    )
    terms = terms.filter(pl.col("place").fill_null(0) <= _MOST_POSITIONS).sort("place", "kind", "term", nulls_last=True)
    if len(terms):
        first = terms.row(0, named=True)
        points = terms.with_columns(pl.col("low", "high") * 100, effect=100 * pl.col("coefficient"))
        spreads = [interval(low, high, 1) for low, high in points.select("low", "high").rows()]
        size = counted(first["sets"], "set") + in_topics(first) + left_out(first["left_out"], "prompt")
        yield figure(
            "What moves a paper's share",
            "A regression within prompts. Positions are against the first, length is for twice the words, relevance is "
            "for 0.1 of cosine similarity, and a reason is against its strategy's commonest.",
            charts.coefficients(),
            points.with_columns(
                term=pl.Series([spaced(term) for term in terms["term"]]), interval=pl.Series(spreads)
            ).with_row_index("row"),
            "row term unit effect low high interval",
            lambda _: [
                *about,
                f"{DESIGNS[first['design']]}; n = {size}",
                *about_bars(terms, "coefficient"),
            ],
            table="share_regressions",
        )
