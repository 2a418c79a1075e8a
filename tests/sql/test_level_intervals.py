"""The intervals of levels, against SciPy on the observations of each topic."""

from itertools import combinations

import duckdb
import pytest

from fakes.intervals import mean_interval, quantile, share_interval
from fakes.study_tables import all_tables, analysed, and_pooled, by, mean
from ideatrace.sql import define_macros


def assert_intervals(study, table, observations, value, interval, **limits):
    """`observations` have the table's key, a `topic` and the `value`."""
    key, rows, found = all_tables()[table].key, study.rows(table), 0
    own = by([row for row in observations if row[value] is not None], *key)
    for row in rows:
        topics = by(own.get(tuple(row[name] for name in key), []), "topic").values()
        expected = interval([[one[value] for one in topic] for topic in topics], **limits)
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-5), row
        assert (row["reason"] is None) == (row["low"] is not None)
        found += row["low"] is not None
    assert found


def test_the_critical_value_is_students_at_a_quarter_of_the_freedom():
    with duckdb.connect() as connection:
        define_macros(connection)
        found = dict(connection.sql("select range, critical(range) from range(2000)").fetchall())
    assert found == pytest.approx({n: quantile(n) if n > 2 else None for n in range(2000)}, abs=5e-5)


def test_mean_scores(study):
    cells = by(and_pooled(study.rows("cell_scores"), "generator"), *all_tables()["strategy_scores"].key, "topic")
    topics = [rows[0] | {"score": mean(row["score"] for row in rows)} for rows in cells.values()]
    most = {"local_novelty": 5}
    for row in study.rows("strategy_scores"):
        own = [one for one in topics if all(one[name] == row[name] for name in all_tables()["strategy_scores"].key)]
        scores = [[one["score"]] for one in own if one["score"] is not None]
        expected = mean_interval(scores, 1, most.get(row["metric"], 10))
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-5)
    assert study["strategy_scores"]["low"].count()


def test_mean_diversity(study):
    rows = [cell | {"measure": "overall"} for cell in study.rows("diversity")]
    for row in study["strategy_diversity"].drop_nulls("generator").filter(measure="overall").to_dicts():
        own = [one for one in rows if all(one[name] == row[name] for name in ("generator", "strategy", "view"))]
        expected = mean_interval([[one["overall"]] for one in own if one["overall"] is not None])
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_leader_counts():
    study = analysed("rough")
    ideas = [row for row in study.rows("idea_leaders") if row["leaders"]]
    hits = [row | {"leaders": k, "hit": row["leaders"] == k} for row in ideas for k in range(1, 5)]
    assert_intervals(study, "leader_counts", hits, "hit", share_interval)
    topics = by([row for row in ideas if not row["proxy"]], "topic").values()
    expected = share_interval([[row["leaders"] <= 2 for row in topic] for topic in topics]).values()
    found = study["leader_counts"].filter(proxy=False, leaders=2)["at_most_low", "at_most_high"].row(0)
    assert found == pytest.approx(tuple(expected), abs=1e-5)


def test_reuse(study):
    groups = by(study.about_ideas("leading_papers"), "generator", "set_id", "scorer", "component").values()
    pairs = [a | {"same": a["paper_id"] == b["paper_id"]} for group in groups for a, b in combinations(group, 2)]
    assert_intervals(study, "reuse", and_pooled(pairs, "generator", "scorer"), "same", share_interval)


def test_shares_by_position_and_rank(study):
    papers = study["idea_leaders"]["papers"][0]
    plain, shuffled = (
        [row | {"papers": papers, "topic": row["set_id"].rsplit("/", 2)[0]} for row in rows]
        for rows in (study.about_ideas("attributions"), study.rows("shuffled_attributions"))
    )
    assert_intervals(study, "position_shares", plain, "share", mean_interval, most=1)
    assert_intervals(study, "shuffled_positions", shuffled, "share", mean_interval, most=1)
    curves = [row | {"curve": row.get("design", "position"), "place": row["position"]} for row in (*plain, *shuffled)]
    for rows in by([row for row in plain if row["share"] is not None], "idea_id", "component").values():
        ranked = enumerate(sorted(rows, key=lambda row: -row["share"]), 1)
        curves += [row | {"curve": "rank", "place": rank} for rank, row in ranked]
    assert_intervals(study, "share_curves", curves, "share", mean_interval, most=1)
