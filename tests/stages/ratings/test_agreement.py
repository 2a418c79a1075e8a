import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import spearmanr

from fakes.agreement_rows import IDEAS, judged, ranked, rated, shares
from ideatrace.stages.ratings.agreement import compare_judges, compare_people, compare_rankings
from ideatrace.warehouse.tables.ratings import HUMAN_AGREEMENT, JUDGE_AGREEMENT, RANKING_AGREEMENT

A, B, C = [1, 2, 3, 4, 5, 3], [2, 2, 4, 3, 5, None], [1, 3, 3, 5, 4, 2]
NO_JUDGES = judged("a", [])


def one(rows, **equal):
    [row] = rows.filter(pl.col(name).eq_missing(value) for name, value in equal.items()).to_dicts()
    return row


def checked(table, rows):
    with duckdb.connect() as connection:
        connection.execute(table.ddl("memory"))
        connection.from_arrow(rows.select(pl.lit("s").alias("study"), pl.all())).insert_into(table.name)
        assert not any(connection.sql(check.offenders).fetchall() for check in table.checks)
    return rows


def test_each_pair_of_judges_and_all_together_leave_out_the_unscored():
    scores = pl.concat([judged("a", A), judged("b", B), judged("c", C, format="probabilities")])
    rows = checked(JUDGE_AGREEMENT, compare_judges(0, IDEAS, scores))
    pair = one(rows, rater="a", other_rater="b", statistic="spearman")
    assert pair["value"] == pytest.approx(spearmanr(A[:5], B[:5]).statistic)
    assert [pair[name] for name in ("ideas", "left_out", "unscored", "small_judge", "unit")] == [
        5,
        1,
        1,
        False,
        "topic",
    ]
    assert one(rows, rater="a", other_rater="c", statistic="mae")["value"] == pytest.approx(4 / 6)
    together = one(rows, pooling="all", statistic="mae")
    assert (together["value"], together["ideas"], together["small_judge"]) == (pytest.approx(12 / 15), 5, True)
    assert_frame_equal(compare_judges(0, IDEAS.reverse(), scores.reverse()), rows, check_exact=True)


def test_a_judge_that_scored_nothing_has_rows_with_a_reason():
    rows = checked(JUDGE_AGREEMENT, compare_judges(0, IDEAS, pl.concat([judged("a", A), judged("b", [None] * 6)])))
    assert rows.select("value", "ideas", "unscored").unique().rows() == [(None, 0, 6)]


def test_a_judge_meets_the_mean_of_whoever_rated_each_idea():
    stale = pl.concat([rated("ann", [5], first=900), rated("bo", [1], is_current=False)])
    ratings = pl.concat([rated("ann", [1, 2, 4, 4]), rated("bo", [5, 3, 4, 2], first=2), stale])
    rows = checked(HUMAN_AGREEMENT, compare_people(0, IDEAS, judged("j", [*B, 1, 1]), ratings))
    found = one(rows, comparison="human_judge", statistic="spearman")
    assert found["value"] == pytest.approx(spearmanr(B[:5], [1, 2, 4.5, 3.5, 4]).statistic)
    assert [found[name] for name in ("ideas", "left_out", "unscored", "outdated")] == [5, 1, 1, 2]
    assert "fewer than three" in one(rows, comparison="human_human", statistic="kappa")["reason"]


def test_people_who_never_all_meet_are_compared_without_judges():
    ratings = pl.concat([rated("ann", A[:3]), rated("bo", A), rated("cy", C[3:], first=3)])
    rows = checked(HUMAN_AGREEMENT, compare_people(0, IDEAS, NO_JUDGES, ratings))
    assert one(rows, pooling="all", statistic="mae")["value"] is None
    assert one(rows, pooling="mean_of_pairs", statistic="mae")["value"] == pytest.approx(0.5)
    assert rows.filter(pooling="pair", statistic="mae")["rater", "other_rater"].rows() == [("ann", "bo"), ("bo", "cy")]


def test_rankings_meet_shares_and_each_other_by_one_procedure():
    attributed = pl.concat([shares(0, [0.4, 0.3, 0.2, 0.1]), shares(1, [0.1, 0.4, 0.4, 0.1]), shares(2, [None] * 4)])
    rankings = [
        ranked("ann", 0, [1, 2, None, None]),
        ranked("bo", 0, [2, 1, 3, None]),
        ranked("ann", 1, [None, 1, None, None]),
        ranked("bo", 1, [None] * 4),
        ranked("ann", 2, [1, 2, 3, 4]),
        ranked("ann", 3, [1, 2, 3, 4]),
        ranked("cy", 0, [1, 2, 3, 4], is_current=False),
        ranked("cy", 900, [1, 2, 3, 4]),
    ]
    rows = checked(RANKING_AGREEMENT, compare_rankings(IDEAS, attributed, pl.concat(rankings)))
    pooled = rows.filter(pl.col("component").is_null(), comparison="human_attribution")
    pairs = [([4, 3, 0, 0], [4, 3, 2, 1]), ([3, 4, 2, 0], [4, 3, 2, 1]), ([0, 4, 0, 0], [1, 4, 4, 1])]
    assert one(pooled, statistic="spearman")["value"] == pytest.approx(np.mean([spearmanr(*p)[0] for p in pairs]))
    leader = one(pooled, statistic="same_leader")
    assert (leader["value"], leader["chance"]) == (pytest.approx(2 / 3), 0.25)
    assert [leader[name] for name in ("compared", "left_out", "unmatched", "outdated")] == [3, 2, 1, 2]
    people = one(rows, scorer="m", comparison="human_human", component=None, statistic="spearman")
    assert people["value"] == pytest.approx(spearmanr([4, 3, 0, 0], [3, 4, 2, 0]).statistic)
    assert (people["compared"], people["left_out"]) == (1, 1)
    unattributed = checked(RANKING_AGREEMENT, compare_rankings(IDEAS, attributed.clear(), pl.concat(rankings)))
    assert one(unattributed, component=None, statistic="spearman")["value"] == people["value"]


def test_no_ratings_give_no_rows():
    assert compare_judges(0, IDEAS, judged("a", A)).is_empty()
    assert compare_people(0, IDEAS, judged("a", A), rated("ann", [])).is_empty()
    assert compare_rankings(IDEAS, shares(0, [1.0]), ranked("ann", 0, [])).is_empty()
