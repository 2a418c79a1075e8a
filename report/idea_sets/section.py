"""The grids and charts of the leaderboard, the checks of its judges, and a few example sets."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import altair as alt
import polars as pl

from ...models.idea_sets.cards import CARD_FIELDS
from ...studies.errors import counted
from ..elements import charts
from ..elements.figures import Figure, figure, with_words
from ..elements.layout import Block, Grid, with_reasons
from ..elements.model_wording import small_card_judges
from ..elements.numbers import MISSING, percent
from ..elements.study_view import StudyView, distinct, total
from ..elements.wording import SMALL_JUDGE, counted_range, left_out, listed, spaced
from .leaderboard import ENTRY, MEASURES, Evaluator, Leaderboard, bounds, cell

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
_ENTRY = {"Generator": pl.col("generator"), "Mode": pl.col("mode")}
_READING = (
    "An entry is a generator in one mode: set writes all its cards in one reply, and sampled writes each in a reply of "
    "its own. A set fails if any of its cards does. It then has no Creative Utility, set reward or Yield, so entries "
    "are ranked by a utility in which a malformed, truncated or refused card is worth 0. A cell gives a mean over "
    "instances, its 95% interval, and the instances behind it (n) and left out."
)
_EXAMPLE_INSTANCES, _EXAMPLE_ENTRIES, _CHARACTERS = 2, 4, 600
_MOST_DOMAINS = 12
_COLUMNS = "generator mode entry rank value low high interval instances left_out"
_BARS = "Bars are 95% intervals over instances."
_TOOLTIPS = charts.hover(entry="", value=".3f", interval="", instances=",", left_out=",")
# An entry's mode and failures take a line of their own, so that a long name cannot push them out.
TWO_LINES = r"split(datum.value, /, (?=(?:set|sampled)(?: \([^(]*\))?$)/)"
_bars = partial(charts.interval_rules, strokeWidth=1.5, opacity=0.7)


def leaderboard_blocks(view: StudyView) -> Iterator[Block]:
    if not view.has("leaderboard"):
        return
    board = Leaderboard(view)
    yield Block(text=_READING)
    for evaluator in board.evaluators:
        yield from _evaluator_blocks(board, evaluator)
    yield from _attribution(board)
    names = {"failed": "Share of failed sets", "words": MEASURES["words"]}
    yield Block(grids=[_grid("What was written.", _ENTRY, names, board.overall)], heading="Failures and length")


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
    caption = with_reasons(caption, rows, "value or interval")
    return Grid(caption, [*labels, *(names[measure] for measure in measures)], lines, len(labels))


def _entries(rows: pl.DataFrame) -> dict[str, pl.Expr]:
    failed = pl.col("failed").replace_strict({share: percent(share) for share in rows["failed"]}, default=MISSING)
    return _ENTRY | {"Failed sets": failed}


def _evaluator_blocks(board: Leaderboard, evaluator: Evaluator) -> Iterator[Block]:
    rows = board.ranked(evaluator).select(ENTRY).join(evaluator.of(board.overall), on=ENTRY, maintain_order="left")
    if not rows["measure"].is_in(list(MEASURES)).any():
        return

    def names(measures: Sequence[str]) -> dict[str, str]:
        return {measure: evaluator.name(measure) for measure in measures}

    pairs = {
        "Entry": pl.format("{}, {}", "generator", "mode"),
        "Minus": pl.format("{}, {}", "other_generator", "other_mode"),
    }
    yield Block(
        [*_ranking_figures(board, evaluator), *_breakdown_figures(board, evaluator)],
        [
            _grid(f"Sets, as {evaluator.label}.", _entries(rows), names(_OF_SETS), rows),
            _grid(f"Cards, as {evaluator.label}.", _entries(rows), names(_OF_CARDS), rows),
            _grid(
                f"Differences on shared instances, as {evaluator.label}: set against sampled, and each mode's first "
                "generator against the others. The intervals are not corrected for the number of comparisons.",
                pairs,
                names(_COMPARED),
                board.contrasts(evaluator),
                "difference",
            ),
        ],
        f"As {evaluator.label}",
        " ".join(evaluator.warnings) or None,
    )


def _attribution(board: Leaderboard) -> Iterator[Block]:
    rows = board.overall.filter(basis="attribution")
    caption = "How often a claim is traced to a declared source, and how often if cards declared theirs at random."
    names = {"grounding": "Traced to a declared source", "grounding_chance": MEASURES["grounding_chance"]}
    grid = _grid(caption, _entries(rows) | {"Scorer": pl.col("measured_by")}, names, rows)
    proxied = [f"{generator} (by {proxy})" for generator, proxy in board.proxies()]
    warning = f"For {listed(proxied)} this shows what a proxy depends on." if proxied else None
    if rows["value"].count():
        yield Block(grids=[grid], heading="Grounding by attribution", warning=warning)


def check_blocks(view: StudyView) -> Iterator[Block]:
    checks = view["impact_checks"].sort(*ENTRY)
    labels = {"Generator": pl.col("generator").fill_null("All"), "Mode": pl.col("mode").fill_null("both")}
    for judge in distinct(checks, "judge"):
        caption = (
            "A judge that ignores the order picks the first shown half the time. At matched length both cards are cut "
            "to one length, field by field. Here n counts instances, and what is out counts cards."
        )
        grid = _grid(caption, labels, _CHECKS, checks.filter(judge=judge))
        yield Block(grids=[grid], heading=judge, warning=SMALL_JUDGE if judge in small_card_judges(view) else None)


def example_blocks(view: StudyView) -> Iterator[Block]:
    """Chosen by a hash of the instance's id, and never by a score."""
    if not view.has("leaderboard"):
        return
    board = Leaderboard(view)
    ranked = board.ranked(board.evaluators[0]) if board.evaluators else board.entries
    entries = ranked.select(ENTRY).head(_EXAMPLE_ENTRIES)
    instances = view.query(
        """select * from instances where study = $study
               and instance_id in (select instance_id from cards where study = $study and status = 'ok')
           order by claim is null, md5(instance_id) limit $most""",
        most=_EXAMPLE_INSTANCES,
    )
    for instance in instances.to_dicts():
        cards = view.query(
            "select * from cards where study = $study and instance_id = $id order by place", id=instance["instance_id"]
        )
        rows = [["Gold card", *_fields(instance), MISSING]] if instance["claim"] is not None else []
        for card in entries.join(cards, on=ENTRY, maintain_order="left_right").to_dicts():
            name = f"{card['generator']}, {card['mode']}, card {card['place']}"
            failure = "" if card["status"] == "ok" else f" (failed: {spaced(card['status']).lower()})"
            rows.append([name + failure, *_fields(card), ", ".join(map(str, card["inspiration"] or ())) or MISSING])
        caption = f"The sets of {counted(len(entries), 'entry', 'entries')} for an instance taken at random."
        header = ["Card", *map(spaced, CARD_FIELDS), "Sources"]
        yield Block(
            grids=[Grid(caption, header, rows, len(header))], heading=_cut(instance["title"] or instance["instance_id"])
        )


def _cut(text: str | None) -> str:
    return (text[: _CHARACTERS - 1] + "…" if len(text) > _CHARACTERS else text) if text else MISSING


def _fields(card: dict[str, Any]) -> list[str]:
    return [_cut(card[name]) for name in CARD_FIELDS]


def _drawn(board: Leaderboard, evaluator: Evaluator, rows: pl.DataFrame) -> pl.DataFrame:
    """In the order of the measures, then of rank."""
    rows = evaluator.of(rows).filter(pl.col("measure").is_in(list(MEASURES)))
    rows = rows.join(board.ranked(evaluator).select(*ENTRY, "rank"), on=ENTRY)
    rows = with_words(rows, interval=bounds)
    return rows.sort(pl.col("measure").cast(pl.Enum(list(MEASURES))), "place", "domain", "rank")


def _subtitle(evaluator: Evaluator, rows: pl.DataFrame) -> list[str]:
    n = counted_range(rows.drop_nulls("value")["instances"], "instance")
    return [f"As {evaluator.label}; n = {n} a point{left_out(total(rows, 'left_out'))}", *evaluator.warnings]


def _estimates(
    evaluator: Evaluator, title: str, caption: str, rows: pl.DataFrame, row: str, order: pl.Expr
) -> Iterator[Figure]:
    if rows["value"].count():
        names = {measure: evaluator.name(measure) for measure in MEASURES}
        yield figure(
            title,
            f"{caption} {_BARS}",
            _estimates_chart(row),
            rows.with_columns(pl.col("measure").replace(names), order=order),
            f"{_COLUMNS} order" + f" {row}" * (row != "entry"),
            partial(_subtitle, evaluator),
            ("measure",),
            "value",
            table="leaderboard",
        )


def _ranking_figures(board: Leaderboard, evaluator: Evaluator) -> Iterator[Figure]:
    rows = _drawn(board, evaluator, board.overall)
    yield from _estimates(evaluator, "{measure}", "The entries, in order of rank.", rows, "entry", pl.col("rank"))

    grounding = board.overall.filter(measure="grounding").drop_nulls("value")
    grounding = pl.concat([evaluator.of(grounding), grounding.filter(basis="attribution")]).select(
        *ENTRY, grounding="basis", grounded="value", grounded_low="low", grounded_high="high"
    )
    both = grounding.join(rows.filter(measure="utility"), on=ENTRY, maintain_order="left")
    if both["value"].count():
        proxies = [f"For {name}, by the proxy {proxy}." for name, proxy in board.proxies()]
        yield figure(
            "Utility against {grounding} grounding",
            f"A generator can gain utility by leaving its sources behind, and then lies high and to the left. {_BARS}",
            _grounding_chart(),
            both,
            f"{_COLUMNS} grounded grounded_low grounded_high",
            lambda rows: _subtitle(evaluator, rows) + proxies * (rows["grounding"][0] == "attribution"),
            ("grounding",),
            "value",
            table="leaderboard",
        )


def _breakdown_figures(board: Leaderboard, evaluator: Evaluator) -> Iterator[Figure]:
    places = _drawn(board, evaluator, board.rows.drop_nulls("place")).with_columns(card=pl.format("Card {}", "place"))
    caption = "By place in the set. Sampled cards are drawn independently, so their places differ only by chance."
    yield from _estimates(evaluator, "{measure} by place", caption, places, "card", pl.col("place"))

    sizes = board.rows.filter(measure="failed").drop_nulls("domain").group_by("domain").agg(pl.col("instances").max())
    if len(sizes) > 1:
        largest = sizes.sort(-pl.col("instances"), "domain").head(_MOST_DOMAINS).select("domain").with_row_index("size")
        domains = _drawn(board, evaluator, board.rows.join(largest, on="domain"))
        count = len(distinct(sizes, "domain"))
        caption = f"The {_MOST_DOMAINS} largest of {count:,} domains." if count > _MOST_DOMAINS else "By domain."
        yield from _estimates(evaluator, "{measure} by domain", caption, domains, "domain", pl.col("size"))


def _looks(legend: bool = True) -> dict[str, Any]:
    shapes = alt.Scale(domain=["set", "sampled"], range=["circle", "diamond"])
    key = alt.Legend(columns=1, labelLimit=charts.WIDTH) if legend else None
    return {
        "color": alt.Color("generator:N", scale=alt.Scale(range=charts.COLOURS), legend=key),
        "shape": alt.Shape("mode:N", scale=shapes, legend=key),
    }


def _estimates_chart(row: str) -> alt.TopLevelMixin:
    """A `value` and its interval for each `row`. Unless the rows are the entries, each holds them side by side."""
    base, looks = charts.plot(alt.Step(36), charts.WIDTH - 40), _looks(legend=row != "entry")
    if row == "entry":
        axis: dict[str, Any] = {"grid": True, "labelExpr": TWO_LINES, "labelOffset": -6}
    else:
        axis, base = {"grid": False}, base.properties(height=alt.Step(11, **{"for": "offset"}))
        base = base.encode(yOffset=alt.YOffset("entry:N", sort=charts.in_order("rank")))
    base = base.encode(y=charts.row_labels(row, charts.in_order("order"), labelLimit=280, **axis))
    x = partial(charts.across, title=None, zero=False, padding=14)
    points = base.mark_point(filled=True, size=65, opacity=1).encode(x=x("value"), **looks, tooltip=_TOOLTIPS)
    return _bars(base, "value").encode(x=x("start"), x2="end:Q", color=looks["color"]) + points


def _grounding_chart() -> alt.TopLevelMixin:
    base, looks = charts.plot(230), _looks()
    x = partial(charts.across, title="Grounding", zero=False, padding=14)
    y = partial(charts.up, title="Creative Utility", zero=False, padding=14)
    wide = _bars(base, "grounded", "grounded_").encode(x=x("start"), x2="end:Q", y=y("value"))
    tall = _bars(base, "value").encode(x=x("grounded"), y=y("start"), y2="end:Q")
    points = base.mark_point(filled=True, size=95, opacity=1).encode(
        x=x("grounded"), y=y("value"), **looks, tooltip=[*_TOOLTIPS, *charts.hover(grounded=".3f")]
    )
    return wide.encode(color=looks["color"]) + tall.encode(color=looks["color"]) + points
