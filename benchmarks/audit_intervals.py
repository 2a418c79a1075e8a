"""How often the audit's 95% intervals cover the truth, when papers differ from one another.

python benchmarks/audit_intervals.py [STUDIES]
"""

import sys

import duckdb
import numpy as np
import polars as pl

from ideatrace.methods.cluster_medians import FEWEST_CLUSTERS, median_interval
from ideatrace.sql.catalogue import FOLDER

EMPTY = """
create table run_overlap (study text, focal_id int, model text, variant text, rule text, run int, other_run int,
                          replied bool, shared int, works int);
create table reference_checks (study text, focal_id int, number int, kind text, rule text, verdict text, work_id text);
create table focal_references (
    study text, focal_id int, number int, in_introduction bool, title text, doi text, arxiv_id text
)"""


def rate_coverage(papers: int, rate: float, studies: int) -> float:
    """Each paper has 5 to 30 slots and a rate of its own, with an intraclass correlation of 1/9."""
    rng = np.random.default_rng(papers)
    owner = np.arange(studies * papers).repeat(rng.integers(5, 31, studies * papers))
    hit = rng.random(len(owner)) < rng.beta(8 * rate, 8 * (1 - rate), studies * papers)[owner]
    connection = duckdb.connect()
    connection.execute(EMPTY)
    connection.register("drawn", pl.DataFrame({"study": (owner // papers).astype(str), "focal_id": owner, "hit": hit}))
    connection.execute(
        """create table audit_slots as
           select study, focal_id, 'm' as model, 'v' as variant, 1 as run, 'strict' as rule, 'verified' as outcome,
                  'w' as work_id, hit as in_paper, hit as in_introduction, hit as same_slot, false as cited_alone
           from drawn"""
    )
    rates = connection.sql((FOLDER / "bias/audit_rates.sql").read_text(encoding="utf-8")).pl()
    rates = rates.filter(run=1, rate="in_paper", basis="all")
    return ((rates["low"] <= rate) & (rates["high"] >= rate)).mean()


def gap_coverage(papers: int, studies: int) -> tuple[float, float]:
    """Of the gap and the paired gap. Counts are log-normal, and each paper has its own level and its own bias."""
    rng = np.random.default_rng(papers)

    def counts(size: int, slots: int) -> tuple[np.ndarray, np.ndarray]:
        level, bias = rng.normal(5.5, 0.7, (size, 1)), rng.normal(1.5, 0.5, (size, 1))
        return tuple(rng.lognormal(centre, 1.5, (size, slots)).round() for centre in (level + bias, level))

    suggested, true = counts(1_000_000, 1)
    truths = np.median(suggested) - np.median(true), np.median(suggested - true)
    covered = []
    for study in range(studies):
        sizes = rng.integers(5, 31, papers)
        suggested, true = ([row[:size] for row, size in zip(side, sizes, strict=True)] for side in counts(papers, 30))
        differences = [one - other for one, other in zip(suggested, true, strict=True)]
        intervals = median_interval(suggested, true, study), median_interval(differences, None, study)
        covered.append([low <= truth <= high for (low, high), truth in zip(intervals, truths, strict=True)])
    return tuple(np.mean(covered, axis=0))


if __name__ == "__main__":
    studies = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    print("papers | rate of 65% | rate of 7% | gap | paired gap")
    for papers in (3, 5, 10, 40):
        shares = [rate_coverage(papers, rate, studies) for rate in (0.65, 0.07)]
        shares += gap_coverage(papers, studies) if papers >= FEWEST_CLUSTERS else ()
        print(papers, *(f"{share:.1%}" for share in shares), sep=" | ")
