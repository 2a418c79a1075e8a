import pytest

from ideatrace.stages.running.prompt_checks import check_prompts
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.loading import load_study
from ideatrace.studies.schema import Study

BASE = "name: s\ntopics: [t]\ngenerators: [openai/w]\nretrieval: {strategies: [none]}\njudging:\n  "
OWN = "judges: [openai/j]\n  metrics: [{rubric: r.j2, scale: [0, 7], "


def loaded(folder, judging, template="{{ whole_idea }}"):
    (folder / "r.j2").write_text(template)
    (folder / "s.yaml").write_text(BASE + judging)
    return load_study(folder / "s.yaml")


def test_a_metrics_own_settings_go_before_the_sections_and_those_before_the_defaults(tmp_path):
    study = loaded(
        tmp_path,
        """judges: [openai/j]
  metrics: [global_novelty, local_novelty, {name: quality, per_cell: all, judges: [openai/k, openai/j]}]
  per_cell: {quality: 2, local_novelty: 4}
  search: {in: openalex, model: openai/q}""",
    )
    judging = study.judging
    assert judging.metrics == ("global_novelty", "local_novelty", "quality")
    assert [(r.per_cell, len(r.judges), r.baseline_strategy) for r in judging.rubrics] == [
        (1, 1, "none"),
        (4, 1, "semantic"),
        (None, 2, "none"),
    ]
    assert [model.name for model in judging.models] == ["j", "k", "q"]
    assert Study.model_validate(study.model_dump(exclude_unset=True)).judging.rubrics == judging.rubrics
    assert loaded(tmp_path, "judges: [openai/j]").judging.metrics == ("quality", "local_novelty")
    assert loaded(tmp_path, "metrics: [{name: quality, judges: [openai/k]}]").judging.models[0].name == "k"


@pytest.mark.parametrize(
    ("judging", "message"),
    [
        ("metrics: [quality]", "judging.judges: required"),
        ("judges: [openai/j]\n  metrics: [qualty]", 'did you mean "quality"'),
        ("judges: [openai/j]\n  metrics: [quality, {name: quality}]", "listed twice"),
        ("judges: [openai/j]\n  per_cell: {qualty: 1}", 'did you mean "quality"'),
        ("judges: [openai/j]\n  per_cell: {quality: 0}", "from 1, or `all`"),
        (OWN + "name: quality}]", "is built in"),
        (OWN + "name: clarity}]", "a field of the built-in replies"),
        (OWN + "name: rationale}]", "a field of the built-in replies"),
        (OWN + "name: My Score}]", "a-z and 0-9"),
        (OWN.replace("0, 7", "7, 1") + "name: r}]", "lowest and the highest"),
        (OWN + "name: r, judges: [{model: openai/j, temperature: 0}]}, quality]", "different `label`"),
        ("judges: [openai/j]\n  metrics: [global_novelty]", "no corpus to search"),
        ("judges: [openai/j]\n  metrics: [global_novelty]\n  search: web", "needs a `model`"),
        ("judges: [openai/j]\n  search: openalex", "add global_novelty"),
    ],
)
def test_a_mistake_names_its_cause(tmp_path, judging, message):
    with pytest.raises(IdeatraceError, match=message):
        loaded(tmp_path, judging)


@pytest.mark.parametrize(
    ("template", "against", "message"),
    [
        ("Rate it.", "nothing", "does not show `idea`"),
        ("{{ idea.text }}", "nothing", "no field of a generated idea"),
        ("{{ whole_idea }} {{ papers }}", "nothing", "'papers' is undefined"),
        ("{{ whole_idea }}", "papers", "does not show `papers`"),
        ("{{ whole_idea + 1 }}", "nothing", "an expression in it failed"),
    ],
)
def test_a_rubric_is_tried_before_it_is_used(tmp_path, template, against, message):
    with pytest.raises(IdeatraceError, match=message):
        check_prompts(loaded(tmp_path, OWN + f"name: r, against: {against}}}]", template))
