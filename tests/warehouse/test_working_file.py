import duckdb
import polars as pl
import pytest

from ideatrace.warehouse.declaration import Check, Column, Table
from ideatrace.warehouse.tables.corpus import CITATIONS
from ideatrace.warehouse.working_file import WorkingFile, ensure_exists

LINKS = Table(
    "links",
    "One row per link.",
    (Column("a", "VARCHAR", "From."), Column("b", "VARCHAR", "To."), Column("n", "INTEGER", "Weight.")),
    ("a",),
    (Check("positive", "Weights are positive.", "from links where n <= 0"),),
    subject="corpus",
    tier="detail",
)
GOOD = pl.DataFrame({"a": ["x", "y"], "b": ["p", "q"], "n": [1, 2]})


@pytest.fixture
def working(lab):
    path = lab.home.working_file("trial")
    ensure_exists(path)
    with duckdb.connect(path) as connection:
        yield WorkingFile(connection, path, "trial", lab.home.ledger)


def store(working, content):
    return working.replace(LINKS, content, {}, [], [])


def test_columns_go_by_name_not_position(working):
    store(working, GOOD.select("n", "b", "a"))
    assert working.connection.execute("from links").fetchall() == [("trial", "x", "p", 1), ("trial", "y", "q", 2)]


@pytest.mark.parametrize(
    "bad",
    [
        GOOD.drop("b"),
        GOOD.with_columns(extra=1),
        GOOD.with_columns(n=1.5),
        GOOD.with_columns(b=None),
        GOOD.with_columns(n=2**40),
    ],
)
def test_a_refused_batch_leaves_the_old_rows_and_their_record(working, lab, bad):
    first = store(working, GOOD.head(1))
    with pytest.raises((ValueError, duckdb.ConstraintException, pl.exceptions.InvalidOperationError)):
        store(working, iter([GOOD, bad]))
    assert working.rows("links").whole().rows() == [("x", "p", 1)]
    assert WorkingFile(working.connection, lab.home.working_file("trial"), "trial", lab.home.ledger).builds == {
        "links": first
    }


def test_a_broken_rule_fails_the_build(working):
    assert store(working, GOOD).failure is None
    build = store(working, pl.concat([GOOD, GOOD.with_columns(n=pl.col("n") - 1)]))
    assert build.offenders == {"key_is_unique": 2, "positive": 1}
    assert "Weights are positive" in build.failure


def test_the_digest_follows_the_rows_and_not_their_order(working):
    assert store(working, GOOD).digest == store(working, GOOD.reverse()).digest
    changed = [GOOD, GOOD.head(1), GOOD.with_columns(b=GOOD["b"].reverse()), GOOD.rename({"a": "b", "b": "a"})]
    assert len({store(working, frame).digest for frame in changed}) == 4


def test_a_frame_of_several_parts_arrives_whole(working):
    frame = pl.select(n=pl.int_range(1, 50_001, dtype=pl.Int32)).with_columns(a=pl.format("a{}", "n"), b=pl.lit("b"))
    store(working, frame)
    assert working.rows("links").whole().sort("n").equals(frame.select("a", "b", "n"))


def test_the_limits_for_the_corpus_end_with_its_table_even_if_that_fails(working):
    query = "select current_setting('memory_limit'), current_setting('threads'), current_setting('force_compression')"
    before = working.connection.execute(query).fetchall()
    during = []

    def failing():
        during.extend(working.connection.execute(query).fetchall())
        yield pl.DataFrame({"citing_id": ["a"], "cited_id": [None]})

    with pytest.raises(duckdb.ConstraintException):
        working.replace(CITATIONS, failing(), {}, [], [])
    assert during != before == working.connection.execute(query).fetchall()


def test_an_emptied_table_is_as_one_stored_with_no_rows(working, lab):
    stored = store(working, [])
    store(working, GOOD)
    working.empty([(LINKS, {"code": "1"})])
    emptied = WorkingFile(working.connection, lab.home.working_file("trial"), "trial", lab.home.ledger).builds["links"]
    assert (emptied.digest, emptied.rows, emptied.fingerprint) == (stored.digest, 0, {"code": "1"})
    assert working.builds["links"] == emptied and working.connection.execute("from links").fetchall() == []
