"""The strategies' literature sets side by side, topics pooled."""

from collections.abc import Callable, Iterator

import polars as pl

from . import charts
from .figures import Figure, figure
from .layout import Block, Grid
from .study_view import StudyView, total
from .wording import counted, counted_range, left_out, number, percent, whole

# Imports may bring any number of labels, and the overlap chart grows with its square.
_MOST_STRATEGIES = 12
_BASES = {
    "count_percentile": ("By citation count", "uncounted"),
    "corpus_percentile": ("By citations in the corpus", "off_graph"),
}


def set_blocks(view: StudyView) -> Iterator[Block]:
    if not view.has("strategy_sets"):
        return
    pooled = view["strategy_sets"].filter(pl.col("topic").is_null())
    strategies = pooled.drop_nulls("strategy")
    shown = strategies.head(_MOST_STRATEGIES)
    sentences = ["Topics are pooled. A paper counts once for each place that it takes in a set, fillers too."]
    if (together := pooled.filter(pl.col("strategy").is_null()).row(0, named=True))["pool"]:
        sentences.append(
            f"Together the sets show {together['pool_shown']:,} of the {together['pool']:,} papers in their topics' "
            f"pools ({percent(together['pool_coverage'])})."
        )
    if len(shown) < len(strategies):
        sentences.append(f"The first {len(shown)} of {len(strategies):,} strategies are shown.")
    figures = [*_bars(shown), *_percentiles(shown), *_overlap(view, shown["strategy"].to_list())]
    yield Block(figures, [_summary(shown)], "Literature sets", text=" ".join(sentences))


def _bars(strategies: pl.DataFrame) -> Iterator[Figure]:
    def bars(
        title: str, caption: str, spec: charts.Spec, column: str, label: Callable[[float], str], lost: str | None
    ) -> Iterator[Figure]:
        if not len(measured := strategies.drop_nulls(column)):
            return
        n = f"n = {counted_range(measured['sets'], 'set')} a strategy"
        n += left_out(total(strategies, lost), "place") if lost else ""
        rows = measured.with_columns(value=column, label=pl.Series([label(value) for value in measured[column]]))
        yield figure(title, caption, spec, rows, "strategy value label sets", lambda _: [n], table="strategy_sets")

    yield from bars(
        "Age of the papers shown",
        "Age is counted back from the corpus's newest paper. Papers without a date are left out.",
        charts.set_bars("Median age in days", ",d"),
        "median_age_days",
        lambda days: number(days, 0),
        "undated",
    )
    yield from bars(
        "Links within a set",
        "The pairs of papers in a set of which one cites the other.",
        charts.set_bars("Pairs that are linked", "~%"),
        "link_density",
        percent,
        "off_graph",
    )
    yield from bars(
        "How much of the pool is ever shown",
        "The papers of a topic's pool that are in at least one of the strategy's sets for it.",
        charts.set_bars("Papers of the pool", "~%"),
        "pool_coverage",
        percent,
        None,
    )


def _percentiles(strategies: pl.DataFrame) -> Iterator[Figure]:
    bases = {column: basis for column, basis in _BASES.items() if strategies[column].count()}
    if not bases:
        return
    places = total(strategies, "places")
    subtitle = [
        f"{name}: n = {counted(places - total(strategies, lost), 'place')}{left_out(total(strategies, lost))}"
        for name, lost in bases.values()
    ]
    rows = [strategies.select("strategy", basis=pl.lit(name), value=column) for column, (name, _) in bases.items()]
    yield figure(
        "Citation percentile of the papers shown",
        "A paper drawn at random from the corpus averages 50. The most_cited strategy ranks by citation count, and "
        "falls back on citations in the corpus for papers without one.",
        charts.set_percentiles([name for name, _ in bases.values()]),
        pl.concat(rows),
        "strategy basis value",
        lambda _: subtitle,
        value="value",
        table="strategy_sets",
    )


def _overlap(view: StudyView, strategies: list[str]) -> Iterator[Figure]:
    if not view.has("set_overlap"):
        return
    pairs = view.query(
        """select strategy, other_strategy, shared_papers, set_pairs from set_overlap
           where study = $study and topic is null and set_pairs > 0 and strategy in $shown and other_strategy in $shown
           order by all""",
        shown=strategies,
    )
    if len(pairs):
        yield figure(
            "Papers that two sets share",
            "The mean over pairs of sets for the same topic. The diagonal compares a strategy's sets with each other.",
            charts.set_overlap(),
            pairs.with_columns(label=pl.Series([number(shared, 2) for shared in pairs["shared_papers"]])),
            "strategy other_strategy shared_papers set_pairs label",
            lambda rows: [f"n = {counted_range(rows['set_pairs'], 'pair')} of sets a square"],
            table="set_overlap",
        )


def _summary(strategies: pl.DataFrame) -> Grid:
    columns: dict[str, tuple[str, Callable[..., str]]] = {
        "Sets": ("sets", whole),
        "Places": ("places", whole),
        "Distinct papers": ("papers", whole),
        "Median age, days": ("median_age_days", lambda days: number(days, 0)),
        "No date": ("undated", whole),
        "Percentile by count": ("count_percentile", lambda value: number(value, 1)),
        "No count": ("uncounted", whole),
        "Percentile in corpus": ("corpus_percentile", lambda value: number(value, 1)),
        "Linked pairs": ("link_density", percent),
        "Not in graph": ("off_graph", whole),
        "Pool shown": ("pool_coverage", percent),
        "Outside pool": ("outside_pool", whole),
    }
    rows = [
        [row["strategy"], *(write(row[name]) for name, write in columns.values())]
        for row in strategies.iter_rows(named=True)
    ]
    caption = (
        "The sets of each strategy. Percentiles are by citation count and by citations in the corpus. "
        "No date, No count, Not in graph and Outside pool count places."
    )
    return Grid(caption, ["Strategy", *columns], rows)
