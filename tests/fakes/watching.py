"""Watching a run in a process of its own."""

import threading
import time

from ideatrace.assets.graph import recipes

from .openai_server import kind_of

# Seconds. Only a hang should reach it, however busy the machine is.
PATIENCE = 900


def finish(process):
    out, err = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, err
    return out


def contents(lab, study=None):
    def rounded(row):
        return tuple(round(value, 9) if isinstance(value, float) else value for value in row)

    queries = {recipe.name: f"from {recipe.name} where study = coalesce(?, study) order by all" for recipe in recipes()}
    return {name: [*map(rounded, rows)] for name, rows in lab.rows_of_each(queries, study).items()}


def hold(server, kind, after):
    """Let `after` calls of a kind through, and keep the later ones waiting until `release` is set."""
    reached, release = threading.Event(), threading.Event()

    def script(body):
        if kind_of(body) == kind and len(server.received(kind)) > after:
            reached.set()
            release.wait(120)

    server.script = script
    return reached, release


def wait_for(condition, process, pause=0.01):
    deadline = time.monotonic() + PATIENCE
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(pause)
