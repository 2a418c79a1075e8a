import sqlite3
from contextlib import closing

import duckdb
import pytest

from ideatrace.studies.errors import IdeatraceError
from ideatrace.warehouse.ledger import Account, Entry, Ledger
from ideatrace.warehouse.records.studies import Records
from ideatrace.warehouse.storage import duckdb_files


def test_the_first_result_for_a_key_stays(lab):
    with closing(Ledger(lab.home.ledger)) as ledger:
        ledger.put(Account("a", "ideas", "m"), [Entry("k", {"text": "first"}, b"\0\1", 3, 4)])
        ledger.put(Account("b", "ideas", "m"), [Entry("k", {"text": "second"})])
    with closing(Ledger(lab.home.ledger)) as ledger:
        assert ledger.get(["k", "absent"]) == {"k": Entry("k", {"text": "first"}, b"\0\1", 3, 4)}
        assert ledger.missing(["z", "k", "y", "z"]) == ["z", "y"]
        assert [(s.calls, s.input_tokens, s.output_tokens) for s in ledger.spend("a")] == [(1, 3, 4)]
        assert [spend.calls for spend in ledger.spend("b")] == [1]


@pytest.mark.parametrize("store", ["ledger", "records", "working", "warehouse"])
def test_a_store_of_a_newer_format_is_refused_before_any_work(lab, store):
    path = lab.home.working_file("trial") if store == "working" else getattr(lab.home, store)
    path.parent.mkdir(parents=True)
    if path.suffix == ".duckdb":
        with duckdb.connect(path) as connection:
            connection.execute("create macro format_version() as 99")
    else:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("pragma user_version = 99")
    before = path.read_bytes()
    ended = lab.command("run", lab.write({"name": "trial"}))
    assert ended.code == 1 and f"{path} has format 99" in ended.err
    assert path.read_bytes() == before and not lab.home.dagster.exists()


def test_another_programs_database_is_not_taken_for_a_warehouse(tmp_path):
    duckdb.connect(tmp_path / "other.duckdb").close()
    with (
        pytest.raises(IdeatraceError, match="not written by ideatrace"),
        duckdb_files.reading(tmp_path / "other.duckdb"),
    ):
        pass


def test_a_name_belongs_to_one_file_while_that_file_claims_it(lab):
    records = Records(lab.home.records)
    first, second = lab.write({"name": "trial"}, "first.yaml"), lab.write({"name": "trial"}, "second.yaml")
    records.register("trial", first)
    with pytest.raises(IdeatraceError, match=r"already belongs to .*first\.yaml"):
        records.register("trial", second)
    with pytest.raises(IdeatraceError, match="differs only in case"):
        records.register("Trial", second)
    first.unlink()
    records.register("trial", second)
    assert records.studies() == {"trial": second}
