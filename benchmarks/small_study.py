"""The processor time of an 8-idea study against a server that answers at once, beside that of importing Dagster.

Each round takes a new home, and runs the study, runs it again, and runs it after an edit of one line.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import instant_server

ROUNDS = 5
MOST = {"the study": 6, "a rerun with nothing to do": 1.5, "a run after an edit": None}
IDEATRACE = Path(sys.executable).with_name("ideatrace")


def cpu_seconds(home: Path, *command: str | Path) -> float:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=os.environ | {"IDEATRACE_HOME": str(home)}, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return usage.ru_utime + usage.ru_stime


def write_study(path: Path, url: str, per_set: int) -> Path:
    study = {
        "name": "small",
        "corpus": {"sources": [{"starter": True}]},
        "topics": ["Language models"],
        "embedder": {"model": "openai/embedder", "base_url": url},
        "generators": [{"model": "openai/writer", "base_url": url}],
        "retrieval": {"strategies": ["none", "semantic"], "sets": 2, "papers": 3},
        "ideas": {"per_set": per_set},
    }
    path.write_text(json.dumps(study), encoding="utf-8")
    return path


def main() -> None:
    seconds: dict[str, list[float]] = defaultdict(list)
    with instant_server.running() as url:
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as scratch:
                home, file = Path(scratch) / "home", Path(scratch) / "study.yaml"
                seconds["import"].append(cpu_seconds(home, sys.executable, "-c", "import dagster"))
                for name, per_set in zip(MOST, (2, 2, 3), strict=True):
                    seconds[name].append(cpu_seconds(home, IDEATRACE, "run", write_study(file, url, per_set)))
    medians = {name: statistics.median(own) for name, own in seconds.items()}
    print(f"import dagster: {medians['import']:.2f} s")
    missed = False
    for name, most in MOST.items():
        ratio = medians[name] / medians["import"]
        missed |= (over := bool(most and ratio > most))
        against = f", against {most}{': MISSED' * over}" * bool(most)
        print(f"{name}: {medians[name]:.2f} s, {ratio:.2f} times that{against}")
    sys.exit(missed)


if __name__ == "__main__":
    main()
