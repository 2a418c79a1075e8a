"""The tables on trust, each against plain Python over the rows beneath it."""

from statistics import median

import numpy as np
import pytest
import statsmodels.formula.api as smf

from fakes.study_tables import analysed, and_pooled, by, mean
from ideatrace.studies.sections.ideas import COMPONENTS

COMPONENT = ("idea_id", "scorer", "component")


def leader(rows, column):
    scored = [row for row in rows if row[column] is not None]
    return max(scored, key=lambda row: (row[column], -row["position"]))["paper_id"] if scored else None


def test_a_corrected_share_is_the_papers_mean_over_all_orders_or_null(study):
    shuffled = by(study.rows("shuffled_attributions"), *COMPONENT, "paper_id")
    expected = {}
    for row in study.rows("attributions"):
        shares = [one["share"] for one in shuffled[*map(row.get, COMPONENT), row["paper_id"]]]
        corrected = None if None in shares else mean(shares)
        expected[*map(row.get, COMPONENT), row["position"]] = {"share": row["share"], "corrected_share": corrected}
    assert {values["corrected_share"] is None for values in expected.values()} == {True, False}
    study.assert_holds("corrected_attributions", expected)


def test_each_leader_is_held_against_its_runner_up_the_decoy_other_orders_and_float32(study):
    decoys, corrected, rescored = (
        by(study.rows(f"{name}_attributions"), *COMPONENT) for name in ("decoy", "corrected", "float32")
    )
    expected = {}
    for key, rows in by(study.rows("attributions"), *COMPONENT).items():
        if rows[0]["share"] is None:
            continue
        first, second, *_ = sorted((row["share"] for row in rows), reverse=True)
        floors = [row["jsd"] / sum(row["jsd"] for row in rows) for row in decoys[key] if row["jsd"] is not None]
        expected[key] = {
            "margin": first - second,
            "near_tie": first - second < 0.05,
            "floor_share": max(floors, default=None),
            "below_floor": first <= max(floors) if floors else None,
            "corrected_leader": leader(corrected[key], "corrected_share"),
            "float32_leader": leader(rescored.get(key, []), "share"),
        }
    assert all({values[flag] for values in expected.values()} >= {True, False} for flag in ("near_tie", "below_floor"))
    study.assert_holds("leader_checks", expected)


def test_the_checks_are_counted_by_generator_and_pooled(study):
    expected = {}
    for key, rows in by(and_pooled(study.about_ideas("leader_checks"), "generator"), "generator", "proxy").items():
        floors = [row["floor_share"] for row in rows if row["floor_share"] is not None]
        expected[key] = {"leaders": len(rows), "near_ties": sum(row["near_tie"] for row in rows)}
        expected[key] |= {"floor_checked": len(floors), "floor_share": median(floors)}
        expected[key]["below_floor"] = sum(bool(row["below_floor"]) for row in rows)
        for check, column in (("order", "corrected_leader"), ("float32", "float32_leader")):
            changed = [row[column] != row["paper_id"] for row in rows if row[column]]
            expected[key] |= {f"{check}_checked": len(changed), f"{check}_changed": sum(changed)}
    study.assert_holds("leader_trust", expected)


def test_a_positions_share_is_its_mean_over_orders_with_the_unscored_counted(study):
    rows = study.rows("shuffled_attributions")
    size, expected = max(row["position"] for row in rows), {}
    for (*who, position), own in by(rows, "generator", "scorer", "proxy", "design", "position").items():
        shares = [row["share"] for row in own]
        expected[*who, size, position] = {"share": mean(shares), "left_out": shares.count(None)}
    study.assert_holds("shuffled_positions", expected)


def test_the_regression_equals_statsmodels_with_an_intercept_for_each_prompt():
    study = analysed("rough")
    rows = study["prompt_shares"].filter(proxy=False, design="rescored").drop_nulls("share").to_pandas()
    rows["prompt"] = rows.groupby(["generator", "set_id", "shuffle"]).ngroup()
    rows["filler"] = (rows["reason"] == "filler") * 1.0
    fit = smf.ols("share ~ C(position) + np.log2(words) + I(10 * relevance) + filler + C(prompt)", rows).fit()
    found = study["share_regressions"].filter(proxy=False, design="rescored").to_dicts()
    names = {f"position {at}": f"C(position)[T.{at}]" for at in (2, 3, 4)}
    names |= {"length": "np.log2(words)", "relevance": "I(10 * relevance)", "filler in chain": "filler"}
    pooled = {row["term"]: row["coefficient"] for row in found if row["generator"] is None}
    assert pooled == pytest.approx({term: fit.params[name] for term, name in names.items()})


def test_reports_are_held_against_their_own_leader_and_against_the_groups_others(study):
    leaders = {(row["idea_id"], row["component"]): row["position"] for row in study.rows("leading_papers")}
    proxies = {row["idea_id"]: row["proxy"] for row in study.rows("attributed_ideas")}
    reports = [row | {"proxy": proxies[row["idea_id"]]} for row in study.about_ideas("reported_sources")]
    compared = []
    for group in by(reports, "generator", "set_id", "asked", "component").values():
        usable = [row for row in group if row["positions"] is not None]
        for row in usable if len(usable) > 1 else []:
            if position := leaders.get((row["idea_id"], row["component"])):
                others = np.mean([position in other["positions"] for other in usable if other is not row])
                compared.append(row | {"own": position in row["positions"], "other": others})
    key = ("generator", "proxy", "asked", "component")
    compared, reports = (by(and_pooled(and_pooled(r, "generator"), "component"), *key) for r in (compared, reports))
    expected = {}
    for at, asked in reports.items():
        rows = compared.get(at, [])
        expected[at] = {"compared": len(rows), "left_out": len(asked) - len(rows)}
        expected[at] |= {column: mean(row[column] for row in rows) for column in ("own", "other")}
    assert {at[3] for at in expected} == {None, *COMPONENTS}
    study.assert_holds("source_agreement", expected)
