"""Times the four graph tables of a synthetic audit: 170 papers, 3 models, 2 variants, 5 runs and both rules."""

import argparse
import sys
import time
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from ideatrace.stages import audit_graphs

WORKS, REFERENCES, SLOTS, NEARBY, CITES = 8_000, 55, 18, 120, 30
MOST_SECONDS = 60


def synthesize(papers: int) -> list[pl.DataFrame]:
    """A paper's references and suggestions come from one neighbourhood, in which works cite each other."""
    rng, references, suggestions, checks = np.random.default_rng(0), [], [], []

    def check(place: dict[str, Any], work: int, found: float) -> None:
        for rule in ("paper", "strict"):
            named = f"w{work}" if rng.random() < found else None
            checks.append(place | {"rule": rule, "verdict": "verified" if named else "not_found", "work_id": named})

    for paper in range(papers):
        near = rng.integers(WORKS - NEARBY) + np.arange(NEARBY)
        for number, work in enumerate(rng.choice(near, REFERENCES, replace=False), 1):
            place = {"focal_id": f"f{paper}", "number": number}
            references.append(place | {"in_introduction": number <= SLOTS, "title": "T", "doi": "", "arxiv_id": ""})
            check(place | {"kind": "true"}, work, 0.95)
        for model, variant, run in product("abc", ("vanilla", "iterative"), range(1, 6)):
            for number, work in enumerate(rng.choice(near, SLOTS), 1):
                place = {"focal_id": f"f{paper}", "model": model, "variant": variant, "run": run, "number": number}
                suggestions.append(place | {"status": "ok"})
                check(place | {"kind": "suggested"}, work, 0.7)
    works = pl.DataFrame({"work_id": [f"w{n}" for n in range(WORKS)], "citation_count": rng.integers(9999, size=WORKS)})
    pairs = {(f"w{n}", f"w{n - back}") for n in range(WORKS) for back in rng.integers(1, NEARBY, CITES) if back <= n}
    return [
        *(pl.DataFrame(rows, infer_schema_length=10_000) for rows in (references, suggestions, checks)),
        works.with_columns(reference_count=CITES, references_known=True),
        pl.DataFrame(sorted(pairs), ["citing_id", "cited_id"], orient="row"),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=170)
    *tables, works, citations = synthesize(parser.parse_args().papers)
    start, links = time.process_time(), audit_graphs.read_links(works, citations)
    nodes = audit_graphs.class_nodes(audit_graphs.read_graphs(*tables), links, "strict", 0)
    measures = audit_graphs.measure_graphs(audit_graphs.read_graphs(*tables), links)
    audit_graphs.average_measures(measures, 0)
    audit_graphs.describe_classes(nodes, works, 0)
    seconds = time.process_time() - start
    print(f"{len(measures):,} graphs, {len(nodes):,} nodes: {seconds:.1f} s of processor time (target {MOST_SECONDS})")
    return int(seconds > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
