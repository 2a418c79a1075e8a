"""What a study of idea sets found, and what to know before quoting it, as sentences."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from .conclusions import conclusion
from .layout import Finding
from .leaderboard_view import ENTRY, STAND_IN, Board, Way, bounds, shown
from .study_view import StudyView, distinct, total
from .wording import SMALL_JUDGE, counted, interval, left_out, listed, number, percent

MOST_NAMED = 6
# On a scale from 0 to 1, the size below which a difference is called small.
SMALL = 0.05
_NOUNS = {
    "utility_with_failures": "Creative Utility with failed cards as 0",
    "utility": "Creative Utility",
    "distance": "distance between a set's cards",
    "quality": "quality",
    "grounding": "grounding",
}


def findings(view: StudyView) -> list[Finding]:
    found = [*_instances(view)]
    if not view.has("leaderboard"):
        return found
    board = Board(view)
    found.append(_extent(board))
    found += [Finding("Not independent", f"Warning: {way.conflict}") for way in board.ways if way.conflict]
    found += [Finding("Unusable verdicts", f"Warning: {way.unusable}") for way in board.ways if way.unusable]
    for way in board.ways:
        found += [*_ranking(board, way), *_modes(board, way)]
    return [*found, *_taxonomy(board), *_checks(board)]


def _instances(view: StudyView) -> Iterator[Finding]:
    if not view.has("instances"):
        return
    rows = view["instances"]
    usable = rows.filter(status="ok")
    splits = [f"{count:,} {split}" for split, count in usable["split"].value_counts().sort("split").rows()]
    text = f"Of {counted(len(rows), 'instance')}, {len(usable):,} {'is' if len(usable) == 1 else 'are'} usable"
    if splits:
        text += f" ({listed(splits)}), {usable['claim'].count():,} of them with a gold card"
    yield Finding("Instances", f"{text}.")


def _extent(board: Board) -> Finding:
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
    told = f"no interval: {row['reason']}" if row["low"] is None else f"95% interval {bounds(row, signed)}"
    return f"{shown(row['measure'], row[value], signed)} ({told}; n = {row['instances']:,}{left_out(row['left_out'])})"


def _noun(way: Way, measure: str) -> str:
    return "similarity to gold" if (way.basis, measure) == ("embedding", "quality") else _NOUNS[measure]


def _provisos(way: Way) -> str:
    return f" {SMALL_JUDGE}" * way.small + f" {STAND_IN}" * (way.basis == "embedding")


def _ranking(board: Board, way: Way) -> Iterator[Finding]:
    if not (measure := board.headline(way)):
        return
    rows = board.ranked(way).select(ENTRY).join(way.of(board.overall, measure=measure), on=ENTRY, maintain_order="left")
    rows = rows.drop_nulls("value")
    named = "; ".join(f"{_estimate(row)} for {row['entry']}" for row in rows.head(MOST_NAMED).to_dicts())
    more = f" The report has {len(rows) - MOST_NAMED:,} more." * (len(rows) > MOST_NAMED)
    text = f"As {way.label}, {_noun(way, measure)} was {named}.{more}"
    if len(rows) > 1:
        first, second = rows.select(ENTRY).head(2).to_dicts()
        pair = first | {f"other_{name}": value for name, value in second.items()}
        lead = way.of(board.view["leaderboard_differences"], measure=measure, **pair).drop_nulls("difference")
        for row in lead.to_dicts():
            text += f" The first minus the second: {_difference(row, 'the second is ahead', 'the first is ahead')}."
    yield Finding("Leaderboard", text + _provisos(way))


def _difference(row: dict[str, Any], below: str, above: str) -> str:
    answer = conclusion(row, row["difference"], (below, above, "difference"), SMALL)
    return f"{_estimate(row, 'difference')}, so {answer}"


def _modes(board: Board, way: Way) -> Iterator[Finding]:
    rows = board.contrasts(way).filter(pl.col("mode") != pl.col("other_mode")).drop_nulls("difference")
    sentences = []
    for measure in ("utility", "distance"):
        if len(own := rows.filter(measure=measure).head(MOST_NAMED)):
            each = "; ".join(
                f"for {row['generator']}, {_difference(row, 'sampled is higher', 'set is higher')}"
                for row in own.to_dicts()
            )
            sentences.append(f"Set minus sampled in {_NOUNS[measure]}, as {way.label}: {each}.")
    if sentences:
        yield Finding("Set against sampled", " ".join(sentences) + _provisos(way))


def _taxonomy(board: Board) -> Iterator[Finding]:
    if not board.view.has("taxonomy_spread"):
        return
    spread = board.view["taxonomy_spread"].drop_nulls("entropy")
    for judge in distinct(spread.drop_nulls("generator"), "judge"):
        sentences = []
        for axis in distinct(spread.filter(judge=judge).drop_nulls("generator"), "axis"):
            own = spread.filter(judge=judge, axis=axis).drop_nulls("generator")
            least = own.sort("entropy", *ENTRY).row(0, named=True)
            text = (
                f"The lowest entropy of {axis} labels was {number(least['entropy'], 2)}, for {least['generator']} "
                f"({least['mode']}; n = {counted(least.get('compared') or least['labelled'], 'card')})"
            )
            if (gold := least.get("gold_entropy")) is not None:
                words = "its labels vary less", "its labels vary more", "difference"
                told = f"95% interval of the difference {interval(least['low'], least['high'], 2)}"
                text += (
                    f", against {number(gold, 2)} for as many gold cards "
                    f"({f'no interval: {reason}' if (reason := least['reason']) else told}), "
                    f"so {conclusion(least, least['entropy'] - gold, words, SMALL)}"
                )
            sentences.append(f"{text}.")
        small = f" {SMALL_JUDGE}" * board.is_small(judge)
        yield Finding("Kinds of idea", f"{' '.join(sentences)} The cards are model-labelled, by {judge}.{small}")


def _checks(board: Board) -> Iterator[Finding]:
    pooled = board.view.pooled("impact_checks").drop_nulls("value")
    for judge in distinct(pooled.filter(measure="orders_agree"), "judge"):
        found = {row["measure"]: row | {"left_out": 0} for row in pooled.filter(judge=judge).to_dicts()}
        first = found["first_shown_wins"]
        lost = total(pooled.filter(judge=judge, measure="orders_agree"), "left_out")
        text = f"The share of verdicts in which {judge} chose the card shown first was {_estimate(first)}"
        words = "it favours the second place", "it favours the first place", "preference for a place"
        by_order = any(way.by_order for way in board.ways if way.measured_by == judge)
        text += "" if by_order else f", so {conclusion(first, first['value'], words, SMALL, 0.5)}"
        text += (
            f". Its two orders agreed on {percent(found['orders_agree']['value'])} of "
            f"{counted(first['cards'], 'card')}{left_out(lost)}{', so the order decides its verdicts' * by_order}."
        )
        if change := found.get("matched_change"):
            written, matched = (percent(found[f"{name}_win_rate"]["value"]) for name in ("written", "matched"))
            text += f" The win rate was {written} as written and {matched} at matched length: {_estimate(change)}"
            words = "cutting lowers it", "cutting raises it", "change"
            text += f", so {conclusion(change, change['value'], words, SMALL)}."
        yield Finding("Order and length", text)


def caveats(view: StudyView) -> Iterator[str]:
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
    board = Board(view)
    for generator, proxy in board.proxies():
        yield f"Grounding by attribution for {generator} shows what the proxy {proxy} depends on."
    if small := [way.measured_by for way in board.ways if way.small]:
        yield f"Cards were judged by the token probabilities of {listed(small)}. {SMALL_JUDGE}"
