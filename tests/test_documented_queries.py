import re
from pathlib import Path

import pytest

from fakes.study_tables import analysed, publish, with_views

PAGE = (Path(__file__).parents[1] / "docs" / "guides" / "sql.md").read_text(encoding="utf-8")
QUERIES = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(scope="module")
def warehouse():
    return with_views(publish(analysed("rough")))


def test_there_are_a_dozen():
    assert len(QUERIES) >= 12


@pytest.mark.parametrize("number", range(len(QUERIES)))
def test_a_documented_query_finds_rows(warehouse, number):
    assert warehouse.sql(QUERIES[number]).fetchall()


def test_a_traced_paper_is_counted_once_an_idea(warehouse):
    [query] = [query for query in QUERIES if "as drawn_on" in query]
    drawn_on = warehouse.sql(query.replace("limit 10", "")).pl()["drawn_on"].sum()
    assert drawn_on == analysed("rough")["traced_ideas"]["sources"].sum() > 0
