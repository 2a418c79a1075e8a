"""Calibrates a small local judge against MOOSE's and the Idea Novelty Checker's labels.

    python benchmarks/calibration.py MOOSE_FILE NOVELTY_CHECKER_FILE [--sample N] [--papers N] [--plan]

Calls are kept in the ledger under IDEATRACE_HOME, so a second run only prints.
"""

import argparse
import os
import time
from contextlib import closing
from pathlib import Path

import polars as pl

from ideatrace.models.calls import Calls
from ideatrace.models.identity import Identities
from ideatrace.stages.judging.calibration import calibrate, measure_calibration
from ideatrace.studies.schema import Study
from ideatrace.warehouse.home import Home
from ideatrace.warehouse.ledger import Ledger
from ideatrace.warehouse.records.studies import Records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("moose")
    parser.add_argument("checker")
    parser.add_argument("--judge", default="hf/HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--sample", type=int, help="MOOSE hypotheses to judge, if not all")
    parser.add_argument("--papers", type=int, default=2, help="related papers shown with each of the checker's ideas")
    parser.add_argument("--plan", action="store_true", help="count the calls and tokens, and call nothing")
    options = parser.parse_args()
    files = [
        {"file": options.checker, "name": "idea_novelty_checker", "papers": options.papers},
        {"file": options.moose, "name": "moose", "sample": options.sample},
    ]
    study = Study.model_validate({"name": "calibration", "calibration": {"judges": [options.judge], "files": files}})
    home = Home(Path(os.environ.get("IDEATRACE_HOME", "ideatrace-data")))
    with closing(Ledger(home.ledger)) as ledger:
        identities, estimates = Identities(Records(home.records), study.name), {} if options.plan else None
        calls = Calls(home, study.name, study.seed, "calibration_verdicts", ledger, identities, estimates=estimates)
        verdicts = calibrate(study, calls)
    if estimates is not None:
        print(f"{len(estimates):,} calls, about {sum(one.input_tokens for one in estimates.values()):,} prompt tokens")
        return
    # A judge that only rewards length would still correlate with people who do.
    texts = pl.read_parquet(options.moose).select(length=pl.col("hypothesis").str.len_chars()).with_row_index("item", 1)
    lengths = verdicts.filter(dataset="moose").join(texts.cast({"item": pl.Int32}), on="item").group_by("metric")
    lengths = lengths.agg(pl.corr("length", by, method="spearman").alias(f"length_{by}") for by in ("score", "label"))
    spread = verdicts.group_by("dataset", "metric", maintain_order=True).agg(
        least=pl.min("score"), most=pl.max("score"), mean_predicted=pl.mean("predicted"), mean_label=pl.mean("label")
    )
    for table in (measure_calibration(verdicts).drop("judge", "format"), spread, lengths.sort("metric")):
        print(table.write_csv(float_precision=4))
    print(*calls.problems, f"{time.process_time():.0f} s of CPU", sep="\n")


if __name__ == "__main__":
    main()
