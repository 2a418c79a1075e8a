"""Execution from the command line."""

import json

from fakes.card_server import card_answer, card_kind
from fakes.execution_rows import AGENT
from fakes.openai_server import completion


def test_a_run_executes_the_planned_cards_once_and_reports_success(lab, server, monkeypatch):
    def script(body):
        claims = {"claim_1": "crash at once.", "claim_2": "tell it all."}
        return completion(json.dumps(card_answer(body) | claims)) if card_kind(body) else None

    server.script = script
    monkeypatch.setenv("AGENT_KEY", "hunter2")
    lines = [{"id": name, "sources": [{"title": f"On {name}", "abstract": "It is about trees."}]} for name in "abc"]
    (lab.folder / "instances.jsonl").write_text("\n".join(map(json.dumps, lines)))
    study = {
        "name": "trial",
        "embedder": server.model("embedder"),
        "instances": {"files": ["instances.jsonl"]},
        "idea_sets": {"generators": [server.model("writer")], "modes": ["set"], "cards": 2},
        "execution": {"command": AGENT, "environment": ["AGENT_KEY"], "instances": 2, "time_limit": 1800},
    }
    assert "at most 4 runs of the coding agent and 2 h" in lab.command("plan", lab.write(study)).out
    assert not (lab.home.root / "executions").exists()

    assert "success@2 is 100.0%" in lab.run(study).out
    shares = lab.rows("select k, success, success_in_order, crashed from execution_success order by k")
    assert shares == [(1, 0.5, 0, 2), (2, 1, 1, 2)]
    assert "coding agent" in lab.command("status").out and "coding agent" not in lab.command("plan", "trial").out
    assert len(list(lab.home.root.glob("executions/*"))) == 4
    assert [path for path in lab.home.root.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()] == []
