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


def test_the_leading_papers_are_counted_once_an_idea(warehouse):
    [query] = [query for query in QUERIES if "as led" in query]
    led = warehouse.sql(query.replace("limit 10", "")).pl()["led"].sum()
    assert led == len(analysed("rough")["leading_papers"].filter(component="core_idea"))
