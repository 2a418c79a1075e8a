"""`guided`, its variant and `spread` in whole studies."""

import re

import pytest

from fakes.copying_scorer import CopyingScorer, of_the_second_paper, writing
from fakes.lab import served_study
from fakes.openai_server import completion, error, kind_of
from ideatrace.models.calls import Calls

STEERING = {"keep": 0.5}


def study_of(server, *strategies, **changes):
    retrieval = {"strategies": list(strategies), "sets": 3, "papers": 4, "steering": STEERING}
    return served_study(server, retrieval=retrieval, **changes)


def sets_of(lab):
    return lab.rows("select topic, strategy, round, position, paper_id, reason from steered_sets order by all")


def test_guided_retires_the_traced_papers_and_pays_once(lab, server, tiny_writer, monkeypatch):
    monkeypatch.setattr(Calls, "scorer", lambda *_: CopyingScorer())
    server.script = writing(of_the_second_paper)
    local = {"model": f"hf/{tiny_writer}", "label": "local"}
    study = study_of(
        server, "none", "spread", "guided_similarity", "guided", generators=[local, server.model("closed")]
    )
    study |= {"ideas": {"per_set": 2, "sentences": 1}, "attribution": {"proxy": f"hf/{tiny_writer}", "rescore": 0}}
    lab.run(study)
    assert lab.unbuilt() == [] and len(server.received("idea")) == 4 * 3 * 2
    assert lab.rows("select distinct ideas from diversity") == [(6,)]
    assert lab.rows(
        """select strategy, count(distinct set_id), count(distinct generator) from literature_sets
           group by all order by all"""
    ) == [
        ("guided", 6, 2),
        ("guided_similarity", 6, 2),
        ("spread", 3, 0),
    ]
    assert lab.rows("from ideas join literature_sets s using (set_id) where s.generator <> ideas.generator") == []
    steered = lab.rows(
        "select set_id, paper_id, led, leaning from steered_sets where strategy = 'guided' and round < 3 order by all"
    )
    tables = lab.rows(
        """select set_id, paper_id, count(*) filter (where traced), avg(evidence)
           from idea_sources join ideas using (idea_id)
           where strategy = 'guided' and set_id not like '%/3' group by all order by all"""
    )
    assert steered == [(*row[:3], pytest.approx(row[3])) for row in tables] and len(steered) == 2 * 2 * 4
    assert any(led for _, _, led, _ in steered)
    assert lab.rows(
        """select distinct later.reason, earlier.led from steered_sets earlier join steered_sets later
           using (generator, strategy, paper_id) where later.round = earlier.round + 1"""
    ) == [("unused", 0)]
    similar = lab.rows(
        """select any_value(leaning), avg(list_cosine_similarity(i.embedding, p.embedding))
           from steered_sets join ideas using (set_id) join idea_embeddings i using (idea_id)
           join paper_embeddings p using (paper_id)
           where ideas.strategy = 'guided_similarity' and round < 3 and view not in ('full', 'title', 'title_core')
           group by set_id, paper_id"""
    )
    assert len(similar) == 16 and all(ours == pytest.approx(theirs, abs=1e-5) for ours, theirs in similar)
    assert "Under guided, each generator" in lab.home.report("trial").read_text(encoding="utf-8")


@pytest.mark.no_report
def test_a_label_a_topic_or_more_sets_pay_only_for_what_is_new(lab, server):
    study = study_of(server, "guided_similarity")
    assert re.search(r"ideas +openai/writer +6 ", lab.command("plan", lab.write(study)).out)
    lab.run(study)
    first = sets_of(lab)
    study |= {"generators": [server.model("writer", label="renamed")], "topics": ["Vision", "Language models"]}
    study["retrieval"]["sets"] = 4
    assert re.search(r"ideas +renamed +10 ", lab.command("plan", lab.write(study)).out)
    lab.run(study)
    assert len(server.received("idea")) == 2 * 4 * 2
    assert [row for row in sets_of(lab) if row[0] == "Language models" and row[2] < 4] == first
    assert "0 calls to come" in lab.command("plan", lab.write(study)).out


def test_an_outage_leaves_later_rounds_waiting_and_the_next_run_finishes_them(lab, server):
    study = study_of(server, "guided_similarity", generators=[server.model("writer", retries=0)])
    server.script = lambda body: (
        error(503, "Down.") if kind_of(body) == "idea" and len(server.received("idea")) > 2 else None
    )
    ended = lab.command("run", lab.write(study))
    assert ended.code == 1 and "steered_sets" in ended.err
    assert lab.rows(
        """select set_id[-1], status, count(*), bool_or(detail like '%earlier round') from ideas
           group by all order by all"""
    ) == [
        ("1", "ok", 2, None),
        ("2", "unavailable", 2, False),
        ("3", "unavailable", 2, True),
    ]
    server.script, server.requests = lambda body: None, []
    lab.run(study)
    assert len(server.received("idea")) == 4 and lab.rows("select status, count(*) from ideas group by all") == [
        ("ok", 6)
    ]


def test_a_group_without_a_usable_idea_steers_nothing_and_the_plan_counts_guideds_attributions(
    lab, server, tiny_writer
):
    server.script = lambda body: completion("No.") if kind_of(body) == "idea" else None
    study = study_of(server, "guided", generators=[server.model("writer", weights=f"hf/{tiny_writer}")])
    assert re.search(r"traced_ideas +\S+ +4 ", lab.command("plan", lab.write(study)).out)
    ended = lab.command("run", lab.write(study))
    assert ended.code == 1 and "No idea is usable" in ended.err
    assert lab.rows("select distinct round, led, leaning from steered_sets order by all") == [
        (1, 0, None),
        (2, 0, None),
        (3, None, None),
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [({}, "openai/writer has no open weights.*guided_similarity"), ({"generators": []}, "guided follows a generator")],
)
def test_guided_is_refused_without_a_model_to_attribute(lab, server, changes, message):
    ended = lab.command("run", lab.write(study_of(server, "guided", **changes)))
    assert ended.code == 1 and re.search(message, ended.err) and server.requests == []
