"""The views, against plain loops over the tables."""

import pytest

from fakes.audit_rows import audit_rows
from fakes.card_rows import card_rows
from fakes.study_tables import ROUGH, Analysed, all_tables, by, mean, publish, synthesize, with_views
from ideatrace.warehouse.publishing.views import define_views, result_views
from ideatrace.warehouse.tables.runs import RUN_TABLES

pytestmark = pytest.mark.slow
TABLES = [*all_tables().values(), *RUN_TABLES]


@pytest.fixture(scope="module")
def study():
    return Analysed(synthesize(ROUGH) | audit_rows() | card_rows(failures=0.1, seed=0))


@pytest.fixture(scope="module")
def warehouse(study):
    # The twin shares every id, so a join that forgets `study` repeats rows.
    return with_views(publish(study, study.renamed("twin")))


def rows(warehouse, view):
    return warehouse.sql(f"from {view} where study = 'study'").pl().to_dicts()


def test_each_view_has_rows_one_for_each_key_and_nulls_only_where_it_says(warehouse):
    views = [view.table for view in result_views(TABLES)]
    assert len(views) >= 10
    for view in views:
        found = rows(warehouse, view.name)
        assert found and len(by(found, *view.key)) == len(found), view.name
        assert [c.name for c in view.columns if not c.nullable and any(row[c.name] is None for row in found)] == []


def test_an_idea_has_its_papers_in_order_and_the_mean_of_its_judges(warehouse, study):
    titles = {paper["paper_id"]: paper["title"] for paper in study.rows("papers")}
    sets, scores = by(study.rows("literature_sets"), "set_id"), by(study.rows("judge_scores"), "idea_id", "metric")
    found = rows(warehouse, "idea_overview")
    assert len(found) == len(study["ideas"]) and any(row["quality"] for row in found)
    for row in found:
        places = sorted(sets.get((row["set_id"],), []), key=lambda place: place["position"])
        assert row["papers"] == [titles.get(place["paper_id"], place["paper_id"]) for place in places]
        for metric in ("quality", "clarity", "local_novelty"):
            assert row[metric] == pytest.approx(mean(one["score"] for one in scores.get((row["idea_id"], metric), [])))


def test_the_effects_and_the_failures_are_the_tables_own(warehouse, study):
    effects = {(row["strategy"], row["measure"], row["measured_by"]): row for row in rows(warehouse, "effect_overview")}
    pooled = [row | {"measure": row["metric"], "by": row["judge"]} for row in study.rows("score_effects")]
    pooled += [row | {"by": row["embedder"]} for row in study.rows("diversity_effects") if row["view"] == "full"]
    pooled = [row for row in pooled if row["generator"] is None]
    assert len(effects) == len(pooled)
    for row in pooled:
        shown = effects[row["strategy"], row["measure"], row["by"]]
        assert all(shown[name] == row[name] for name in ("effect", "low", "high", "q"))

    ideas = study.rows("ideas")
    failed = {key: len(own) for key, own in by(ideas, "generator", "status").items() if key[1] != "ok"}
    shown = [row for row in rows(warehouse, "failure_overview") if row["table_name"] == "ideas"]
    assert failed and {(row["model"], row["status"]): row["failures"] for row in shown} == failed
    verdicts = [row for row in study.rows("judge_scores") if row["metric"] in ("quality", "local_novelty")]
    counted = sum(row["failures"] for row in rows(warehouse, "failure_overview") if row["table_name"] == "judge_scores")
    assert counted == sum(row["status"] != "ok" for row in verdicts) > 0
    assert all(row["total"] == len(by(ideas, "generator")[row["model"],]) for row in shown)


def test_a_metric_of_ones_own_gets_a_column_whatever_its_name(study):
    warehouse = with_views(publish(study))
    for name in ("title", "it's", "format", "reply", "titles", "score"):
        warehouse.execute("insert into metrics select * replace (? as metric) from metrics limit 1", [name])
        warehouse.execute(
            "insert into judge_scores select * replace (? as metric) from judge_scores where metric = 'clarity'", [name]
        )
    define_views(warehouse, TABLES)
    found = rows(warehouse, "idea_overview")
    assert all(row["title_score"] == row["it's"] == row["format"] == row["clarity"] for row in found)
    assert {row["title"] for row in found} == set(study["ideas"]["title"])
