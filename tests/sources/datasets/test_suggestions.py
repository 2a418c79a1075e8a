import polars as pl
import pytest

from fakes.suggested import PAPERS, REFERENCES, loaded
from ideatrace.sources.datasets.suggestions import read_suggestions
from ideatrace.stages.audit.suggestion_rows import imported_rows, slots_of
from ideatrace.studies.errors import IdeatraceError


def imported(folder, text, notes=None, **settings):
    (folder / "made.csv").write_text(text)
    audit = loaded(folder, suggestions=["made.csv"], **settings).citation_audit
    rows = imported_rows(audit, PAPERS, slots_of(PAPERS, REFERENCES), [] if notes is None else notes)
    return rows.sort("variant", "run", "number")


def test_every_slot_of_every_run_is_a_row_and_strays_are_counted(tmp_path):
    notes = []
    rows = imported(
        tmp_path,
        "focal_title,number,title,authors,year,strategy\n"
        'on machines.,[1],One,"Turing, A., et al.",2020.0,vanilla_2\n'
        "On Machines,2,,Ada Byron,2019,vanilla_2\n"
        "On Machines,3,Three,Ada Byron and Alan Turing,,Iterative\n"
        "On Machines,4,No slot,,,vanilla_2\nOn Machines,S1,No number,,,vanilla_2\nElsewhere,1,No paper,,,vanilla_7\n",
        notes,
    )
    assert rows["variant", "run", "number", "status", "authors", "et_al", "author_count", "year"].rows() == [
        ("iterative", 1, 1, "unanswered", [], False, None, None),
        ("iterative", 1, 2, "unanswered", [], False, None, None),
        ("iterative", 1, 3, "ok", ["Ada Byron", "Alan Turing"], False, 2, None),
        ("vanilla", 2, 1, "ok", ["Turing, A."], True, None, 2020),
        ("vanilla", 2, 2, "unanswered", [], False, None, None),
        ("vanilla", 2, 3, "unanswered", [], False, None, None),
    ]
    assert "1 suggestion for naming no" in notes[0] and notes[0].endswith("line 7.")
    assert "2 suggestions for a number" in notes[1]


def test_a_file_can_tell_a_call_that_got_no_reply_from_a_refusal(tmp_path):
    rows = imported(tmp_path, "focal_id,number,title,status\np,1,One,failed\np,2,,refused\np,3,,Unavailable\n")
    assert rows["status"].to_list() == ["ok", "unanswered", "unavailable"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("number,title\n1,One\n", "add a column named focal_id"),
        ("focal_id,number,title\nq,1,One\n", "no row answers"),
        ("focal_id,number,title\np,1,One\np,1,Other\n", "line 3: answers the same slot as .*line 2"),
        ("focal_id,number,title,run\np,1,One,0\n", 'line 2: "0" is not a run'),
        ("focal_id,number,title,variant\np,1,One,plain\n", "is not a variant"),
        ("focal_id,number,title,model\np,1,One,openai/m\n", "also one of `models`"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(tmp_path, text, complaint):
    with pytest.raises(IdeatraceError, match=complaint):
        imported(tmp_path, text, models=["openai/m"])


def test_the_released_run_is_read_as_it_is(shared_data):
    path = shared_data / "citation_study" / "generated_references_run1.parquet"
    rows, raw = read_suggestions(path), pl.read_parquet(path)
    assert rows["variant", "run"].unique().rows() == [("vanilla", 1)]
    assert rows["number"].equals(raw["citation_number"].cast(pl.Int32, strict=False))
    assert rows["year"].equals(raw["publication_year"].cast(pl.Int32))
    assert rows["et_al"].filter(raw["authors"].str.contains("et al", literal=True)).all()
    assert rows["title"].null_count() == raw["title"].null_count()
