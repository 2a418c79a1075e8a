import pytest

from fakes.lab import running
from ideatrace.assets.graph import recipes
from ideatrace.orchestration.study_files import open_study
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.loading import load_study
from ideatrace.warehouse.fingerprints import file_stamps


def test_rows_of_a_file_that_was_edited_during_the_run_are_never_fresh(lab):
    def build(run, meanwhile=lambda: None):
        made = run.make(next(recipe for recipe in recipes() if recipe.name == "papers"))
        meanwhile()
        run.store(made)

    (papers := lab.folder / "papers.csv").write_text(right := "title,abstract\nRight,Words\n")
    path = lab.write({"name": "trial", "corpus": {"sources": [{"file": "papers.csv"}]}})
    with running(lab, open_study(lab.home, path), path) as run:
        papers.write_text(right.replace("Right", "Wrong"))
        with pytest.raises(IdeatraceError, match=r"papers\.csv was changed during the run"):
            build(run, lambda: papers.write_text(right))
        papers.write_text(right)
        run.look_again()
        with pytest.raises(IdeatraceError, match=r"papers\.csv was changed during the run"):
            build(run, lambda: papers.write_text(right))
        assert run.standings()["papers"].state == "failed"
        run.look_again()
        build(run)
    assert lab.rows("select title from papers") == [("Right",)]


def test_every_kind_of_file_that_a_study_names_is_watched(lab):
    named = {lab.folder / name for name in ("papers.csv", "idea.j2", "paper/main.tex", "weights/config.json")}
    for path in named:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    study = {
        "name": "trial",
        "corpus": {"sources": [{"file": "papers.csv"}]},
        "prompts": {"idea": "idea.j2"},
        "citation_audit": {"papers": ["paper"], "models": ["hf/./weights"]},
    }
    assert file_stamps(load_study(lab.write(study))).keys() == named
