import duckdb

from ideatrace.warehouse.declaration import Column, Table
from ideatrace.warehouse.publishing.migration import migrate


def table(name, *columns):
    return Table(
        name,
        "One row per thing.",
        (Column("id", "VARCHAR", "Its name."), *columns),
        key=("id",),
        subject="corpus",
        tier="detail",
    )


def test_stored_rows_survive_new_tables_and_new_wider_and_dropped_columns():
    connection = duckdb.connect()
    migrate(
        connection, "memory", [table("things", Column("size", "INTEGER", "Size."), Column("old", "VARCHAR", "Old."))]
    )
    connection.execute("insert into things values ('earlier', 'a', 1, 'kept')")
    later = [table("things", Column("new", "DOUBLE", "New."), Column("size", "BIGINT", "Size.")), table("others")]
    for _ in range(2):
        migrate(connection, "memory", later)
    connection.execute("insert into things (study, id, new, size) values ('later', 'b', 0.5, 5000000000)")
    assert connection.sql("select study, size, old, new from things order by 1").fetchall() == [
        ("earlier", 1, "kept", None),
        ("later", 5_000_000_000, None, 0.5),
    ]
    assert connection.sql("from others").fetchall() == []
