import json

import duckdb
import polars as pl
import pytest

from fakes.report_parts import from_first_format, with_every_table
from fakes.study_tables import Analysed, publish
from ideatrace.models.prompts import completed
from ideatrace.report.elements.study_view import StudyView
from ideatrace.report.page.prompts import unlike_conditions, used_prompts, whose_prompts
from ideatrace.stages.judging.scores import metric_scales
from ideatrace.studies.pins import Pins
from ideatrace.studies.schema import Study
from ideatrace.warehouse.publishing.run_results import _settings
from ideatrace.warehouse.records.studies import Records, format_1_pins

NOW = completed(Pins())


def view(lab, pins, **changes):
    base = {"name": "a", "corpus": {"sources": [{"starter": True}]}, "topics": ["T"], "generators": ["openai/writer"]}
    Records(lab.home.records).keep_pins("a", pins)
    study, warehouse = Study.model_validate(base | changes), duckdb.connect()
    metrics = metric_scales(study.judging.rubrics if study.judging else ()).with_columns(study=pl.lit("a"))
    warehouse.from_arrow(metrics).create("metrics")
    made = StudyView(with_every_table(warehouse), "a")
    made.settings = json.loads(_settings(lab.home, study))
    return made


def test_the_prompts_are_shown_as_they_were_pinned_and_are_called_ours(lab):
    pins = NOW.model_copy(update={"templates": NOW.templates | {"quality": "As it was."}})
    made = view(lab, pins, judging={"judges": ["openai/judge"]})
    shown = {prompt.name: prompt.text for prompt in used_prompts(made)}
    assert shown == {name: pins.templates[name] for name in ("idea", "quality", "local_novelty", "answer_format")}
    assert next(whose_prompts(made)).startswith("The prompts are ideatrace's own")


@pytest.mark.parametrize("reports", [[], ["during"]])
def test_only_a_study_that_pinned_the_first_prompt_is_said_to_differ_by_an_instruction(lab, reports):
    generators = [{"model": "openai/writer", "reports_sources": reports}]
    assert not list(unlike_conditions(view(lab, NOW, generators=generators)))
    [told] = unlike_conditions(old := view(lab, format_1_pins(), generators=generators))
    assert "only those with literature were told “Draw on these papers, and go beyond them." in told
    assert ("asked for their sources" in told) == bool(reports)
    unpinned = {name: value for name, value in old.settings.items() if name not in Pins.model_fields}
    upgraded = from_first_format(publish(Analysed({}), settings=json.dumps(unpinned)))
    assert list(unlike_conditions(StudyView(upgraded, "study"))) == [told]
    assert not list(unlike_conditions(view(lab, format_1_pins(), retrieval={"strategies": ["semantic", "chain"]})))


@pytest.mark.parametrize(("extra", "differs"), [("", False), ("{% if not papers %}Be bold.{% endif %}", True)])
def test_a_users_own_prompt_is_shown_and_checked_too(lab, extra, differs):
    file = lab.folder / "idea.j2"
    file.write_text(text := "On {{ topic }}.\n{% for p in papers %}\n{{ p.title }}\n{% endfor %}\n" + extra)
    made = view(lab, format_1_pins(), prompts={"idea": file})
    assert (used_prompts(made)[0].text, next(whose_prompts(made))) == (text, "We used prompts of our own for: idea.")
    assert ["without literature were told “Be bold.”" in told for told in unlike_conditions(made)] == [True] * differs
