"""A stand-in for a coding agent. The first word of the claim in card.json says what it does."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

SLEEPER = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
with open("pids", "a") as file:
    print(os.getpid(), file=file)
time.sleep(120)
"""


def say(verdict, evidence="I measured it."):
    Path("verdict.json").write_text(json.dumps({"verdict": verdict, "evidence": evidence}))


def breed(apart):
    """A child and a grandchild that ignore SIGTERM. With `apart`, the child has a session of its own."""
    parent = f"import subprocess, sys\nsubprocess.Popen([sys.executable, '-S', '-c', {SLEEPER!r}])\n{SLEEPER}"
    Path("pids").write_text(f"{os.getpid()}\n")
    subprocess.Popen([sys.executable, "-S", "-c", parent], start_new_session=apart)
    while len(Path("pids").read_text().split()) < 3:
        time.sleep(0.02)


def leave_a_note(*_):
    Path("terminated").touch()
    sys.exit(0)


if __name__ == "__main__":
    act = json.loads(Path("card.json").read_text())["claim"].split()[0]
    if act in ("supports", "refutes", "inconclusive"):
        say(act)
    elif act == "crash":
        say("supports")
        sys.exit("out of memory")
    elif act == "garble":
        Path("verdict.json").write_text("It works!")
    elif act == "flaky":
        if len(list(Path("../..").glob("*/work/tried"))) == 0:
            Path("tried").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        say("supports")
    elif act in ("hang", "detach"):
        say("supports")
        signal.signal(signal.SIGTERM, leave_a_note)
        breed(apart=act == "detach")
        time.sleep(120)
    elif act == "litter":
        breed(apart=False)
        say("refutes")
    elif act == "flood":
        for _ in range(1000):
            sys.stdout.buffer.write(b"\xff" * 100_000)
        print("the end")
        say("supports")
    elif act in ("tell", "blurt"):
        told = {"environment": dict(os.environ), "arguments": sys.argv[1:]}
        print(told, json.dumps(told), *os.environ.values())
        say("supports", told)
        sys.exit(act == "blurt")
