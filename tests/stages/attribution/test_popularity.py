"""Popularity along an ideation study, against plain loops and planted biases."""

import polars as pl
import pytest
from scipy import stats

from fakes.graph_rows import planted_study
from fakes.intervals import t_test
from fakes.study_tables import SPARSE, Analysed, analysed, by, mean, synthesize
from ideatrace.assets.graph import recipes
from ideatrace.stages.attribution.popularity import follow_popularity
from ideatrace.studies.schema import Study
from ideatrace.warehouse.freshness import Freshness


@pytest.mark.parametrize(
    ("biased", "expected"),
    [
        (None, set()),
        ("pool", {"pool"}),
        ("offered", {"offered"}),
        ("leaned_on", {"leaned_on", "leader", "corrected"}),
        ("order", {"leaned_on", "leader"}),
        ("reported_during", {"reported_during"}),
        ("reported_after", {"reported_after"}),
    ],
)
def test_a_planted_bias_is_found_at_its_step_and_nowhere_else(biased, expected):
    pooled = planted_study(biased)["popularity_steps"].filter(
        pl.col("generator").is_null(), pl.col("strategy").is_null()
    )
    found = pooled.filter(pl.col("q") < 0.01)
    assert pooled["q"].count() == 7
    assert set(found["step"]) == expected and (found["effect"] > 10).all()


def test_each_ideas_levels_agree_with_plain_loops():
    study = analysed("sparse")
    counts = {
        "citation_count": dict(study["papers"]["paper_id", "citation_count"].rows()),
        "times_cited": {p: study["citations"]["cited_id"].eq(p).sum() for p in study["papers"]["paper_id"]},
    }
    sets, pools = by(study.rows("literature_sets"), "set_id"), by(study.rows("topic_pools"), "topic")
    shares, corrected, reports = (
        by(study.rows(name), "idea_id") for name in ("attributions", "corrected_attributions", "reported_sources")
    )
    expected = {}
    for basis, count in counts.items():
        given = [n for n in count.values() if n is not None]
        rank = {p: None if n is None else stats.percentileofscore(given, n, "mean") for p, n in count.items()}

        def weighted(rows, column, rank=rank):
            pairs = [(row[column], rank[row["paper_id"]]) for row in rows if row[column] and rank[row["paper_id"]]]
            return sum(w * r for w, r in pairs) / sum(w for w, _ in pairs) if pairs else None

        for idea in study["ideas"].filter(pl.col("strategy") != "none", status="ok").to_dicts():
            at, ranks = (idea["idea_id"],), {row["position"]: rank[row["paper_id"]] for row in sets[idea["set_id"],]}
            parts = [rows for rows in by(shares.get(at, []), "component").values() if rows[0]["share"] is not None]
            expected[*at, basis] = {
                "corpus": 50,
                "pool": mean(rank[row["paper_id"]] for row in pools[idea["topic"],]),
                "offered": mean(ranks.values()),
                "uncounted": list(ranks.values()).count(None),
                "leaned_on": mean(weighted(rows, "share") for rows in parts),
                "leader": mean(rank[max(rows, key=lambda row: row["share"])["paper_id"]] for rows in parts),
                "corrected": mean(
                    weighted(r, "corrected_share") for r in by(corrected.get(at, []), "component").values()
                ),
            } | {
                f"reported_{asked}": mean(
                    mean(ranks[p] for p in row["positions"] or [])
                    for row in reports.get(at, [])
                    if row["asked"] == asked
                )
                for asked in ("during", "after")
            }
    study.assert_holds("idea_popularity", expected)


def test_changes_are_paired_on_ideas_and_tested_over_topics_with_proxies_apart():
    ideas = analysed("rough")["idea_popularity"]
    steps = follow_popularity(ideas)
    assert set(steps.filter(step="leaned_on")["proxy"]) == {True, False} and steps["low"].count() > 50
    for row in steps.to_dicts():
        chosen = {name: row[name] for name in ("generator", "strategy", "basis", "proxy") if row[name] is not None}
        own = ideas.filter(**chosen, **({"top_up": False} if row["step"] in ("pool", "offered") else {}))
        matched = own.drop_nulls([row["step"], row["baseline_step"]]).with_columns(
            change=pl.col(row["step"]) - pl.col(row["baseline_step"])
        )
        topics = [
            mean(
                mean(mean(idea["change"] for idea in cell) for cell in by(generator, "strategy").values())
                for generator in by(topic, "generator").values()
            )
            for topic in by(matched.to_dicts(), "topic").values()
        ]
        assert (row["ideas"], row["topics"], row["effect"]) == pytest.approx((len(matched), len(topics), mean(topics)))
        if row["step"] in ("pool", "offered", "leaned_on", "leader"):
            assert row["left_out"] == len(own) - len(matched)
        if row["p"] is not None:
            assert row["p"] == pytest.approx(t_test(topics)) and row["q"] >= row["p"] - 1e-12


def test_a_test_that_generators_share_counts_once_in_q():
    ideas = Analysed(planted_study("offered"))["idea_popularity"]
    twin = ideas.with_columns(
        generator=pl.lit("twin"), proxy=pl.lit(None, pl.Boolean), asked_during=False, asked_after=False
    )
    alone, beside = (
        follow_popularity(rows).filter(generator="g", strategy="semantic").drop_nulls("p")
        for rows in (ideas, pl.concat([ideas, twin]))
    )
    assert list(beside["q"]) == pytest.approx(list(alone["q"]))
    assert list(alone["q"]) == pytest.approx(stats.false_discovery_control(alone["p"]))


def test_without_a_scorer_reports_are_compared_with_the_offer():
    rows = planted_study("reported_after") | {"attributions": [], "corrected_attributions": []}
    rows["attributed_ideas"] = [row | {"scorer": None, "status": "no_scorer"} for row in rows["attributed_ideas"]]
    steps = follow_popularity(Analysed(rows)["idea_popularity"]).filter(generator="g", strategy="semantic")
    assert steps.filter(pl.col("q") < 0.01)["step", "baseline_step"].rows() == [("reported_after", "offered")]
    assert "leaned_on" not in steps["step"]


def test_a_corpus_without_counts_or_citations_has_no_steps():
    tables = synthesize(SPARSE)
    tables |= {"citations": [], "papers": tables["papers"].with_columns(citation_count=pl.lit(None, pl.Int64))}
    assert follow_popularity(Analysed(tables)["idea_popularity"]).is_empty()


@pytest.mark.parametrize(("strategy", "wanted"), [("none", False), ("semantic", True)])
def test_the_steps_are_wanted_only_with_retrieved_sets(strategy, wanted):
    study = Study(
        name="s",
        corpus={"sources": [{"starter": True}]},
        topics=["Parsing"],
        embedder="hf/a/embedder",
        generators=["hf/a/writer"],
        retrieval={"strategies": [strategy]},
    )
    asked = Freshness(recipes(), study).wanted
    assert (asked["idea_popularity"], asked["popularity_steps"], asked["graph_nodes"]) == (wanted, wanted, False)
