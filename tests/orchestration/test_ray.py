"""A real Ray cluster on loopback."""

import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import lru_cache

import psutil
import pytest

from fakes.lab import Lab
from fakes.watching import PATIENCE, finish, wait_for

pytestmark = pytest.mark.no_report

HEAD = """import os, sys
from ideatrace.models.cluster.connection import Cluster
from ideatrace.studies.compute import Compute
cluster = Cluster(Compute(ray="local"))
print(cluster._connect().get_runtime_context().gcs_address, flush=True)
sys.stdin.read()
cluster.close()"""


@pytest.fixture(autouse=True)
def patient_ray(monkeypatch):
    """On a busy machine, Ray would take a process that is slow to start or to answer for a dead one."""
    # Ray's workers would otherwise give way to every other test.
    monkeypatch.setenv("RAY_worker_niceness", "0")
    monkeypatch.setenv("RAY_worker_register_timeout_seconds", str(PATIENCE))
    monkeypatch.setenv("RAY_agent_register_timeout_ms", str(1000 * PATIENCE))
    monkeypatch.setenv("RAY_health_check_timeout_ms", str(1000 * PATIENCE))


@pytest.fixture
def head(monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    with subprocess.Popen([sys.executable, "-c", HEAD], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        monkeypatch.setenv("RAY_ADDRESS", address := it.stdout.readline().strip())
        yield address, psutil.Process(it.pid)


def local_study(writer, embedder, **changes):
    return {
        "name": "trial",
        "corpus": {"sources": [{"starter": True}]},
        "topics": ["Language models"],
        "embedder": f"hf/{embedder}",
        "generators": [f"hf/{writer}"],
        "retrieval": {"strategies": ["none", "most_cited"], "sets": 6, "papers": 4},
        "ideas": {"per_set": 3, "sentences": 1},
        "attribution": {"per_set": 3},
    } | changes


def test_two_workers_give_one_processs_results_though_one_is_killed(
    lab, head, tiny_writer, tiny_embedder, tmp_path_factory
):
    address, cluster = head
    alone, attributing, killed = Lab(tmp_path_factory.mktemp("alone")), set(), []
    alone.run(local_study(tiny_writer, tiny_embedder))

    @lru_cache(maxsize=1)
    def children(second):
        """Listing them reads every process of the machine."""
        return cluster.children(recursive=True)

    def watch():
        for child in children(int(time.monotonic())):
            with suppress(psutil.Error):
                if child.cmdline()[:1] == ["ray::Worker.attribute"]:
                    attributing.add(child.pid)
                    if not killed:
                        child.kill()
                        killed.append(child.pid)
        return len(attributing) > 1

    study = local_study(tiny_writer, tiny_embedder, compute={"ray": address, "workers": 2, "cpus": 1, "gpus": 0})
    with lab.start("run", lab.write(study)) as process:
        wait_for(watch, process, pause=0.05)
        finish(process)
    assert killed and len(attributing) > 1
    assert lab.unbuilt() == []
    ideas = "select idea_id, reply, status from ideas order by all"
    assert lab.rows(ideas) == alone.rows(ideas)
    assert lab.value("select count(share) from attributions") == 6 * 3 * 4 * 4
    for query in (
        "select share from attributions order by idea_id, component, position",
        "select unnest(embedding) from (from idea_embeddings order by idea_id, view)",
    ):
        assert [v for (v,) in lab.rows(query)] == pytest.approx([v for (v,) in alone.rows(query)], abs=1e-4)
    calls = "select table_name, calls from spend order by all"
    assert lab.rows(calls) == alone.rows(calls)
    lab.write(local_study(tiny_writer, tiny_embedder))
    assert "0 calls to come" in lab.command("plan", "trial").out


def test_a_cluster_started_for_the_run_ends_with_it(lab, tiny_writer, tiny_embedder):
    study, started = local_study(tiny_writer, tiny_embedder, compute={"ray": "local", "workers": 1}), set()
    with lab.start("run", lab.write(study), "--until", "literature") as process:
        driver = psutil.Process(process.pid)
        wait_for(lambda: started.update(driver.children(recursive=True)), process, pause=0.5)
        finish(process)
    assert lab.value("select count(*) from paper_embeddings") == 136
    assert started
    _, alive = psutil.wait_procs(started, timeout=120)
    assert [one for one in alive if one.status() != psutil.STATUS_ZOMBIE] == []


def test_a_cluster_that_does_not_answer_is_named(lab, tiny_writer, tiny_embedder, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        monkeypatch.setenv("RAY_ADDRESS", address)
        ended = lab.command("run", lab.write(local_study(tiny_writer, tiny_embedder, compute={"ray": address})))
    assert ended.code == 1 and f"cannot join {address}" in ended.err
