"""How soon does `ideate` print its first whole idea, beside another checkout of ideatrace with the same model?

    python benchmarks/first_idea.py PAPERS HOME OTHER

OTHER is a folder that holds that checkout as `ideatrace`. HOME has the papers' embeddings and the model's precision
from a run on another topic. Each side gets a copy of it, and is stopped at its first idea.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ideatrace.stages.ideate.model_choice import DEFAULT_MODEL

TOPIC, LEAST_SPEED_UP = "Text generation", 3


def seconds_to_first_idea(papers: Path, home: Path, code: Path | None) -> float:
    command = [sys.executable, "-m", "ideatrace.orchestration.cli", "ideate", TOPIC, "--model", DEFAULT_MODEL]
    with tempfile.TemporaryDirectory() as folder:
        variables = {"IDEATRACE_HOME": str(shutil.copytree(home, Path(folder, "home"))), "PYTHONPATH": str(code or "")}
        start = time.perf_counter()
        with subprocess.Popen(
            [*command, "--library", papers], cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE, text=True
        ) as run:
            found = any(line.startswith("1. ") for line in run.stdout or ())
            seconds = time.perf_counter() - start
            run.kill()
    return seconds if found else sys.exit("it ended without an idea")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("papers", "home", "other"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    ours, theirs = (seconds_to_first_idea(options.papers, options.home, code) for code in (None, options.other))
    print(f"{ours:.0f} s against {theirs:.0f} s: {theirs / ours:.1f} times as soon")
    sys.exit(theirs / ours < LEAST_SPEED_UP)


if __name__ == "__main__":
    main()
