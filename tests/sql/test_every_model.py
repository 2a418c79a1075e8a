"""What holds for all analysis tables, including those added later."""

import polars as pl
from polars.testing import assert_frame_equal

from fakes.study_tables import SPARSE, Analysed, analysed, models, publish, synthesize
from ideatrace.warehouse.tables.analysis import TABLES

NAMES = [*models(), *(table.name for table in TABLES), "share_regressions", "source_agreement"]
NAMES += ["paper_centrality", "cocitations"]


def test_empty_inputs_give_empty_tables():
    study = Analysed({})
    assert {name: len(study[name]) for name in NAMES} == dict.fromkeys(NAMES, 0)


def test_no_figure_is_infinite_or_not_a_number(study):
    for name in NAMES:
        assert len(study[name]), name
        assert all(column.is_finite().all() for column in study[name].select(pl.col(pl.Float64))), name


def test_the_order_of_input_rows_does_not_move_the_last_digit():
    shuffled = Analysed(
        {name: rows.sample(fraction=1, shuffle=True, seed=0) for name, rows in synthesize(SPARSE).items()}
    )
    for name in NAMES:
        assert_frame_equal(shuffled[name], analysed("sparse")[name], check_exact=True)


def test_a_model_run_on_the_warehouse_never_mixes_two_studies():
    # The twin shares every id, so a join or a group that forgets `study` changes the rows.
    warehouse = publish(analysed("sparse"), analysed("sparse").renamed("twin"))
    for name, model in models().items():
        again = warehouse.sql(model.query).pl().filter(study="study").drop("study")
        assert_frame_equal(again, analysed("sparse")[name], check_row_order=False)
