"""The leaderboard's tables as the report reads them: its entries in order of rank, and who evaluated them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from ...stages.idea_sets import ORDER_DECIDES
from ..elements.figures import with_words
from ..elements.model_wording import small_card_judges
from ..elements.numbers import MISSING, number, percent, span
from ..elements.study_view import StudyView, distinct
from ..elements.wording import SMALL_JUDGE, listed

ENTRY = ("generator", "mode")
STAND_IN = "Similarity to the gold card stands in for quality here. It is no measure of impact."
MEASURES = {
    "utility": "Creative Utility",
    "utility_with_failures": "Utility, failures as 0",
    "set_reward": "Set reward",
    "yield": "Yield",
    "distance": "Distance",
    "quality": "Quality",
    "win_rate": "Win rate",
    "controlled_win_rate": "Length-controlled",
    "any_win": "At least one win",
    "grounding": "Grounding",
    "grounding_chance": "By chance",
    "words": "Words a card",
}


@dataclass(frozen=True)
class Evaluator:
    """A judge or an embedder. `trained` are the generators whose reward it gave.

    `by_order` is true where the order of the cards decides its verdicts on impact.
    """

    measured_by: str
    basis: str
    small: bool
    trained: tuple[str, ...]
    by_order: bool

    @property
    def label(self) -> str:
        return f"{'judged' if self.basis == 'judged' else 'embedded'} by {self.measured_by}"

    @property
    def conflict(self) -> str | None:
        if not self.trained:
            return None
        role = "judge" if self.basis == "judged" else "embedder"
        return (
            f"The {role} {self.measured_by} gave the reward on which {listed(self.trained)} "
            f"{'was' if len(self.trained) == 1 else 'were'} trained, so it is no independent test. "
            f"Rank by another {role}."
        )

    @property
    def unusable(self) -> str | None:
        if not self.by_order:
            return None
        return (
            f"The order in which two cards are shown decides the verdicts of {self.measured_by} on impact, so they "
            "give no quality, win rate, set reward, Yield or Creative Utility. Use another judge."
        )

    @property
    def warnings(self) -> list[str]:
        said = [self.unusable, self.conflict, SMALL_JUDGE * self.small, STAND_IN * (self.basis == "embedding")]
        return [warning for warning in said if warning]

    def name(self, measure: str) -> str:
        return "Similarity to gold" if (self.basis, measure) == ("embedding", "quality") else MEASURES[measure]

    def of(self, rows: pl.DataFrame, **equal: object) -> pl.DataFrame:
        return rows.filter(measured_by=self.measured_by, basis=self.basis, **equal)


class Leaderboard:
    def __init__(self, view: StudyView) -> None:
        self.view, self.small_judges = view, small_card_judges(view)
        rows = view["leaderboard"]
        whole = pl.col("place").is_null() & pl.col("domain").is_null()
        failed = rows.filter(whole, measure="failed")
        self.entries = with_words(failed.select(*ENTRY, sets="instances", failed="value"), entry=_named)
        self.rows = rows.join(self.entries, on=ENTRY, maintain_order="left")
        self.overall = self.rows.filter(whole)

    @cached_property
    def evaluators(self) -> list[Evaluator]:
        """Judges first."""
        found = self.overall.filter(pl.col("basis").is_in(["judged", "embedding"])).select("measured_by", "basis")
        trained = self.view["card_generators"].select("generator", "trained_on").rows()
        by_order = self.overall.filter(measure="quality", reason=ORDER_DECIDES)["measured_by", "basis"].rows()
        return [
            Evaluator(
                name,
                basis,
                name in self.small_judges,
                tuple(generator for generator, on in trained if name in on),
                (name, basis) in by_order,
            )
            for name, basis in found.unique().sort(pl.col("basis") != "judged", "measured_by").rows()
        ]

    def headline(self, evaluator: Evaluator) -> str | None:
        """What ranks the entries: utility with failures as 0, so that failing never lifts one."""
        measured = distinct(evaluator.of(self.overall).drop_nulls("value"), "measure")
        return next((m for m in ("utility_with_failures", "quality", "distance", "grounding") if m in measured), None)

    def ranked(self, evaluator: Evaluator) -> pl.DataFrame:
        """The entries, best first, with their `rank`."""
        values = evaluator.of(self.overall, measure=self.headline(evaluator) or "").select(*ENTRY, "value")
        rows = self.entries.join(values, on=ENTRY, how="left")
        return rows.sort(-pl.col("value"), *ENTRY, nulls_last=True).drop("value").with_row_index("rank")

    def contrasts(self, evaluator: Evaluator) -> pl.DataFrame:
        """Set against sampled for each generator; then, in each mode, the first generator against each other."""
        entries = self.ranked(evaluator).select(ENTRY).rows()
        pairs = [(name, "set", name, "sampled") for name, mode in entries if mode == "set"]
        leaders = {mode: name for name, mode in reversed(entries)}
        pairs += [(leaders[mode], mode, name, mode) for name, mode in entries if name != leaders[mode]]
        columns = (*ENTRY, "other_generator", "other_mode")
        chosen = pl.DataFrame(pairs, dict.fromkeys(columns, pl.String), orient="row")
        return chosen.join(evaluator.of(self.view["leaderboard_differences"]), on=columns, maintain_order="left")

    def proxies(self) -> list[tuple[str, str]]:
        """Each generator whose attribution is a proxy's, with that proxy."""
        return self.view.query(
            """select distinct generator, measured_by from card_grounding join cards using (study, card_id)
               where study = $study and proxy order by all"""
        ).rows()


def _named(entry: dict[str, Any]) -> str:
    failed = f" ({percent(entry['failed'])} failed)" if entry["failed"] else ""
    return f"{entry['generator']}, {entry['mode']}{failed}"


def shown(measure: str, value: float | None, signed: bool = False) -> str:
    return number(value, {"words": 1, "yield": 2, "set_reward": 2}.get(measure, 3), signed)


def bounds(row: dict[str, Any], signed: bool = False) -> str:
    return span(row, lambda end: shown(row["measure"], end, signed))


def cell(row: dict[str, Any] | None, value: str = "value") -> str:
    if row is None:
        return MISSING
    signed = value == "difference" or row["measure"] == "matched_change"
    n = f"n {row['instances']:,}" + (f", {row['left_out']:,} out" if row["left_out"] else "")
    return f"{shown(row['measure'], row[value], signed)}\n{bounds(row, signed)}\n{n}"
