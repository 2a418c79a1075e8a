import pytest

from ideatrace.studies.errors import IdeatraceError
from ideatrace.warehouse.declaration import GLOSSARY, Check, Column
from ideatrace.warehouse.sql_models import load_models, tables_read
from ideatrace.warehouse.tables.ideas import IDEAS

HEADER = "-- One row per topic.\n-- key: topic\n"
QUERY = "select study, topic from ideas"


def load(folder, **files):
    (folder / "subject").mkdir()
    for name, text in files.items():
        (folder / "subject" / f"{name}.sql").write_text(text, encoding="utf-8")
    return load_models([IDEAS], folder)


def test_the_header_and_the_query_declare_the_table(tmp_path):
    text = """-- One row per topic,
--   counted.
-- key: topic
-- n: Its ideas.
-- mean: Their mean sample;
--   null without any.
-- check has_ideas: Every topic has one.
--   from counts
--   where n = 0
select study, topic, count(*) as n, avg(sample) as mean from ideas group by all;
"""
    [model] = load(tmp_path, counts=text)
    table = model.table
    assert (table.name, table.description, table.key) == ("counts", "One row per topic, counted.", ("topic",))
    assert table.own_columns == (
        GLOSSARY["topic"],
        Column("n", "BIGINT", "Its ideas."),
        Column("mean", "DOUBLE", "Their mean sample; null without any.", nullable=True),
    )
    assert table.rules == (Check("has_ideas", "Every topic has one.", "from counts\nwhere n = 0"),)
    assert (model.inputs, model.table.subject, model.make[-3:]) == (("ideas",), "subject", "all")


def test_a_model_comes_after_those_that_it_reads(tmp_path):
    found = load(tmp_path, a=HEADER + "from c", b=HEADER + QUERY, c=HEADER + "from b")
    assert [model.table.name for model in found] == ["b", "c", "a"]


@pytest.mark.parametrize(
    ("query", "tables"),
    [
        ("with step as (from a) select * from step join b using (x)", ("a", "b")),
        ("with a as (select * from a where x) select * from a", ("a",)),
        ("select (select max(x) from b) from a where x in (select x from c)", ("a", "b", "c")),
        ("select x from a qualify rank() over (order by x) < (select count(*) from b)", ("a", "b")),
        ("select * from a anti join b using (x) union all select * from c", ("a", "b", "c")),
        ("select * from a unpivot (value for measure in (x, y))", ("a",)),
        ("select * from range(3), unnest([1]), (values (1)) as v (x)", ()),
    ],
)
def test_dependencies_are_the_tables_read_and_not_the_steps(query, tables):
    assert tables_read(query) == tables


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (QUERY, "must begin with"),
        ("-- One row per topic.\n" + QUERY, "needs a line"),
        (HEADER + "-- A stray remark\n" + QUERY, "A stray remark"),
        (HEADER + "-- key: topic\n" + QUERY, "is not a new"),
        (HEADER + "-- check bare: No query.\n" + QUERY, "query below"),
        (HEADER + "-- topics: A typo.\n" + QUERY, 'did you mean "topic"'),
        (HEADER + "select study, topic from idaes", 'did you mean "ideas"'),
        (HEADER + "select study, topic from model", "depends on itself"),
        (HEADER + "select study, topic from (ideas", "Expecting"),
        (HEADER + "select study, 'topic from ideas", "tokenizing"),
        (HEADER, "No expression"),
        (HEADER + "select study, topic, absent from ideas", "absent"),
        (HEADER + "select topic, study from ideas", "first column must be study"),
        (HEADER + "select study, topic, sample from ideas", "-- sample: "),
        (HEADER + "select study, sample as topic from ideas", "cast it to VARCHAR"),
        (HEADER + "-- n: A sum.\nselect study, topic, sum(sample) as n from ideas group by all", "HUGEINT"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_a_mistake_names_its_file_and_its_cause(tmp_path, text, message):
    with pytest.raises(IdeatraceError, match=rf"(?s)^subject/model\.sql: .*{message}"):
        load(tmp_path, model=text)


def test_a_model_cannot_take_the_name_of_another_table(tmp_path):
    with pytest.raises(IdeatraceError, match="already called ideas"):
        load(tmp_path, ideas=HEADER + QUERY)
