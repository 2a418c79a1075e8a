"""The report's sections on idea sets: the leaderboard, the kinds of idea, checks of the judges, and examples."""

from collections.abc import Iterator, Sequence

import polars as pl

from .layout import Block, Grid, Section
from .leaderboard_examples import example_blocks
from .leaderboard_figures import breakdown_figures, ranking_figures
from .leaderboard_findings import findings
from .leaderboard_taxonomy import taxonomy_blocks
from .leaderboard_view import ENTRY, MEASURES, Board, Way, cell
from .study_view import StudyView, distinct
from .wording import MISSING, SMALL_JUDGE, listed, percent

__all__ = ["findings", "sections"]

_OF_SETS = ("utility_with_failures", "utility", "set_reward", "yield", "distance")
_OF_CARDS = ("quality", "win_rate", "controlled_win_rate", "any_win", "grounding")
_COMPARED = ("utility_with_failures", "utility", "distance", "quality", "grounding")
_CHECKS = {
    "first_shown_wins": "First shown wins",
    "orders_agree": "Orders agree",
    "written_win_rate": "Win rate as written",
    "matched_win_rate": "At matched length",
    "matched_change": "Change",
}
_READING = (
    "An entry is a generator in one mode: set writes all its cards in one reply, and sampled writes each in a reply of "
    "its own. A set fails if any of its cards does. It then has no Creative Utility, set reward or Yield, so entries "
    "are ranked by a utility in which a malformed, truncated or refused card is worth 0. A cell gives a mean over "
    "instances, its 95% interval, and the instances behind it (n) and left out."
)


def sections(view: StudyView) -> list[Section]:
    if not view.has("leaderboard"):
        return []
    board = Board(view)
    blocks = [Block(text=_READING), *(block for way in board.ways for block in _way_blocks(board, way))]
    blocks += [_attribution(board), Block(grids=[_written(board)], heading="Failures and length")]
    return [
        Section("leaderboard", "Leaderboard", blocks),
        Section("kinds", "Kinds of idea", list(taxonomy_blocks(board))),
        Section("impact-checks", "Checks of the judges", list(_check_blocks(board))),
        Section("example-sets", "Example sets", list(example_blocks(board))),
    ]


def _grid(
    caption: str, labels: dict[str, pl.Expr], names: dict[str, str], rows: pl.DataFrame, value: str = "value"
) -> Grid:
    """A line for each value of the `labels`, in the order of the rows, and a column for each measure that is there."""
    rows = rows.filter(pl.col("measure").is_in(list(names))).with_columns(**labels)
    measures = [measure for measure in names if measure in rows["measure"]]
    lines = []
    for label, own in rows.group_by(list(labels), maintain_order=True):
        found = {row["measure"]: row for row in own.to_dicts()}
        lines.append([*label, *(cell(found.get(measure), value) for measure in measures)])
    if reasons := distinct(rows, "reason"):
        caption += f" No value or interval ({MISSING}): {'; '.join(reasons)}."
    return Grid(caption, [*labels, *(names[measure] for measure in measures)], lines, len(labels))


def _entries(rows: pl.DataFrame) -> dict[str, pl.Expr]:
    failed = pl.col("failed").replace_strict({share: percent(share) for share in rows["failed"]}, default=MISSING)
    return {"Generator": pl.col("generator"), "Mode": pl.col("mode"), "Failed sets": failed}


def _written(board: Board) -> Grid:
    names = {"failed": "Share of failed sets", "words": MEASURES["words"]}
    return _grid("What was written.", {"Generator": pl.col("generator"), "Mode": pl.col("mode")}, names, board.overall)


def _way_blocks(board: Board, way: Way) -> Iterator[Block]:
    rows = board.ranked(way).select(ENTRY).join(way.of(board.overall), on=ENTRY, maintain_order="left")
    if not rows["measure"].is_in(list(MEASURES)).any():
        return

    def named(measures: Sequence[str]) -> dict[str, str]:
        return {measure: way.name(measure) for measure in measures}

    pairs = {
        "Entry": pl.format("{}, {}", "generator", "mode"),
        "Minus": pl.format("{}, {}", "other_generator", "other_mode"),
    }
    yield Block(
        [*ranking_figures(board, way), *breakdown_figures(board, way)],
        [
            _grid(f"Sets, as {way.label}.", _entries(rows), named(_OF_SETS), rows),
            _grid(f"Cards, as {way.label}.", _entries(rows), named(_OF_CARDS), rows),
            _grid(
                f"Differences on shared instances, as {way.label}: set against sampled, and each mode's first "
                "generator against the others. The intervals are not corrected for the number of comparisons.",
                pairs,
                named(_COMPARED),
                board.contrasts(way),
                "difference",
            ),
        ],
        f"As {way.label}",
        " ".join(way.warnings) or None,
    )


def _attribution(board: Board) -> Block:
    rows = board.overall.filter(basis="attribution")
    caption = "The declared sources' share of the claim's attribution, and their share if all sources counted alike."
    names = {"grounding": "Declared sources' share", "grounding_chance": MEASURES["grounding_chance"]}
    grid = _grid(caption, _entries(rows) | {"Scorer": pl.col("measured_by")}, names, rows)
    proxied = [f"{generator} (by {proxy})" for generator, proxy in board.proxies()]
    warning = f"For {listed(proxied)} this shows what a proxy depends on." if proxied else None
    return (
        Block(grids=[grid], heading="Grounding by attribution", warning=warning) if rows["value"].count() else Block()
    )


def _check_blocks(board: Board) -> Iterator[Block]:
    checks = board.view["impact_checks"].sort(*ENTRY)
    labels = {"Generator": pl.col("generator").fill_null("All"), "Mode": pl.col("mode").fill_null("both")}
    for judge in distinct(checks, "judge"):
        caption = (
            "A judge that ignores the order picks the first shown half the time. At "
            "matched length both cards are cut to one length, field by field. Here n counts instances, and "
            "what is out counts cards."
        )
        grid = _grid(caption, labels, _CHECKS, checks.filter(judge=judge))
        yield Block(grids=[grid], heading=judge, warning=SMALL_JUDGE if board.is_small(judge) else None)
