"""The execution stage, with a small script as the agent."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from fakes.execution_rows import AGENT, card_rows
from fakes.study_tables import frame
from ideatrace.stages.idea_sets.execution import agent_log, agent_process
from ideatrace.stages.idea_sets.execution import executing as execution
from ideatrace.stages.idea_sets.execution.executing import execute_cards, plan_execution
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.schema import Prompts, Study
from ideatrace.studies.sections.idea_sets import Execution
from ideatrace.warehouse.ledger import Account, Entry, digest


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr(agent_process, "GRACE_SECONDS", 1)


def study_with(prompt=None, **settings):
    section = Execution(**{"command": AGENT, "time_limit": 60} | settings)
    return Study.model_construct(seed=0, execution=section, prompts=Prompts(execution=prompt))


def tables(cards, abstract="An abstract."):
    names = sorted({card["instance_id"] for card in cards})
    gold = {"split": "test", "status": "ok", "gap": "GOLD", "claim": "GOLD", "method": "GOLD", "title": "GOLD"}
    source = {"position": 1, "paper_id": "p", "title": "A source", "abstract": abstract}
    return (
        frame("instances", [gold | {"instance_id": name} for name in names]),
        frame("instance_sources", [source | {"instance_id": name} for name in names]),
        frame("cards", cards),
    )


def execute(calls, *claims, **settings):
    return execute_cards(study_with(**settings), calls, *tables(card_rows(claims)))


def runs(calls):
    return len(list(calls.home.root.glob("executions/*")))


def bred(root):
    return [int(pid) for file in root.glob("executions/*/work/pids") for pid in file.read_text().split()]


def alive(pids):
    found = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            found += [pid] * (psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    return found


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_every_ending_is_a_row_with_its_cause(calls):
    rows = execute(calls, "supports", "refutes", "inconclusive", "crash", "garble", "nothing", None, concurrency=3)
    assert rows["status", "verdict", "cause"].rows() == [
        ("ok", "supports", None),
        ("ok", "refutes", None),
        ("ok", "inconclusive", "undecided"),
        *(("ok", None, cause) for cause in ("crashed", "malformed", "no_verdict")),
        ("malformed", None, None),
    ]
    assert rows["evidence"][0] == "I measured it."
    assert rows["detail"][3] == "it exited with status 1; its output ends: out of memory"
    assert rows["folder"].drop_nulls().n_unique() == runs(calls) == 6
    assert "failed on 3 of 6 distinct cards (1 crashed, 1 no_verdict, 1 malformed)" in calls.problems[0]
    assert [(spend.calls, spend.failed_attempts) for spend in calls.ledger.spend("trial")] == [(3, 3)]


def test_the_agent_sees_the_card_as_text_and_neither_its_writer_nor_the_gold_card(calls):
    claim = "tell $(touch x) {{ 7 * 7 }} {task} é"
    row = execute(calls, claim, command=[*AGENT, "--in={folder}", "{task}", " ${folder} "]).row(0, named=True)
    folder = calls.home.root / row["folder"] / "work"
    assert json.loads(row["evidence"])["arguments"] == [f"--in={folder}", f"{folder}/task.md", " ${folder} "]
    task, card = (folder / "task.md").read_text(), (folder / "card.json").read_text()
    assert f"Claim: {claim}\n" in task and "[1] A source\nAn abstract." in task and "after 60 seconds" in task
    assert json.loads(card)["claim"] == claim
    assert not any(hidden in task + card for hidden in ("GOLD", "openai/a"))


def test_only_listed_variables_are_passed_and_their_values_are_kept_nowhere(calls, monkeypatch):
    monkeypatch.setenv("AGENT_KEY", 'sk-"é-hunter2')
    monkeypatch.setenv("DEVICE", "0")
    monkeypatch.setenv("UNLISTED", "other")
    rows = execute(calls, "tell", "blurt", environment=["AGENT_KEY", "DEVICE"])
    told = json.loads(rows["evidence"][0])["environment"]
    # Python sets the first for itself, and macOS the second.
    told = {name: value for name, value in told.items() if name not in ("LC_CTYPE", "__CF_USER_TEXT_ENCODING")}
    assert told == {"AGENT_KEY": "[$AGENT_KEY]", "DEVICE": "0"}
    assert "[$AGENT_KEY]" in rows["detail"][1] and "hunter2" not in str(rows.rows())
    assert [path for path in calls.home.root.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()] == []


def test_the_time_limit_ends_children_and_grandchildren_in_the_group_or_out_of_it(calls):
    rows = execute(calls, "hang", "detach", time_limit=5, concurrency=2)
    assert rows["verdict", "cause"].rows() == [("inconclusive", "timed_out")] * 2
    assert len(bred(calls.home.root)) == 6 and alive(bred(calls.home.root)) == []
    assert len(list(calls.home.root.glob("executions/*/work/terminated"))) == 2
    assert execute(calls, "hang", "detach", time_limit=5, attempts=2).equals(rows)


def test_a_normal_exit_ends_what_the_agent_left_running(calls):
    assert execute(calls, "litter")["verdict"][0] == "refutes"
    assert len(bred(calls.home.root)) == 3 and alive(bred(calls.home.root)) == []


def test_an_interrupt_ends_the_agent_and_keeps_only_the_finished_runs(calls):
    def interrupt():
        wait_for(lambda: len(bred(calls.home.root)) == 3)
        os.kill(os.getpid(), signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        execute(calls, "supports", "hang", "refutes")
    signal.signal(signal.SIGINT, handler)
    assert alive(bred(calls.home.root)) == [] and runs(calls) == 2
    assert [spend.calls for spend in calls.ledger.spend("trial")] == [1]
    assert plan_execution(study_with(), calls, *tables(card_rows(["supports", "hang", "refutes"]))).runs == 2


def test_the_agents_group_ends_when_ideatrace_is_killed(tmp_path):
    folder = tmp_path / "executions" / "run" / "work"
    folder.mkdir(parents=True)
    (folder / "card.json").write_text('{"claim": "hang"}')
    script = f"""
import threading
from ideatrace.stages.idea_sets.execution import agent_process
agent_process.GRACE_SECONDS = 1
agent_process.run_process({AGENT!r}, {str(folder)!r}, {{}}, 100, print, threading.Event())
"""
    with subprocess.Popen([sys.executable, "-c", script]) as runner:
        wait_for(lambda: len(bred(tmp_path)) == 3)
        assert len(alive(bred(tmp_path))) == 3
        runner.kill()
    wait_for(lambda: not alive(bred(tmp_path)))


def test_a_flood_of_output_fills_neither_memory_nor_the_disk(calls):
    tracemalloc.start()
    row = execute(calls, "flood").row(0, named=True)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    log = (calls.home.root / row["folder"] / "agent.log").read_bytes()
    assert row["verdict"] == "supports" and peak < agent_log.HEAD_BYTES
    assert log.replace(b"\xff", b"") == b"\n[89,900,008 bytes left out]\nthe end\n" and len(log) < 10_200_000


def test_a_rerun_runs_only_what_is_missing_and_equal_cards_run_once(calls, tmp_path, monkeypatch):
    first = execute(calls, "supports", "supports", "inconclusive")
    assert runs(calls) == 2
    # Neither setting is in the key, and a run with nothing to do needs no variable.
    assert execute(calls, "supports", "supports", "inconclusive", concurrency=2, environment=["NOT_SET"]).equals(first)
    execute(calls, "supports", "refutes")
    assert runs(calls) == 3
    (tmp_path / "own.j2").write_text("Test {{ card.claim }}, and write verdict.json.")
    for change in ({"time_limit": 61}, {"command": [*AGENT, "-v"]}, {"prompt": tmp_path / "own.j2"}):
        execute(calls, "supports", **change)
    execute_cards(study_with(), calls, *tables(card_rows(["supports"]), "Another abstract."))
    assert runs(calls) == 7


def test_a_failure_is_not_kept_and_only_the_failed_run_again(calls):
    claims = ("flaky", "refutes", "inconclusive", "crash")
    assert execute(calls, *claims)["detail"][0] == "it was ended by signal 9"
    assert plan_execution(study_with(attempts=2), calls, *tables(card_rows(claims))).runs == 4
    assert execute(calls, *claims)["verdict"].to_list() == ["supports", "refutes", "inconclusive", None]
    assert runs(calls) == 6
    assert execute(calls, *claims, attempts=2)["cause", "attempts"].row(3) == ("crashed", 2) and runs(calls) == 8


def test_a_failure_that_an_earlier_release_kept_runs_again_and_its_later_verdict_stands(calls):
    study, rows = study_with(), tables(card_rows(["supports", "refutes"]))
    again, settled = execution._chosen(study, *rows)[1].values()
    crash, verdict = {"verdict": "inconclusive", "cause": "crashed"}, {"verdict": "refutes", "cause": None}
    kept = [(again, 1, crash), (settled, 1, crash), (settled, 2, verdict)]
    entries = [Entry(digest("execution", t.prompt, t.card, AGENT, 60.0, n), value) for t, n, value in kept]
    calls.ledger.put(Account("trial", "executions", "coding agent"), entries)
    assert plan_execution(study, calls, *rows).runs == 1
    for _ in range(2):
        assert execute_cards(study, calls, *rows)["verdict", "attempts"].rows() == [("supports", 1), ("refutes", 2)]
    assert runs(calls) == 1 and not calls.problems


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": ["no-such-agent --task"]}, '"no-such-agent --task" is not a program on PATH'),
        ({"command": [AGENT[-1]]}, "is no executable file"),
        ({"environment": ["PATH", "NOT_SET", "NOR_THIS"]}, "not set: NOT_SET, NOR_THIS;"),
    ],
)
def test_an_agent_that_cannot_start_is_one_error_before_any_run(calls, settings, message):
    with pytest.raises(IdeatraceError, match=message):
        execute(calls, "supports", "refutes", **settings)
    assert message in plan_execution(study_with(**settings), calls, *tables(card_rows(["supports"]))).text
    assert runs(calls) == 0


def test_a_script_without_an_interpreter_is_an_error_and_no_verdict(calls, tmp_path):
    (tmp_path / "agent").write_text("#!/no/such/interpreter\n")
    (tmp_path / "agent").chmod(0o755)
    with pytest.raises(IdeatraceError, match="cannot start"):
        execute(calls, "supports", "refutes", command=[str(tmp_path / "agent")])
    assert calls.ledger.spend("trial") == [] and runs(calls) == 1


@pytest.mark.parametrize(("text", "message"), [("Write verdict.json.", "card.claim"), ("{{ card.claim }}", "verdict")])
def test_a_prompt_that_could_give_no_verdict_is_refused(calls, tmp_path, text, message):
    (tmp_path / "own.j2").write_text(text)
    with pytest.raises(IdeatraceError, match=message):
        execute(calls, "supports", prompt=tmp_path / "own.j2")


def test_generators_share_their_instances_and_more_instances_keep_the_earlier(calls):
    cards = [
        row
        for generator in ("a", "b", "c")
        for mode in ("set", "sampled")
        for number in range(9)
        for row in card_rows(["supports"], generator, mode, f"i{number}")
    ]
    few, more = (
        execute_cards(study_with(instances=n, generators=["a", "c"], modes="set"), calls, *tables(cards))
        for n in (2, 5)
    )
    assert set(more["generator", "mode"].rows()) == {("a", "set"), ("c", "set")}
    assert (few.height, more.height, more["instance_id"].n_unique()) == (4, 10, 5)
    assert set(few["card_id"]) < set(more["card_id"])


def test_the_plan_counts_runs_and_hours_and_starts_nothing(calls):
    cards = card_rows(["supports", "supports", "refutes", None, "hang"])
    study = study_with(time_limit=1800, concurrency=2)
    plan = plan_execution(study, replace(calls, estimates={}), *tables(cards))
    assert (plan.runs, plan.hours, runs(calls)) == (3, 1.0, 0)
    execute_cards(study, calls, *tables(cards[:3]))
    assert plan_execution(study, calls, *tables(cards[:3])) is None
