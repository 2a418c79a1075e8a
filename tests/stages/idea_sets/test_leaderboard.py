"""The statistics of idea sets, from rows worked by hand and against plain Python and SciPy."""

from functools import cache
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon
from statsmodels.stats.multitest import multipletests

from fakes.card_rows import EMBEDDER, JUDGES, card_rows
from fakes.study_tables import CARD_TABLES, SETTINGS, Analysed, by, frame, mean
from ideatrace.methods.idea_sets import creative_utility
from ideatrace.methods.idea_sets.judge_bias import length_controlled_rate
from ideatrace.models.idea_sets.judges import TAXONOMY
from ideatrace.stages.idea_sets.impact_checks import ORDER_DECIDES
from ideatrace.stages.idea_sets.leaderboard import compare_entries
from ideatrace.stages.idea_sets.taxonomy import measure_spread
from ideatrace.studies.sections.idea_sets import IdeaSets

WHOLE = pl.col("place").is_null()
WINS = {1: (True, True), 2: (False, False), 3: (True, False)}
APART = {(1, 2): 0.4, (1, 3): 0.2, (2, 3): 0.7}
JUDGED = {"measured_by": "j", "basis": "judged"}


def one_set(name="s", statuses=("ok",) * 3, wins=WINS, apart=APART, gold="A claim."):
    """Qualities 1, 0 and ½. A verdict or a distance of None is a failed call."""
    usable = [place for place, status in enumerate(statuses, 1) if status == "ok"]

    def ending(column, value):
        return {column: value, "status": "unavailable" if value is None else "ok"}

    return {
        "instances": [
            {"instance_id": name, "target_id": name, "split": "test", "origin": "corpus", "status": "ok", "claim": gold}
        ],
        "cards": [
            {"card_id": f"{name}{place}", "card_set_id": name, "generator": "g", "mode": "set", "instance_id": name}
            | {"place": place, "status": status, "attempts": 1, "words": 10 * place if status == "ok" else None}
            for place, status in enumerate(statuses, 1)
        ],
        "card_impact": [
            {
                "card_id": f"{name}{place}",
                "judge": "j",
                "length": "written",
                "shown": shown,
                "words": 9,
                "gold_words": 9,
            }
            | ending("wins", won)
            for place in (usable if gold else ())
            for shown, won in zip(("first", "second"), wins[place], strict=True)
        ],
        "card_distances": [
            {"card_set_id": name, "first_place": a, "second_place": b} | JUDGED | ending("distance", apart[a, b])
            for a, b in combinations(usable, 2)
        ],
        "card_grounding": [{"card_id": f"{name}{p}"} | JUDGED | ending("grounding", float(p < 3)) for p in usable],
    }


def together(*sets):
    return {table: [row for one in sets for row in one.get(table, ())] for table in CARD_TABLES}


def scored(rows, **settings):
    """The set's values or statuses by measure. A sound set stands beside it, as in any study."""
    study = SETTINGS.model_copy(update={"idea_sets": IdeaSets(generators=["hf/g"], **settings)})
    found = Analysed(together(rows, one_set("other")), settings=study)["set_scores"].filter(WHOLE, card_set_id="s")
    return {
        name: status if value is None else value for name, value, status in found["measure", "value", "status"].rows()
    }


SOUND = {"failed": 0, "words": 20, "quality": 0.5, "win_rate": 1 / 3, "any_win": 1, "distance": 1.3 / 3}
SOUND |= {
    "grounding": 2 / 3,
    "set_reward": 1.1,
    "utility": 1.09 / 2.71,
    "utility_with_failures": 1.09 / 2.71,
    "yield": 1,
}
OF_BOTH = ("set_reward", "utility", "yield", "utility_with_failures")


def test_a_set_worked_by_hand():
    assert scored(one_set()) == pytest.approx(SOUND)
    changed = {"utility": 1.1 / 3, "utility_with_failures": 1.1 / 3, "yield": 2}
    assert scored(one_set(), gamma=1, yield_distance=0.2) == pytest.approx(SOUND | changed)
    assert scored(one_set(), yield_quality=0, yield_distance=0.4)["yield"] == 2


def test_a_failed_verdict_is_left_out_and_never_counts_as_a_loss():
    lacking = dict.fromkeys([*OF_BOTH, "any_win"], "unscored") | {"quality": 0.75, "win_rate": 0.5}
    assert scored(one_set(wins=WINS | {2: (False, None)})) == pytest.approx(SOUND | lacking)
    lacking = dict.fromkeys(OF_BOTH, "unscored") | {"distance": 0.3}
    assert scored(one_set(apart=APART | {(2, 3): None})) == pytest.approx(SOUND | lacking)


def test_a_spoilt_card_is_worth_nothing_in_the_ranking_and_an_outage_is_left_out():
    partial = dict.fromkeys([*OF_BOTH, "any_win"], "failed")
    partial |= {"failed": 1, "words": 25, "quality": 0.25, "win_rate": 0, "distance": 0.7, "grounding": 0.5}
    assert scored(one_set(statuses=("unavailable", "ok", "ok"))) == pytest.approx(partial)
    spoilt = scored(one_set(statuses=("truncated", "ok", "ok")))
    assert spoilt == pytest.approx(partial | {"utility_with_failures": 0.5 / 2.71})
    nothing = dict.fromkeys(SOUND, "failed") | {"failed": 1}
    assert scored(one_set(statuses=("unavailable",) * 3)) == nothing
    assert scored(one_set(statuses=("malformed",) * 3)) == nothing | {"utility_with_failures": 0}


def test_an_instance_without_gold_keeps_distance_and_grounding():
    against_gold = dict.fromkeys([*OF_BOTH, "quality", "win_rate", "any_win"], "no_gold")
    assert scored(one_set(gold=None)) == pytest.approx(SOUND | against_gold)
    assert scored(one_set(gold=None, statuses=("malformed",) * 3))["utility_with_failures"] == "no_gold"


def test_a_judge_that_answered_nothing_gives_no_utility_of_zero():
    rows = together(one_set(wins=dict.fromkeys(WINS, (None, None))), one_set("t", ("malformed",) * 3))
    [row] = Analysed(rows)["leaderboard"].filter(measure="utility_with_failures").to_dicts()
    assert (row["value"], row["instances"], row["left_out"]) == (None, 0, 2)


def test_lost_verdicts_do_not_give_failed_sets_more_weight():
    sound = [one_set(f"s{n}", wins=WINS if n % 2 else WINS | {1: (None, True)}) for n in range(8)]
    rows = together(*sound, *(one_set(f"t{n}", ("malformed",) * 3) for n in range(4)))
    [row] = Analysed(rows)["leaderboard"].filter(measure="utility_with_failures").to_dicts()
    assert (row["value"], row["instances"]) == (pytest.approx(8 / 12 * SOUND["utility"]), 6)


def test_what_grows_with_a_sets_size_needs_the_whole_set():
    rows = one_set(statuses=("ok", "ok", "malformed"))
    label = {"instance_id": "s", "judge": "j", "axis": "method", "label": "synthesis", "status": "ok"}
    found = scored(rows | {"card_labels": [label | {"card_id": card} for card in ("s1", "s2")]})
    assert {found[name] for name in ("yield", "set_reward", "any_win", "distinct_method")} == {"failed"}


@pytest.mark.parametrize("place", ["first", "second"])
def test_nothing_rests_on_verdicts_that_the_order_decides(place):
    rows = card_rows(instances=5, failures=0.05)
    for row in rows["card_impact"]:
        if row["judge"] == "hf/judge" and row["status"] == "ok":
            row["wins"] = row["shown"] == place
    analysed = Analysed(rows)
    for table in ("leaderboard", "leaderboard_differences"):
        own, other = (analysed[table].filter(measured_by=judge) for judge in JUDGES)
        kept = {"distance", "grounding", "distinct_method", "distinct_opportunity"}
        assert set(own.drop_nulls("value")["measure"]) == kept
        assert set(own.remove(pl.col("measure").is_in(kept))["reason"]) == {ORDER_DECIDES}
        assert "utility" in other.drop_nulls("value")["measure"] and ORDER_DECIDES not in other["reason"]
    checks = analysed["impact_checks"].filter(pl.col("generator").is_null(), judge="hf/judge").drop_nulls("value")
    assert dict(checks["measure", "value"].rows()) == {"first_shown_wins": place == "first", "orders_agree": 0}


@cache
def study():
    return Analysed(card_rows(instances=21, failures=0.15))


def test_each_judges_and_embedders_utility_comes_from_its_own_verdicts():
    quality = {(row["card_id"], EMBEDDER): row["similarity"] for row in study().rows("card_similarity")}
    for (card, judge, length), orders in by(study().rows("card_impact"), "card_id", "judge", "length").items():
        if length == "written" and all(order["status"] == "ok" for order in orders):
            quality[card, judge] = mean(order["wins"] for order in orders)
    expected = {}
    for (name, way), pairs in by(study().rows("card_distances"), "card_set_id", "measured_by").items():
        q = [quality.get((f"{name}/{place}", way)) for place in (1, 2, 3)]
        if len(pairs) == 3 and None not in (*q, *(d := [pair["distance"] for pair in pairs])):
            expected[name, way] = creative_utility(q, [[0, d[0], d[1]], [d[0], 0, d[2]], [d[1], d[2], 0]])
    found = study()["set_scores"].filter(measure="utility", status="ok")["card_set_id", "measured_by", "value"].rows()
    assert len(expected) > 50
    assert {(name, way): value for name, way, value in found} == pytest.approx(expected)


def test_the_leaderboard_holds_the_means_of_the_sets_and_accounts_for_every_instance():
    domains = dict(study()["instances"]["instance_id", "domain"].rows())
    scores = [row | {"domain": None} for row in study().rows("set_scores")]
    scores += [row | {"domain": d} for row in scores if (d := domains[row["instance_id"]]) and not row["place"]]
    key = ("generator", "mode", "measured_by", "basis", "measure", "place", "domain")
    expected = by(scores, *key)
    board = study()["leaderboard"]
    for row in board.filter(pl.col("measure") != "controlled_win_rate").to_dicts():
        values = [one["value"] for one in expected.pop(tuple(row[name] for name in key))]
        assert (row["value"], row["left_out"]) == pytest.approx((mean(values), values.count(None)))
        assert row["reason"] or row["low"] <= row["value"] <= row["high"]
    assert not expected
    assert set(
        board.filter(pl.col("domain").is_null()).select(pl.sum_horizontal("instances", "left_out")).to_series()
    ) == {21}
    scorers = board.filter(basis="attribution")["generator", "measured_by"].unique().rows()
    assert sorted(scorers) == [("hf/base", "hf/base"), ("hf/trained", "hf/trained"), ("openai/closed", "hf/base")]


def judged_cards(length):
    """The cards that hf/judge judged in both orders, with `first` and `second`."""
    cards = {row["card_id"]: row for row in study().rows("cards")}
    verdicts = by(study()["card_impact"].filter(judge="hf/judge", length=length, status="ok").to_dicts(), "card_id")
    return {
        name: cards[name] | {order["shown"]: order["wins"] for order in orders}
        for (name,), orders in verdicts.items()
        if len(orders) == 2
    }


def test_the_controlled_win_rate_regresses_an_entrys_strict_wins_on_its_gaps():
    own = by(judged_cards("written").values(), "generator", "mode")["hf/trained", "set"]
    expected = length_controlled_rate(
        *zip(*((c["first"] & c["second"], c["words"] - 45, c["instance_id"]) for c in own), strict=True)
    )
    row = study()["leaderboard"].filter(
        generator="hf/trained", mode="set", measured_by="hf/judge", measure="controlled_win_rate"
    )
    assert row["value", "low", "high"].row(0) == pytest.approx((expected.value, expected.low, expected.high))
    assert expected.low is not None


def test_differences_are_paired_on_shared_instances_and_allow_for_an_unseen_one():
    way = {"measured_by": EMBEDDER, "measure": "distance"}
    scores = by(study()["set_scores"].filter(status="ok", **way).to_dicts(), "generator", "mode")
    rows = study()["leaderboard_differences"].filter(**way).to_dicts()
    assert len(rows) == 30 and any(row["left_out"] for row in rows)
    for row in rows:
        entries = (row["generator"], row["mode"]), (row["other_generator"], row["other_mode"])
        one, other = ({score["instance_id"]: score["value"] for score in scores[entry]} for entry in entries)
        first, second = np.array([(one[name], other[name]) for name in one.keys() & other.keys()]).T
        expected = (first.mean(), second.mean(), (first - second).mean())
        columns = ("value", "other_value", "difference", "instances", "left_out")
        assert tuple(row[name] for name in columns) == pytest.approx((*expected, len(first), 21 - len(first)))
        weights = np.random.default_rng(0).dirichlet(np.ones(len(first) + 1), 10_000)
        gaps = first - second
        least, most = (
            min(-second.mean(), first.mean() - 1, *-abs(gaps)),
            max(first.mean(), 1 - second.mean(), *abs(gaps)),
        )
        beyond = np.mean(weights @ [*gaps, least] < row["low"]), np.mean(weights @ [*gaps, most] > row["high"])
        assert all(0.01 < share < 0.05 for share in beyond)
        assert (row["p"] < 0.05) == (row["low"] * row["high"] > 0)
    tests = study()["leaderboard_differences"].drop_nulls("p")
    assert tests["q"].to_list() == pytest.approx(multipletests(tests["p"], method="fdr_bh")[1])


def test_five_wins_in_five_instances_are_no_more_than_the_sign_test_makes_of_them():
    rows = [
        {"generator": "g", "mode": mode, "instance_id": str(at), "measure": "any_win", "value": value, "status": "ok"}
        for at in range(5)
        for mode, value in (("set", 1.0), ("sampled", 0.0))
    ]
    assert compare_entries(frame("set_scores", rows))["p"].to_list() == pytest.approx(
        [stats.binomtest(5, 5).pvalue] * 2
    )


def test_the_checks_of_a_judge_hold_its_planted_taste_for_the_first_card():
    written, matched = judged_cards("written"), judged_cards("matched")

    def over_instances(cards, value):
        return mean(mean(map(value, own)) for own in by(cards, "instance_id").values())

    def won(card):
        return card["first"] and card["second"]

    both = [card | {"again": won(matched[name])} for name, card in written.items() if name in matched]
    checks = study()["impact_checks"].filter(pl.col("generator").is_null(), judge="hf/judge")
    assert dict(checks["measure", "value"].rows()) == pytest.approx(
        {
            "first_shown_wins": over_instances(written.values(), lambda c: (c["first"] + (not c["second"])) / 2),
            "orders_agree": over_instances(written.values(), lambda c: c["first"] == c["second"]),
            "written_win_rate": over_instances(both, won),
            "matched_win_rate": over_instances(both, lambda c: c["again"]),
            "matched_change": over_instances(both, lambda c: c["again"] - won(c)),
        }
    )
    first = checks.filter(measure="first_shown_wins").row(0, named=True)
    assert first["low"] < 0.575 < first["high"] and first["value"] > 0.5
    assert (first["cards"], first["left_out"]) == (
        len(written),
        study()["card_impact"]["card_id"].n_unique() - len(written),
    )


def spread(gold, **entries):
    """Each entry has the labels of a set per instance, as numbers."""
    about = {"judge": "j", "axis": "method", "status": "ok"}
    rows = [about | {"instance_id": f"{at:03}", "label": TAXONOMY["method"][kind]} for at, kind in enumerate(gold)]
    rows += [
        about
        | {"instance_id": f"{at:03}", "card_id": f"{name}/{at}/{place}", "label": TAXONOMY["method"][kind]}
        | {"generator": name, "mode": "set"}
        for name, sets in entries.items()
        for at, kinds in enumerate(sets)
        for place, kind in enumerate(kinds)
    ]
    found = measure_spread(frame("cards", rows[len(gold) :]), frame("card_labels", rows))
    return {row["generator"]: row for row in found.to_dicts()}


def test_the_taxonomy_is_the_mean_over_every_draw_of_one_card_an_instance():
    gold, sets = [0, 0, 1, 2], [[0, 1, 2], [3, 3, 0], [1], [4, 5]]
    found = spread(gold, whole=sets, lacking=sets[:3], broken=sets[:1])
    draws = [
        [np.bincount(labels, minlength=7) / 3 for labels in (cards, [gold[at] for at in chosen])]
        for chosen in combinations(range(4), 3)
        for cards in product(*((sets[at] * 6)[:6] for at in chosen))
    ]
    own, theirs = np.array(draws).swapaxes(0, 1)
    expected = {
        "entropy": stats.entropy(own, base=7, axis=1).mean(),
        "gold_entropy": stats.entropy(theirs, base=7, axis=1).mean(),
        "tvd": abs(own - theirs).sum(axis=1).mean() / 2,
        "jsd": (jensenshannon(own, theirs, base=2, axis=1) ** 2).mean(),
    }
    assert {name: found["whole"][name] for name in expected} == pytest.approx(expected, abs=0.02)
    assert found[None]["entropy"] == pytest.approx(expected["gold_entropy"], abs=0.02)
    assert {row["compared"] for row in found.values()} == {3} and found["broken"]["entropy"] is None


def test_cards_like_the_gold_cards_spread_as_they_do_however_many_there_are():
    rng = np.random.default_rng(0)
    studies = [
        spread(rng.integers(7, size=10), all=rng.integers(7, size=(10, 3)), half=rng.integers(7, size=(6, 3)))
        for _ in range(40)
    ]
    for name, other in (("entropy", "gold_entropy"), ("tvd", "tvd_chance"), ("jsd", "jsd_chance")):
        # All 30 cards would have 0.14 more entropy than the 10 gold cards.
        assert mean(one["all"][name] - one["all"][other] for one in studies) == pytest.approx(0, abs=0.03)
        assert mean(one["all"][name] - one["half"][name] for one in studies) == pytest.approx(0, abs=0.03)


def test_distinct_labels_are_a_share_of_a_whole_set():
    cards = {row["card_id"]: row for row in study().rows("cards")}
    labels = [cards.get(row["card_id"], {"card_set_id": None}) | row for row in study().rows("card_labels")]
    found = study()["set_scores"].filter(measure="distinct_method", measured_by="hf/judge", status="ok")
    assert dict(found["card_set_id", "value"].rows()) == {
        name: len({row["label"] for row in rows}) / 3
        for (name, *asked), rows in by(labels, "card_set_id", "judge", "axis").items()
        if name and asked == ["hf/judge", "method"] and sum(row["status"] == "ok" for row in rows) == 3
    }


def test_without_gold_labels_there_is_an_entropy_and_no_distance_from_gold():
    rows = card_rows(instances=3)
    spread = Analysed(rows | {"card_labels": [row for row in rows["card_labels"] if row["card_id"]]})["taxonomy_spread"]
    assert (spread["entropy"].count(), spread["tvd"].count(), spread["jsd"].count()) == (24, 0, 0)
