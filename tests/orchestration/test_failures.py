"""Real processes: killed, interrupted, overlapping, and run beside a reader."""

import json
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import dagster as dg
import pytest

from fakes.lab import Lab, served_study
from fakes.openai_server import kind_of
from fakes.watching import contents, finish, hold, wait_for
from ideatrace.orchestration.instance import open_instance

CONCURRENCY = 2


def slow_study(server, **changes):
    models = {name: server.model(name, concurrency=CONCURRENCY) for name in ("embedder", "writer", "judge")}
    settings = {
        "embedder": models["embedder"],
        "generators": [models["writer"]],
        "judging": {"judges": [models["judge"]]},
    }
    return served_study(server, **settings | changes)


def test_after_kills_a_rerun_gives_the_same_tables_and_repeats_only_calls_in_flight(lab, server, tmp_path_factory):
    study, calm = slow_study(server), Lab(tmp_path_factory.mktemp("calm"), report=False)
    calm.run(study)
    needed = Counter(json.dumps(body) for body in server.requests if kind_of(body) != "embedding")
    server.requests = []
    server.script = lambda body: time.sleep(0.05)
    path, draw = lab.write(study), random.Random(0)
    moments = [
        lab.home.lock("dagster").exists,
        lambda: server.received("embedding"),
        lambda: len(server.received("idea")) > 3,
        lambda: len(server.received("quality")) > 3,
        lambda: b'"diversity"' in lab.home.activity("trial").read_bytes(),
        lambda: any(lab.home.internal.glob("publishing-*")),
    ]
    for moment in moments:
        with lab.start("run", path) as process:
            wait_for(moment, process)
            time.sleep(draw.uniform(0, 0.03))
            process.kill()
        assert process.returncode == -signal.SIGKILL
    assert "its last run stopped at" in lab.command("status").out
    finish(lab.start("run", path))

    assert contents(lab) == contents(calm)
    sent = Counter(json.dumps(body) for body in server.requests if kind_of(body) != "embedding")
    assert sent.keys() == needed.keys()
    assert (sent - needed).total() <= 2 * CONCURRENCY
    with open_instance(lab.home) as instance:
        assert {run.status for run in instance.get_runs()} == {dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.SUCCESS}


def test_status_answers_during_a_run_and_an_interrupt_keeps_what_finished(lab, server):
    reached, release = hold(server, "idea", after=4)
    path = lab.write(slow_study(server))
    with lab.start("run", path) as process:
        assert reached.wait(120)
        wait_for(lambda: len(server.received("idea")) == 4 + CONCURRENCY, process)
        status = lab.command("status").out
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=60)
    release.set()
    assert "running, at ideas: openai/writer" in status
    assert ["ideas", "openai/writer", "4", "400", "80", "no", "price"] in [line.split() for line in status.splitlines()]
    assert process.returncode == 130 and "Traceback" not in err
    assert (lab.states()["literature_sets"], lab.states()["ideas"]) == ("fresh", "stale")
    server.requests = []
    assert lab.command("run", path, "--until", "ideas").code == 0
    assert len(server.received("idea")) == 4


def test_two_studies_run_at_once(lab, server):
    meeting, met = threading.Barrier(2, timeout=120), set()

    def script(body):
        if kind_of(body) == "idea" and body["model"] not in met:
            met.add(body["model"])
            meeting.wait()

    server.script = script
    studies = [served_study(server, name=n, generators=[server.model(n, concurrency=1, retries=0)]) for n in "ab"]
    for process in [lab.start("run", lab.write(study, f"{study['name']}.yaml")) for study in studies]:
        finish(process)
    assert lab.rows("select study, count(*) from ideas where status = 'ok' group by all order by all") == [
        ("a", 8),
        ("b", 8),
    ]
    embedded = Counter(text for body in server.received("embedding") for text in body["input"])
    assert set(embedded.values()) == {1}


@pytest.mark.parametrize("read_only", [True, False])
def test_a_reader_holding_the_warehouse_never_blocks_a_run(lab, read_only):
    lab.run({"name": "trial"})
    lab.home.warehouse.chmod(0o644)
    program = f"""
import duckdb, sys
warehouse = duckdb.connect(sys.argv[1], read_only={read_only})
print("open", flush=True)
input()
print(warehouse.execute("select count(*) from papers").fetchone()[0])
"""
    with lab.start(lab.home.warehouse, command=[sys.executable, "-c", program], stdin=subprocess.PIPE) as reader:
        assert reader.stdout.readline() == "open\n"
        lab.run({"name": "trial", "corpus": {"sources": [{"starter": True}]}})
        assert lab.value("select count(*) from papers") >= 120
        assert reader.communicate("\n", timeout=60)[0] == "0\n"
