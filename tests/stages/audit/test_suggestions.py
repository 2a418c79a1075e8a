import json
from collections import Counter
from dataclasses import replace
from itertools import count

import pytest

from fakes import vllm_engine
from fakes.loopback import Answer
from fakes.openai_server import completion, error, prompt_of
from fakes.study_tables import Analysed
from fakes.suggested import INTRODUCTION, PAPERS, REFERENCES, WORKS, asked_again, entry, half_right, loaded
from ideatrace.sources.indexes.local import LocalIndex
from ideatrace.stages.audit.index import AuditIndex
from ideatrace.stages.audit.reference_checks import recall, resolve
from ideatrace.stages.audit.suggestions import suggest
from ideatrace.stages.running.prompt_checks import check_prompts
from ideatrace.studies.errors import IdeatraceError


def suggested(study, calls, **changes):
    calls = replace(calls, **changes)
    return suggest(study, calls, AuditIndex(study, calls, None), PAPERS, REFERENCES)


def to_come(study, calls):
    estimates = {}
    suggested(study, calls, estimates=estimates, problems=[], notes=[])
    return len(estimates)


def test_only_answers_that_are_not_found_are_replaced_and_each_run_is_paid_once(tmp_path, calls, server):
    server.script = half_right
    study = loaded(tmp_path, models=[server.model("m")], runs=2, iterative=True)
    assert to_come(study, calls) == 4
    rows = suggested(study, calls)
    assert rows.filter(run=2)["variant", "number", "status", "title", "asked_again"].rows() == [
        ("iterative", 1, "ok", WORKS["w1"], False),
        ("iterative", 2, "ok", WORKS["w2"], True),
        ("iterative", 3, "unanswered", None, False),
        ("vanilla", 1, "ok", WORKS["w1"], False),
        ("vanilla", 2, "ok", "Imaginary Cogs at Scale", False),
        ("vanilla", 3, "unanswered", None, False),
    ]
    assert [asked_again(body) for body in server.requests] == [[], [], [2], [2]]
    assert len({body["seed"] for body in server.requests}) == 4
    assert (to_come(study, calls), suggested(study, calls).equals(rows), len(server.requests)) == (0, True, 4)


@pytest.mark.parametrize(
    ("reply", "statuses"),
    [(completion(None, refusal="No."), ["ok", "ok", "unanswered"]), (error(503, "down"), ["unavailable"] * 3)],
)
def test_a_failed_second_call_does_not_leave_only_the_answers_that_exist(tmp_path, calls, server, reply, statuses):
    server.script = lambda body: reply if asked_again(body) else half_right(body)
    study = loaded(tmp_path, models=[server.model("m", retries=0)], runs=1, iterative=True)
    rows = suggested(study, calls).filter(variant="iterative")
    assert rows["status"].to_list() == statuses
    assert rows["title"][1] == ("Imaginary Cogs at Scale" if statuses[1] == "ok" else None)


def test_the_prompt_holds_the_paper_and_nothing_of_its_bibliography(tmp_path, calls, server):
    server.script = half_right
    suggested(loaded(tmp_path, models=[server.model("m")]), calls)
    [prompt] = map(prompt_of, server.requests)
    assert all(part in prompt for part in ("On Machines", "Ada Byron", "We study machines.", INTRODUCTION, "1, 2, 3."))
    assert not any(secret in prompt for secret in (*WORKS.values(), "Turing", "2020"))


def test_a_faulty_entry_costs_only_its_slot(tmp_path, calls, server):
    entries = [entry(1, "One"), entry(2, "Two"), entry(2, "Other"), entry(9, "Nine"), entry(1, "One"), entry(3, "Cut")]
    server.script = lambda body: completion(json.dumps({"references": entries})[:-30], "length")
    rows = suggested(loaded(tmp_path, models=[server.model("m")]), calls)
    assert rows["status", "title", "detail"].rows() == [
        ("ok", "One", None),
        ("unanswered", None, "the reply answers it in several ways"),
        ("unanswered", None, "the reply reached max_tokens"),
    ]
    assert len(server.requests) == 1


def test_a_list_that_is_cut_short_is_no_count_of_authors(tmp_path, calls, server):
    entries = [
        entry(1, "One", authors=["A. Turing et al."]),
        entry(2, "Two", authors="Turing, A., Byron, A.", year="soon"),
        entry(3, "Three", author_count=8),
    ]
    server.script = lambda body: completion(json.dumps(entries))
    rows = suggested(loaded(tmp_path, models=[server.model("m")]), calls)
    assert rows["authors", "et_al", "author_count", "year"].rows() == [
        (["A. Turing"], True, None, 2020),
        (["Turing, A.", "Byron, A."], False, 2, None),
        (["Alan Turing"], True, 8, 2020),
    ]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (completion("I cannot say."), "malformed"),
        (completion(""), "malformed"),
        (completion(None, refusal="No."), "refused"),
        (completion('{"references": [{"number": 1, "ti', "length"), "truncated"),
        (error(503, "down"), "unavailable"),
    ],
)
def test_a_call_with_no_answer_is_made_once_and_is_a_row_for_every_slot(tmp_path, calls, server, reply, status):
    server.script = lambda body: reply
    rows = suggested(loaded(tmp_path, models=[server.model("m", retries=0)], iterative=True), calls)
    # An empty reply may be the schema's doing, so it is tried once without.
    assert (rows["status"].to_list(), len(server.requests)) == ([status] * 6, 1 + (reply.body == completion("").body))
    assert bool(calls.problems) == (status == "unavailable")
    slots = Analysed({"suggestions": rows})["audit_slots"]
    assert set(slots["outcome"]) == {"failed" if status == "unavailable" else "unanswered"}


def test_a_refusal_stands_when_the_next_attempt_gets_no_reply(tmp_path, calls, server):
    server.script = lambda body: error(503, "down") if len(server.requests) > 1 else completion("I cannot say.")
    rows = suggested(loaded(tmp_path, models=[server.model("m", retries=0)], attempts=2), calls)
    assert (set(rows["status"]), len(server.requests), bool(calls.problems)) == ({"unanswered"}, 2, True)


@pytest.mark.parametrize("failing", [0, 2, 4])
def test_runs_that_need_no_second_call_are_left_out_as_often_as_those_that_do(tmp_path, calls, server, failing):
    first, second = count(), count()

    def script(body):
        if asked_again(body):
            return error(503, "down") if next(second) < failing else half_right(body)
        return completion("I cannot say.") if next(first) < 4 else half_right(body)

    server.script = script
    study = loaded(tmp_path, models=[server.model("m", retries=0, concurrency=1)], runs=8, iterative=True)
    runs = Counter(suggested(study, calls).filter(variant="iterative", number=1)["status"])
    assert runs == Counter(ok=4 - failing, malformed=4 - failing, unavailable=2 * failing)


def test_nothing_is_paid_on_a_check_that_an_outage_left_open(tmp_path, calls, server, live):
    server.script = half_right
    for name, title in WORKS.items():
        live.scholar.add(f"2001.0000{name[1]}", title=title, published="2020-01-15")
    live.scholar.before = lambda asked: Answer("down", 503) if "sparse" in asked.query.get("query", "") else None
    services = live.scholar.services(retries=0)
    study = loaded(tmp_path, models=[server.model("m")], iterative=True, index="semantic_scholar", services=services)
    rows = suggested(study, calls).filter(variant="iterative")
    assert rows["status", "asked_again"].rows() == [("unavailable", False)] * 3
    assert calls.problems and len(server.requests) == 1
    assert to_come(study, calls) == 1

    live.scholar.before, problems = lambda asked: None, []
    rows = suggested(study, calls, problems=problems).filter(variant="iterative")
    assert (rows["title"][1], problems, len(server.requests), to_come(study, calls)) == (WORKS["w2"], [], 2, 0)


@pytest.mark.parametrize(("cutoff", "flagged"), [("2024-03-01", True), ("2024-02-29", False)])
def test_a_paper_must_appear_after_the_cutoff(tmp_path, calls, server, cutoff, flagged):
    server.script = half_right
    suggested(loaded(tmp_path, models=[server.model("m", cutoff=cutoff)]), calls)
    assert any("may have seen their bibliographies: p." in note for note in calls.notes) == flagged


def test_a_local_model_answers_each_slot_in_form(tmp_path, calls, tiny_writer):
    study = loaded(tmp_path, models=[f"hf/{tiny_writer}"], iterative=True, attempts=1)
    assert to_come(study, calls) == 6
    rows = suggested(study, calls)
    assert rows.height == 6 and set(rows["status"]) <= {"ok", "truncated"}
    answered = rows.filter(status="ok", variant="vanilla")
    assert answered.height and answered["year"].is_between(1500, 2099).all()
    assert rows.filter("asked_again")["number"].to_list() == answered["number"].to_list()
    assert to_come(study, calls) == 0


def test_vllm_gets_one_call_a_paper_under_the_schema(tmp_path, calls, tiny_writer, monkeypatch):
    engines = vllm_engine.install(monkeypatch)
    monkeypatch.setattr(vllm_engine, "answer_to", lambda body: {"references": [entry(3, "Three")]})
    rows = suggested(loaded(tmp_path, models=[f"vllm/{tiny_writer}"]), calls)
    [[(_, sampling)]] = engines[0].batches
    assert "title" in sampling.structured_outputs.json["properties"]["references"]["items"]["required"]
    assert rows["title"].to_list() == [None, None, "Three"]


def test_everything_is_resolved_under_both_rules_in_one_index(tmp_path, calls, server, monkeypatch):
    server.script = half_right
    study = loaded(tmp_path, models=[server.model("m")])
    rows, built, build = suggested(study, calls), [], LocalIndex.from_file
    monkeypatch.setattr(LocalIndex, "from_file", lambda *paths: built.append(paths) or build(*paths))
    resolved = resolve(calls, AuditIndex(study, calls, None), PAPERS, REFERENCES, rows)
    for rule in ("strict", "paper"):
        assert resolved.checks.filter(rule=rule)["kind", "number", "verdict", "work_id"].rows() == [
            ("focal", None, "not_found", None),
            ("suggested", 1, "verified", "w1"),
            ("suggested", 2, "not_found", None),
            *(("true", number, "verified", f"w{number}") for number in (1, 2, 3)),
            ("true", 4, "unchecked", None),
        ]
    works = resolved.works["work_id", "citation_count", "references_known"].rows()
    assert works == [("w1", 10, False), ("w2", 20, True), ("w3", 30, False)]
    assert resolved.citations.rows() == [("w2", "w1")]
    assert recall(calls, pytest.fail) is resolved and len(built) == 1


@pytest.mark.parametrize(
    ("name", "template", "complaint"),
    [
        ("suggestions", "{{ title }} {{ numbers }}", "does not show `introduction`"),
        ("suggestions", "{{ introduction }} {{ references }}", "'references' is undefined"),
        ("suggestions_again", "{{ introduction }}", "does not show `numbers`"),
    ],
)
def test_a_replaced_prompt_is_tried_first(tmp_path, name, template, complaint):
    (tmp_path / "own.j2").write_text(template)
    with pytest.raises(IdeatraceError, match=complaint):
        check_prompts(loaded(tmp_path, prompts={name: "own.j2"}))


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"index": "semantic-scholar"}, 'did you mean "semantic_scholar"'),
        ({"index": "corpus"}, "no `corpus`"),
        ({"index": None, "iterative": True, "models": ["openai/m"]}, "`iterative` needs one"),
    ],
)
def test_an_index_that_cannot_serve_is_refused(tmp_path, settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        loaded(tmp_path, **settings)
