import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from fakes.dry_run import planned_instances
from fakes.instance_corpus import Built, paper, study_with, write_lines, yearly
from fakes.openai_server import completion, error, prompt_of
from ideatrace.stages.corpus.assembly import frozen_corpus
from ideatrace.stages.idea_sets.instances.building import instances_of
from ideatrace.stages.running.prompt_checks import check_prompts
from ideatrace.studies.errors import IdeatraceError

PAPERS = [paper("t", 2020), *(paper(f"s{number}", 2010, title=f"Kind {number}") for number in range(1, 8))]
LINKS = [("t", one["paper_id"]) for one in PAPERS[1:]]
GOLD = {"gap": "Nobody has looked.", "claim": "It would work well enough in most cases.", "method": "Try it."}


def label(body):
    """The role is the number in the cited work's title, unless a citing sentence calls it a baseline."""
    prompt = prompt_of(body)
    if '"role"' not in prompt:
        return completion(json.dumps(GOLD))
    title = prompt.partition("The cited work: Kind ")[2]
    return completion(json.dumps({"rationale": "So.", "role": 5 if "We beat it" in prompt else int(title[:1] or 1)}))


@pytest.fixture
def labelled(server):
    server.script = label
    return {"labeller": server.model("labeller", retries=0), "least_sources": 2}


def test_sources_are_kept_by_role_and_the_labeller_writes_the_gold_card(calls, server, labelled):
    built = Built(calls, labelled, PAPERS, LINKS)
    assert built.roles.sort("paper_id")["role"].to_list() == [
        *("motivates", "exposes_gap", "foundation", "extends", "baseline", "dataset", "background")
    ]
    assert set(built.shown("t")) == {"s1", "s2", "s3", "s4"}
    assert built.instances.select(*GOLD, "gold_by").row(0) == (*GOLD.values(), "openai/labeller")
    assert PAPERS[0]["abstract"] in prompt_of(server.requests[-1])
    assert set(Built(calls, labelled | {"roles": ["dataset", "extends"]}, PAPERS, LINKS).shown("t")) == {"s4", "s6"}
    assert len(server.requests) == 8


def test_no_gold_card_is_paid_for_where_too_few_sources_are_left(calls, server, labelled):
    assert Built(calls, labelled | {"least_sources": 5}, PAPERS, LINKS).column("status") == {"t": "too_few_sources"}
    assert len(server.requests) == 7


def test_without_roles_only_the_gold_card_is_asked_for(calls, server, labelled):
    built = Built(calls, labelled | {"roles": [], "gold_words": 4}, PAPERS, LINKS)
    assert (len(server.requests), len(built.shown("t")), built.column("claim")["t"]) == (1, 7, "It would work well.")


def test_a_citing_sentence_goes_before_the_abstracts(calls, labelled, tmp_path):
    file = tmp_path / "contexts.csv"
    file.write_bytes(b"\xef\xbb\xbfCiting ID;Cited ID;Context\r\nt;s1;It is old.\r\nt;s1;We beat it.\r\nt;s2;\r\n")
    built = Built(calls, labelled | {"contexts": file}, PAPERS, LINKS)
    assert built.roles.filter(basis="sentence").select("paper_id", "role").rows() == [("s1", "baseline")]
    assert "1 of 7 candidate sources have a citing sentence." in calls.notes
    for rows, complaint in [("s1,t,Swapped.", "no row has a sentence for a citation"), ("t,,X", "line 2.*no cited_id")]:
        file.write_text(f"citing_id,cited_id,sentence\n{rows}\n")
        with pytest.raises(IdeatraceError, match=complaint):
            Built(calls, labelled | {"contexts": file}, PAPERS, LINKS)


def test_an_instance_waits_for_a_label_that_may_yet_come_but_not_for_a_malformed_one(calls, server, labelled):
    server.script = lambda body: error(400, "not now") if "Kind 1" in prompt_of(body) else label(body)
    built = Built(calls, labelled, PAPERS, LINKS)
    assert (built.column("status"), built.sources.height, len(calls.problems)) == ({"t": "rejected"}, 0, 1)
    server.script = lambda body: completion("No idea.") if "Kind 1" in prompt_of(body) else label(body)
    built = Built(calls, labelled, PAPERS, LINKS)
    assert built.roles.filter(paper_id="s1").select("role", "status").row(0) == (None, "malformed")
    assert set(built.shown("t")) == {"s2", "s3", "s4"}


def test_a_gold_card_that_fails_is_a_status(calls, server, labelled):
    server.script = lambda body: label(body) if '"role"' in prompt_of(body) else completion("No.")
    assert Built(calls, labelled, PAPERS, LINKS).instances.select("status", "claim").row(0) == ("malformed", None)


def test_a_plan_counts_the_calls_that_a_run_then_makes(calls, server, labelled, tmp_path):
    papers, links = yearly(6)
    source = {
        "file": write_lines(tmp_path / "papers.jsonl", *(one | {"published": str(one["published"])} for one in papers)),
        "citations": write_lines(tmp_path / "links.jsonl", *({"citing": a, "cited": b} for a, b in links)),
    }
    study = study_with(labelled, corpus={"sources": [source]})

    def plan():
        dry, corpus = replace(calls, estimates={}), frozen_corpus(calls.home, study, lambda *_: None, freeze=False)
        instances = instances_of(*planned_instances(study, dry, corpus))
        return Counter(estimate.table for estimate in dry.estimates.values()), instances

    counts, stand_ins = plan()
    assert (counts, server.requests) == ({"source_roles": 2 + 3 + 4 + 5, "instances": 4}, [])
    assert len({one.gold for one in stand_ins}) == 4
    Built(calls, labelled, papers, links)
    assert len(server.requests) == counts.total()
    counts, real = plan()
    assert (counts, real[0].gold.gap) == ({}, GOLD["gap"])


def test_an_hf_labeller_gives_its_likeliest_role(calls, tiny_writer):
    roles = ["motivates", "exposes_gap", "foundation", "extends", "baseline", "dataset", "background"]
    section = {"labeller": {"model": f"hf/{tiny_writer}", "max_tokens": 30}, "roles": roles, "least_sources": 2}
    papers = [PAPERS[0] | {"abstract": "We study things."}, *(one | {"abstract": None} for one in PAPERS[1:3])]
    built = Built(calls, section, papers, LINKS[:2])
    assert built.roles["status"].to_list() == ["ok", "ok"]
    for role, rationale in built.roles.select("role", "rationale").iter_rows():
        chances = [float(chance) for chance in re.findall(r"=([\d.]+)", rationale)]
        assert chances[roles.index(role)] == max(chances)
    assert built.column("gold_by") == {"t": f"hf/{tiny_writer}"}


@pytest.mark.parametrize(
    ("name", "template", "complaint"),
    [
        ("gold", "{{ title }}", "`abstract`"),
        ("roles", "{{ target.title }}", "`source`"),
        ("roles", "{{ source.title }}", "`sentences`"),
        ("roles", "{{ paper }}", "can use target, source, sentences"),
    ],
)
def test_a_template_that_shows_too_little_is_refused(tmp_path, name, template, complaint):
    (file := tmp_path / "own.j2").write_text(template)
    with pytest.raises(IdeatraceError, match=complaint):
        check_prompts(study_with({"labeller": "openai/any", "contexts": file}, prompts={name: file}))
