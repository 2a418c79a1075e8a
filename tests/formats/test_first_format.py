"""What the migrations work out about a home of format 1, whose archive is altered here for each case."""

import json
import sqlite3
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pytest

from ideatrace.models.identity import Identities
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.warehouse.ledger import Ledger
from ideatrace.warehouse.records.studies import Records


@pytest.fixture(autouse=True)
def unpacked(lab):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(lab.folder, filter="data")


@contextmanager
def published_with(lab, **generator):
    lab.home.warehouse.chmod(0o644)
    with duckdb.connect(lab.home.warehouse) as warehouse:
        [(text,)] = warehouse.execute("select settings from studies").fetchall()
        settings = json.loads(text)
        settings["generators"][0] |= generator
        warehouse.execute("update studies set settings = ?", [json.dumps(settings)])
        yield warehouse


def alter_ledger(lab, statement):
    with closing(sqlite3.connect(lab.home.ledger)) as ledger, ledger:
        ledger.execute(statement)


def ideas_spend(lab):
    with closing(Ledger(lab.home.ledger)) as ledger:
        return next(one for one in ledger.spend("kept") if one.stage == "ideas")


def lose_records(lab):
    lab.home.records.write_bytes(b"")
    assert lab.command("recover", "--yes").code == 0


def test_a_labelled_models_calls_count_against_a_budget_after_the_records_were_lost(lab):
    alter_ledger(lab, "update results set model = 'mine' where stage = 'ideas'")
    with published_with(lab, label="mine"):
        pass
    lose_records(lab)
    assert ideas_spend(lab).served_calls == 12


def test_a_negative_count_no_longer_lowers_the_spend(lab):
    alter_ledger(lab, "update results set input_tokens = 100, output_tokens = 20")
    first = "select min(key) from results where stage = 'ideas'"
    alter_ledger(lab, f"update results set input_tokens = -5000, output_tokens = -5000 where key = ({first})")
    assert (ideas_spend(lab).input_tokens, ideas_spend(lab).output_tokens) == (1100, 220)


@pytest.mark.parametrize("lost", [False, True], ids=["whole", "after its records were lost"])
def test_a_model_that_has_scored_on_a_cpu_keeps_that_precision_on_a_gpu(lab, lost):
    (lab.folder / "config.json").write_text(json.dumps({"dtype": "bfloat16"}))
    spec = ModelSpec(model=f"hf/{lab.folder}", label="mine")
    with published_with(lab, model=spec.model, label="mine") as warehouse:
        warehouse.execute(
            "create or replace table attributed_ideas as select 'kept' as study, 'mine' as scorer, 'float32' as dtype"
        )
    if lost:
        lose_records(lab)
    records = Records(lab.home.records)
    assert Identities(records, "kept", accelerated=lambda spec: True).resolved(spec).dtype == "float32"
    assert records.dtypes("kept") == {spec.model: "float32"}
