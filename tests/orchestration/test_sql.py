"""`ideatrace sql` as a way in: the catalog, the list of results, and tables for documents."""

import json

import pytest
from markdown_it import MarkdownIt
from pylatexenc.latex2text import LatexNodes2Text

from fakes.lab import Lab, served_study
from fakes.openai_server import ScriptedServer

TEXTS = ["a <b", "<b>*x*</b> | [l](http://a.b) ![i](u)", r"\input{f} 50% & $x_1$ #3 ~", "[a] *b* `c`", "-- é"]
OF_TEXTS = f'select unnest({TEXTS}) as "a_b|c", -0.5::double as n, null as none'.replace("\\\\", "\\")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("sql"), report=False)
    with ScriptedServer() as server:
        lab.run(served_study(server))
        lab.run(served_study(server, name="other", ideas={"per_set": 1}), file="other.yaml")
    return lab


def test_the_catalog_lists_every_table_and_view_with_its_rows_by_study(lab):
    catalog = {name: rest for name, *rest in lab.rows("select name, subject, tier, description, rows from catalog")}
    assert sorted(catalog) == sorted(name for (name,) in lab.rows("show tables"))
    assert catalog["idea_overview"][:2] == ["ideas", "result"] and catalog["ideas"][3] == {"other": 4, "trial": 8}
    del catalog["catalog"]
    counts = lab.rows_of_each({name: f"select study, count(*) from {name} group by all" for name in catalog})
    assert {name: rest[3] for name, rest in catalog.items()} == {name: dict(rows) for name, rows in counts.items()}
    assert all(rest[2].startswith("One row per") for rest in catalog.values())


def test_without_a_query_it_lists_the_results_that_have_rows(lab):
    listed = json.loads(lab.command("sql", "--format", "json").out)
    names = [row["name"] for row in listed]
    assert (names[0], listed[0]["rows"]) == ("idea_overview", "other 4, trial 8")
    assert "diversity_effects" in names and not {"judge_scores", "pair_distances"} & set(names)


@pytest.mark.parametrize(("typed", "meant"), [("idea_overveiw", "idea_overview"), ("judgescore", "judge_scores")])
def test_an_unknown_name_gets_the_nearest_ones(lab, typed, meant):
    ended = lab.command("sql", f"from {typed}")
    assert ended.code == 1 and f'no table "{typed}"' in ended.err and meant in ended.err


def test_markdown_keeps_text_as_text(lab):
    tokens = MarkdownIt().enable("table").parse(lab.command("sql", OF_TEXTS, "--format", "markdown").out)
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for cell in cells for part in cell} == {"text"}
    read = ["".join(part.content for part in cell) for cell in cells]
    assert read == ["a_b|c", "n", "none", *(cell for text in TEXTS for cell in (text, "-0.5", ""))]


def test_latex_keeps_text_as_text(lab):
    lines = lab.command("sql", OF_TEXTS, "--format", "latex").out.splitlines()
    assert [*lines[:2], lines[3], *lines[-2:]] == [
        *(r"\begin{tabular}{lrl}", r"\toprule", r"\midrule"),
        *(r"\bottomrule", r"\end{tabular}"),
    ]
    rows = [line.removesuffix(r" \\").split(" & ") for line in lines[4:-2]]
    assert [row[1:] for row in rows] == [["$-0.5$", ""]] * len(TEXTS) and rows[3][0].startswith("{[}")
    assert [LatexNodes2Text().latex_to_text(row[0]) for row in rows[2::2]] == TEXTS[2::2]
    assert rows[0][0] == r"a \textless{}b"


def test_the_views_outlive_the_removal_of_a_study(lab):
    assert lab.command("remove", "other", "--yes").code == 0
    assert lab.value("select rows from catalog where name = 'idea_overview'") == {"trial": 8}
