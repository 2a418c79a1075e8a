"""The gaps' bootstrap, the cut-offs, and a quick run of the simulation in benchmarks/audit_intervals.py."""

import runpy
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fakes.audit_rows import audit_rows
from fakes.study_tables import Analysed
from ideatrace.methods.cluster_medians import median_interval, weighted_medians
from ideatrace.stages.audit_bias import bootstrap_gaps, compare_cutoffs
from ideatrace.warehouse.tables.bias import GAP_INTERVALS

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "audit_intervals.py"))


@pytest.mark.parametrize(("reach", "sizes"), [(9, (0, 1, 2, 5)), (999, (0, 30, 41, 90)), (999, (40,) * 12)])
def test_a_weighted_median_is_the_median_of_the_repeated_clusters(reach, sizes):
    rng = np.random.default_rng(0)
    clusters = [rng.integers(-reach, reach, size).tolist() for size in sizes]
    weights = rng.integers(0, 3, (200, len(sizes)))
    drawn = [
        [v for cluster, times in zip(clusters, row, strict=True) for v in cluster * times] for row in weights.tolist()
    ]
    np.testing.assert_array_equal(weighted_medians(clusters, weights), [np.median(d) if d else np.nan for d in drawn])


def test_both_sides_are_resampled_by_the_same_papers():
    true = [[1, 2], [100], [5000, 7000, 9000], [30], [8]]
    assert median_interval([[value + 7 for value in paper] for paper in true], true, 0) == (7, 7)
    assert median_interval(true, [[1], [2], [3], [4], []], 0) is None


def test_every_gap_has_an_interval_or_a_reason_whatever_the_order_of_rows():
    study = Analysed(audit_rows(papers=9, models=("m",), runs=1, variants=("vanilla",)))
    found = bootstrap_gaps(study["gap_samples"], 0)
    assert_frame_equal(found, bootstrap_gaps(study["gap_samples"].reverse(), 0))
    assert not found.equals(bootstrap_gaps(study["gap_samples"], 1))
    joined = study["citation_gaps"].join(found, GAP_INTERVALS.key, nulls_equal=True)
    assert len(joined) == len(found) == len(study["citation_gaps"])
    assert joined["reason"].is_null().equals(joined["low"].is_not_null() & joined["paired_low"].is_not_null())
    assert joined.filter(stratum="all").select(pl.col("gap").is_between("low", "high").all(ignore_nulls=False)).item()


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    assert 0.91 <= BENCHMARK["rate_coverage"](10, 0.65, 200) <= 0.99
    assert all(0.89 <= share <= 0.995 for share in BENCHMARK["gap_coverage"](10, 200))


def test_a_paper_of_the_cutoffs_own_day_does_not_postdate_it():
    papers = Analysed(audit_rows(papers=4, models=()))["focal_papers"]
    found = compare_cutoffs({"dated": date(2023, 6, 1), "undated": None}, papers)
    assert found["postdates"].to_list() == [None, False, False, True, *[None] * 4]
