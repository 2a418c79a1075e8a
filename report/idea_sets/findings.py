"""What a study of idea sets found, what to know before quoting it, and its methods, as sentences."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from ...studies.errors import counted
from ..elements.layout import Finding
from ..elements.model_wording import as_sampled, described, embedder_settings, lost, titled
from ..elements.numbers import interval, interval_or_reason, number, percent
from ..elements.study_view import StudyView, distinct, total
from ..elements.wording import SETS_PAPER, SMALL_JUDGE, conclusion, left_out, listed
from .leaderboard import ENTRY, STAND_IN, Evaluator, Leaderboard, shown

_MOST_NAMED = 6
# On a scale from 0 to 1, the size below which a difference is called small.
_SMALL = 0.05
_NOUNS = {
    "utility_with_failures": "Creative Utility with failed cards as 0",
    "utility": "Creative Utility",
    "distance": "distance between a set's cards",
    "quality": "quality",
    "grounding": "grounding",
}


def leaderboard_findings(view: StudyView) -> Iterator[Finding]:
    yield from _instances(view)
    if not view.has("leaderboard"):
        return
    board = Leaderboard(view)
    yield _extent(board)
    yield from (Finding("Not independent", f"Warning: {one.conflict}") for one in board.evaluators if one.conflict)
    yield from (Finding("Unusable verdicts", f"Warning: {one.unusable}") for one in board.evaluators if one.unusable)
    for evaluator in board.evaluators:
        yield from (*_ranking(board, evaluator), *_modes(board, evaluator))
    yield from (*_taxonomy(board), *_checks(board))


def _instances(view: StudyView) -> Iterator[Finding]:
    if (rows := view["instances"]).is_empty():
        return
    usable = rows.filter(status="ok")
    splits = [f"{count:,} {split}" for split, count in usable["split"].value_counts().sort("split").rows()]
    text = f"Of {counted(len(rows), 'instance')}, {len(usable):,} {'is' if len(usable) == 1 else 'are'} usable"
    if splits:
        text += f" ({listed(splits)}), {usable['claim'].count():,} of them with a gold card"
    yield Finding("Instances", f"{text}.")


def _extent(board: Leaderboard) -> Finding:
    entries = board.entries.with_columns(lost=(pl.col("failed") * pl.col("sets")).round().cast(pl.Int64))
    failing = [
        f"{lost:,} of {sets:,} for {generator} ({mode})"
        for generator, mode, lost, sets in entries.filter(pl.col("lost") > 0).select(*ENTRY, "lost", "sets").rows()
    ]
    text = (
        f"{counted(total(entries, 'sets'), 'set')} of {board.rows['place'].max()} cards "
        f"{'was' if total(entries, 'sets') == 1 else 'were'} asked of "
        f"{counted(entries['generator'].n_unique(), 'generator')}. "
    )
    return Finding("Idea sets", text + (f"Sets with a failed card: {listed(failing)}." if failing else "None failed."))


def _estimate(row: dict[str, Any], value: str = "value") -> str:
    signed = value == "difference" or row["measure"] == "matched_change"
    told = interval_or_reason(row, partial(shown, row["measure"], signed=signed))
    return f"{shown(row['measure'], row[value], signed)} ({told}; n = {row['instances']:,}{left_out(row['left_out'])})"


def _noun(evaluator: Evaluator, measure: str) -> str:
    return "similarity to gold" if (evaluator.basis, measure) == ("embedding", "quality") else _NOUNS[measure]


def _provisos(evaluator: Evaluator) -> str:
    return f" {SMALL_JUDGE}" * evaluator.small + f" {STAND_IN}" * (evaluator.basis == "embedding")


def _ranking(board: Leaderboard, evaluator: Evaluator) -> Iterator[Finding]:
    if not (measure := board.headline(evaluator)):
        return
    rows = evaluator.of(board.overall, measure=measure).drop_nulls("value")
    rows = board.ranked(evaluator).select(ENTRY).join(rows, on=ENTRY, maintain_order="left")
    named = "; ".join(f"{_estimate(row)} for {row['entry']}" for row in rows.head(_MOST_NAMED).to_dicts())
    more = f" The report has {len(rows) - _MOST_NAMED:,} more." * (len(rows) > _MOST_NAMED)
    text = f"As {evaluator.label}, {_noun(evaluator, measure)} was {named}.{more}"
    if len(rows) > 1:
        first, second = rows.select(ENTRY).head(2).to_dicts()
        pair = first | {f"other_{name}": value for name, value in second.items()}
        lead = evaluator.of(board.view["leaderboard_differences"], measure=measure, **pair).drop_nulls("difference")
        for row in lead.to_dicts():
            text += f" The first minus the second: {_difference(row, 'the second is ahead', 'the first is ahead')}."
    yield Finding("Leaderboard", text + _provisos(evaluator))


def _difference(row: dict[str, Any], below: str, above: str) -> str:
    answer = conclusion(row, row["difference"], (below, above, "difference"), _SMALL)
    return f"{_estimate(row, 'difference')}, so {answer}"


def _modes(board: Leaderboard, evaluator: Evaluator) -> Iterator[Finding]:
    rows = board.contrasts(evaluator).filter(pl.col("mode") != pl.col("other_mode")).drop_nulls("difference")
    sentences = []
    for measure in ("utility", "distance"):
        if len(own := rows.filter(measure=measure).head(_MOST_NAMED)):
            each = "; ".join(
                f"for {row['generator']}, {_difference(row, 'sampled is higher', 'set is higher')}"
                for row in own.to_dicts()
            )
            sentences.append(f"Set minus sampled in {_NOUNS[measure]}, as {evaluator.label}: {each}.")
    if sentences:
        yield Finding("Set against sampled", " ".join(sentences) + _provisos(evaluator))


def _taxonomy(board: Leaderboard) -> Iterator[Finding]:
    spread = board.view["taxonomy_spread"].drop_nulls(["entropy", "generator"])
    for judge in distinct(spread, "judge"):
        sentences = []
        for axis in distinct(spread.filter(judge=judge), "axis"):
            least = spread.filter(judge=judge, axis=axis).sort("entropy", *ENTRY).row(0, named=True)
            text = (
                f"The lowest entropy of {axis} labels was {number(least['entropy'], 2)}, for {least['generator']} "
                f"({least['mode']}; n = {counted(least['compared'] or least['labelled'], 'card')})"
            )
            if (gold := least["gold_entropy"]) is not None:
                words = "its labels vary less", "its labels vary more", "difference"
                told = f"95% interval of the difference {interval(least['low'], least['high'], 2)}"
                told = f"no interval: {least['reason']}" if least["reason"] else told
                text += f", against {number(gold, 2)} for as many gold cards ({told}), "
                text += f"so {conclusion(least, least['entropy'] - gold, words, _SMALL)}"
            sentences.append(f"{text}.")
        small = f" {SMALL_JUDGE}" * (judge in board.small_judges)
        yield Finding("Kinds of idea", f"{' '.join(sentences)} The cards are model-labelled, by {judge}.{small}")


def _checks(board: Leaderboard) -> Iterator[Finding]:
    pooled = board.view.pooled("impact_checks").drop_nulls("value")
    for judge in distinct(pooled.filter(measure="orders_agree"), "judge"):
        found = {row["measure"]: row | {"left_out": 0} for row in pooled.filter(judge=judge).to_dicts()}
        first = found["first_shown_wins"]
        lost = total(pooled.filter(judge=judge, measure="orders_agree"), "left_out")
        text = f"The share of verdicts in which {judge} chose the card shown first was {_estimate(first)}"
        words = "it favours the second place", "it favours the first place", "preference for a place"
        by_order = any(evaluator.by_order for evaluator in board.evaluators if evaluator.measured_by == judge)
        text += "" if by_order else f", so {conclusion(first, first['value'], words, _SMALL, 0.5)}"
        text += (
            f". Its two orders agreed on {percent(found['orders_agree']['value'])} of "
            f"{counted(first['cards'], 'card')}{left_out(lost)}{', so the order decides its verdicts' * by_order}."
        )
        if change := found.get("matched_change"):
            written, matched = (percent(found[f"{name}_win_rate"]["value"]) for name in ("written", "matched"))
            text += f" The win rate was {written} as written and {matched} at matched length: {_estimate(change)}"
            words = "cutting lowers it", "cutting raises it", "change"
            text += f", so {conclusion(change, change['value'], words, _SMALL)}."
        yield Finding("Order and length", text)


def leaderboard_caveats(view: StudyView) -> Iterator[str]:
    if not view.has("leaderboard"):
        return
    statuses = view.query(
        """select 'Cards that failed from ' || generator as subject, status from cards where study = $study
           union all select 'Impact verdicts left out from ' || judge, status from card_impact where study = $study
           union all select 'Similarities left out from ' || embedder, status from card_similarity where study = $study
           union all select 'Distances left out from ' || measured_by, status from card_distances where study = $study
           union all select format('Grounding ({}) left out from {}', basis, measured_by), status
               from card_grounding where study = $study
           union all select 'Labels left out from ' || judge, status from card_labels where study = $study"""
    )
    for (subject,), own in statuses.sort("subject").group_by("subject", maintain_order=True):
        if len(failed := own.filter(pl.col("status") != "ok")):
            causes = ", ".join(f"{n:,} {status}" for status, n in failed["status"].value_counts().sort("status").rows())
            yield f"{subject}: {len(failed):,} of {len(own):,} ({causes})."
    board = Leaderboard(view)
    for generator, proxy in board.proxies():
        yield f"Grounding by attribution for {generator} shows what the proxy {proxy} depends on."
    if small := [evaluator.measured_by for evaluator in board.evaluators if evaluator.small]:
        yield f"Cards were judged by the token probabilities of {listed(small)}. {SMALL_JUDGE}"


def card_methods(view: StudyView) -> Iterator[str]:
    if not (view.has("cards") and (settings := view.settings.get("idea_sets"))):
        return
    tested = view["instances"].join(view["cards"], on="instance_id", how="semi")
    origins = listed("the corpus" if name == "corpus" else f"the file {name}" for name in distinct(tested, "origin"))
    yield f"Following “{SETS_PAPER}”, we tested on {counted(len(tested), 'instance')} from {origins}."
    if makers := distinct(tested.drop_nulls("claim"), "gold_by"):
        made = {"abstract": "taken from the target's abstract", "imported": "imported"}
        how = (made.get(by) or f"written by {titled(view, [by], view.settings.get('instances'))}" for by in makers)
        yield f"Their gold cards ({tested['claim'].count():,}) were {' or '.join(how)}."
    modes = {"set": "in one reply", "sampled": "in separate replies"}
    top_p = f", top-p {settings['top_p']:g}" if settings["top_p"] else ""
    yield (
        f"We asked {listed(described(view, spec) for spec in settings['generators'])} for {settings['cards']} cards an "
        f"instance, {listed(modes[mode] for mode in settings['modes'])} (by default at temperature "
        f"{settings['temperature']:g}{top_p}, with up to {counted(settings['attempts'], 'attempt')} at a usable reply)."
    )
    statuses = view.counts("cards", "status")
    usable = total(statuses.filter(status="ok"), "n")
    yield f"Of {counted(total(statuses, 'n'), 'card')}, {usable:,} were usable ({lost(statuses)})."


def measure_methods(view: StudyView) -> Iterator[str]:
    if not (view.has("leaderboard") and (settings := view.settings.get("idea_sets"))):
        return
    board = Leaderboard(view)
    said = {
        ("judged", "quality"): "quality, as the share of both orders in which a card beat the gold card on impact",
        ("judged", "distance"): "distance, from the similarity of two cards' gaps, claims and methods",
        ("judged", "grounding"): "whether a claim depends on its declared sources",
        ("judged", "distinct_method"): "a label on each of two axes of a taxonomy",
        ("embedding", "quality"): "similarity to the gold card, which stands in for quality and is not impact",
        ("embedding", "distance"): "the cosine distance between cards, field by field",
        ("embedding", "grounding"): "a claim's similarity to its declared sources",
    }
    measured = board.overall.drop_nulls("value")
    judges = as_sampled(view, "card_judge", settings["judges"])
    for basis, role in (("judged", judges), ("embedding", embedder_settings(view))):
        own = measured.filter(basis=basis)
        if gave := [words for (kind, measure), words in said.items() if kind == basis and measure in own["measure"]]:
            yield f"From {titled(view, distinct(own, 'measured_by'), role)} we took {'; '.join(gave)}."
    if "attribution" in measured["basis"]:
        yield "Grounding was also measured as whether the claim was traced to a source that its card declares."
        yield from (f"For {generator}, the proxy {proxy} scored it." for generator, proxy in board.proxies())
    if "utility_with_failures" in measured["measure"]:
        yield (
            f"Creative Utility has γ = {settings['gamma']:g}, and Yield asks for a quality of "
            f"{settings['yield_quality']:g} and distances of {settings['yield_distance']:g}. Sets with a failed card "
            "were left out of both; for the ranking, a malformed, truncated or refused card had a quality of 0."
        )
    if measured["low"].count():
        yield (
            "Instances weigh equally. The 95% intervals of bounded measures are Gaffke's, which allow for one more, "
            "extreme instance. Differences are paired, and have Benjamini-Hochberg q values."
        )
    for judge in (one.measured_by for one in board.evaluators if one.by_order):
        yield f"The order of the cards decided the verdicts of {judge} on impact, so we discarded them."
    for one in (one for one in board.evaluators if one.trained):
        yield f"The reward that trained {listed(one.trained)} came from {one.measured_by}, which also evaluated."
