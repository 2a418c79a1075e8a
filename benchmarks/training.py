"""Trains SmolLM2-135M for quality alone and for the set reward, and compares both with SFT and the base model.

    python benchmarks/training.py PAPERS CITATIONS FOLDER

Studies, calls and checkpoints stay in FOLDER, so the same command goes on from where it was stopped.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import duckdb
import yaml

HERE = Path(__file__).resolve().parent
MOST_MINUTES = 60
MEASURES = "('failed', 'words', 'quality', 'distance', 'utility', 'grounding')"


def ideatrace(command: str, study: dict[str, Any], folder: Path, threads: int) -> float:
    """The minutes that it took."""
    file = folder / f"{study['name']}.yaml"
    file.write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
    environment = os.environ | {"IDEATRACE_HOME": str(folder / "home"), "OMP_NUM_THREADS": str(threads)}
    start = time.monotonic()
    subprocess.run([Path(sys.executable).with_name("ideatrace"), command, file], env=environment, check=True)
    minutes = (time.monotonic() - start) / 60
    print(f"{command} {study['name']}: {minutes:.1f} minutes on {threads} of the cores", flush=True)
    return minutes


def only(study: dict[str, Any], objective: str) -> dict[str, Any]:
    """The study that trains one model. They share their folders, so each objective finds SFT done."""
    grpo = None if objective == "sft" else study["training"]["grpo"] | {"objectives": [objective]}
    training = {name: value for name, value in (study["training"] | {"grpo": grpo}).items() if value is not None}
    return {**study, "name": objective.replace("_", "-"), "training": training, "idea_sets": None}


def show(warehouse: Path) -> None:
    with duckdb.connect(warehouse, read_only=True) as tables:
        for query in (
            f"""select measured_by, measure, generator, value, low, high, instances, left_out from leaderboard
            where study = 'training' and place is null and domain is null and measure in {MEASURES} order by all""",
            f"""select generator, other_generator, measured_by, measure, difference, low, high, instances
            from leaderboard_differences where study = 'training' and measure in {MEASURES}
            and (generator, other_generator) in
                (('sft', 'base'), ('quality', 'sft'), ('set_reward', 'sft'), ('set_reward', 'quality'))
            order by all""",
            "select objective, step, message from training_warnings where study = 'training' order by all",
        ):
            print(tables.sql(query).pl().write_csv(float_precision=3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", type=Path, help="a file of papers with titles, abstracts and dates")
    parser.add_argument("citations", type=Path, help="the citations among them")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    folder, cores = options.folder.resolve(), os.cpu_count() or 1
    folder.mkdir(parents=True, exist_ok=True)
    study = yaml.safe_load((HERE / "training.yaml").read_text(encoding="utf-8"))
    study["corpus"] = {
        "sources": [{"file": str(options.papers.resolve()), "citations": str(options.citations.resolve())}]
    }
    study["prompts"] = {"cards": str(HERE / "short_cards.j2")}
    ideatrace("train", only(study, "sft"), folder, cores)
    objectives = [only(study, objective) for objective in study["training"]["grpo"]["objectives"]]
    # So small a model gains little from a second thread, so the objectives run side by side.
    with ThreadPoolExecutor() as pool:
        minutes = list(pool.map(lambda one: ideatrace("train", one, folder, max(1, cores // 2)), objectives))
    ideatrace("run", study, folder, cores)
    show(folder / "home" / "warehouse.duckdb")
    sys.exit(max(minutes) > MOST_MINUTES)


if __name__ == "__main__":
    main()
