"""Intervals for the citation gaps."""

import polars as pl

from ...methods.statistics.clusters import FEWEST_FOR_MEDIAN, Median, MedianGap
from ...methods.statistics.topic_means import with_q
from ...warehouse.tables.audit import GAP_INTERVALS


def estimate_gaps(gap_samples: pl.DataFrame) -> pl.DataFrame:
    key = GAP_INTERVALS.key
    gaps = gap_samples.sort("focal_id").group_by(key).agg("suggested_counts", "true_counts", "differences")
    rows = []
    for *at, suggested, true, differences in gaps.sort(key).iter_rows(buffer_size=8):
        compared = MedianGap(suggested, true)
        gap, paired = compared.interval(), Median(differences).interval()
        lacking = "a pair" if gap else "a count on each side"
        reason = None if gap and paired else f"fewer than {FEWEST_FOR_MEDIAN} focal papers with {lacking}"
        p = compared.p() if at[key.index("stratified_by")] == "all" else None
        rows.append((*at, *(gap or (None, None)), *(paired or (None, None)), reason, p, None))
    return with_q(pl.DataFrame(rows, GAP_INTERVALS.schema, orient="row"), "run", "rule", "measure")
