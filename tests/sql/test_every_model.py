"""What holds for all analysis tables, including those added later."""

from functools import cache

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fakes.audit_rows import audit_rows
from fakes.card_rows import card_rows
from fakes.execution_rows import execution_rows
from fakes.study_tables import BUILT, ROUGH, SPARSE, Analysed, frame, models, publish, synthesize

NAMES = [*models(), *(name for name in BUILT if name != "title_matches")]


def inputs(design):
    more = audit_rows() | card_rows(failures=design.failures / 2, seed=design.seed)
    more["executions"] = execution_rows(design.seed)
    frames = {name: rows if isinstance(rows, pl.DataFrame) else frame(name, rows) for name, rows in more.items()}
    return synthesize(design) | frames


@cache
def analysed(name):
    return Analysed(inputs({"rough": ROUGH, "sparse": SPARSE}[name]))


def test_empty_inputs_give_empty_tables():
    study = Analysed({})
    assert {name: len(study[name]) for name in NAMES} == dict.fromkeys(NAMES, 0)


@pytest.mark.parametrize("design", ["rough", "sparse"])
def test_no_figure_is_infinite_or_not_a_number(design):
    study = analysed(design)
    for name in NAMES:
        assert len(study[name]), name
        assert all(column.is_finite().all() for column in study[name].select(pl.col(pl.Float64))), name


def test_the_order_of_input_rows_does_not_move_the_last_digit():
    shuffled = Analysed({name: rows.sample(fraction=1, shuffle=True, seed=0) for name, rows in inputs(SPARSE).items()})
    for name in NAMES:
        assert_frame_equal(shuffled[name], analysed("sparse")[name], check_exact=True)


def test_a_model_run_on_the_warehouse_never_mixes_two_studies():
    # The twin shares every id, so a join or a group that forgets `study` changes the rows.
    warehouse = publish(analysed("sparse"), analysed("sparse").renamed("twin"))
    for name, model in models().items():
        again = warehouse.sql(model.make).pl().filter(study="study").drop("study")
        assert_frame_equal(again, analysed("sparse")[name], check_row_order=False)
