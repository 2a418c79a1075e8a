"""One study through every fault at once, beside the same study undisturbed."""

import json
import random
import resource
import signal
import threading
import time
import zlib
from collections import Counter
from contextlib import contextmanager, suppress

import duckdb
import pytest

from fakes.lab import Lab, served_study
from fakes.openai_server import HANG_UP, Http, completion, error, kind_of
from fakes.watching import contents, finish, wait_for

CONCURRENCY = 3
FAULTS = {
    "429": error(429, "Slow down", retry_after="0"),
    "500": error(500, "Oops"),
    "cut": HANG_UP,
    "page": Http(200, "<html>Bad gateway</html>"),
    "half": Http(200, '{"choices": [{"message": {"content": "'),
    "empty": Http(200, {"choices": [], "data": []}),
}


_RAMBLES = {}


def rambling(body):
    """One request in eight, the very first among them. It depends on the request alone, so both runs get the same."""
    eighth = zlib.crc32(json.dumps(body).encode()) % 8
    if kind_of(body) != "embedding" and eighth == _RAMBLES.setdefault("eighth", eighth):
        return completion("Let me think about that.")


@contextmanager
def watched(warehouse):
    """Opens the warehouse as it changes, and every second. Gives what it saw: numbers of ideas, and errors."""
    seen, done = set(), threading.Event()

    def watch():
        last = None
        while not done.wait(0.02):
            with suppress(FileNotFoundError):
                file = warehouse.stat()
                state = file.st_ino, file.st_size, file.st_mtime_ns, int(time.monotonic())
                if state == last:
                    continue
                last = state
            try:
                with duckdb.connect() as reader:
                    reader.execute(f"attach '{warehouse}' as seen (read_only); use seen")
                    stated = "select sum(rows) from stages where table_name = 'ideas' and state = 'fresh'"
                    seen.update(reader.sql(f"select count(*) - ({stated}) from ideas").fetchall()[0])
            except duckdb.Error as failure:
                seen.add(str(failure))

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit a running process's files")
def test_the_tables_are_those_of_an_undisturbed_run_and_the_warehouse_always_opens(lab, server, tmp_path_factory):
    def model(name):
        return server.model(name, concurrency=CONCURRENCY, retries=8)

    study = served_study(
        server,
        embedder=model("embedder"),
        generators=[model("one"), model("other")],
        ideas={"per_set": 4},
        judging={"judges": [model("judge")]},
    )
    calm = Lab(tmp_path_factory.mktemp("calm"), report=False)
    draw, met, answered = random.Random(7), Counter(), []
    server.script = rambling
    calm.run(study)
    assert calm.value("select max(attempts) from ideas") > 1
    needed = {json.dumps(body) for body in server.requests if kind_of(body) != "embedding"}
    lab.run(served_study(server, name="earlier", generators=[model("third")]), file="earlier.yaml")
    faults = iter([draw.choice([*FAULTS]) if draw.random() < 0.25 else None for _ in range(5000)])

    def disturbed(body):
        time.sleep(0.03)
        met[fault := next(faults)] += 1
        if not fault and kind_of(body) != "embedding":
            answered.append(json.dumps(body))
        return FAULTS.get(fault) or rambling(body)

    def fill_disk(process):
        """No file can grow any more, as on a full disk."""
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, 0))
        _, err = process.communicate(timeout=120)
        assert process.returncode == 1 and "Traceback" not in err, err
        assert any(cause in err for cause in ("File too large", "disk")), err

    def kill(process):
        time.sleep(draw.uniform(0, 0.3))
        process.kill()
        assert process.wait() == -signal.SIGKILL

    def after_calls():
        count = len(answered) + draw.randint(5, 18)
        return lambda: len(answered) >= count

    def analysing():
        return lambda: b'"diversity"' in lab.home.activity("trial").read_bytes()

    def publishing():
        old = set(lab.home.internal.glob("publishing-*"))
        return lambda: set(lab.home.internal.glob("publishing-*")) - old

    server.script, path = disturbed, lab.write(study)
    blows = [(after_calls, blow) for blow in (kill, fill_disk, kill, kill)]
    with watched(lab.home.warehouse) as seen:
        for moment, blow in [*blows, (analysing, kill), (publishing, fill_disk), (publishing, kill)]:
            with lab.start("run", path) as process:
                wait_for(moment(), process)
                blow(process)
        finish(lab.start("run", path))
    assert seen == {0}
    assert met.keys() >= FAULTS.keys()
    assert contents(lab, "trial") == contents(calm, "trial")
    assert set(answered) == needed
    assert len(answered) - len(needed) <= len(blows) * CONCURRENCY
