"""The plan of a model that writes field by field. That of a served one is tested through the command."""

from types import SimpleNamespace

import polars as pl

from ideatrace.models.calls import Calls
from ideatrace.models.interface import Reply
from ideatrace.stages.ideate.plans import Choice, write_plan
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.studies.schema import Prompts
from ideatrace.studies.sections.ideas import COMPONENTS, Ideas

PAPERS = {
    "A survey of looms": "Looms are old.",
    "WeftNet: weaving": "Weaving is slow. We propose to skip rows. It is tested on the WarpBank dataset.",
    "Faster shuttles": None,
    "Punched cards": "Cards help.",
    "Tapestries": "We use the TAP-1 and TAP-2 benchmarks.",
    "Carpets": "Results on RUG9 are good.",
}


def test_code_gives_a_small_model_its_baselines_and_data_sets(calls, tiny_writer, monkeypatch):
    asked = []

    def answer(requests, keep):
        for key, request in requests.items():
            asked.append(request)
            lines = (f"{one.label}: {' '.join(f'{words} rows.' for words in one.openings)}" for one in request.fields)
            keep(key, Reply("\n".join(lines), "fields", "stop", 1, 1))

    monkeypatch.setattr(Calls, "writer", lambda *_: SimpleNamespace(answer=answer))
    generator = ModelSpec(model=f"hf/{tiny_writer}")
    study = SimpleNamespace(
        generators=[generator], prompts=Prompts(), ideas=Ideas(form="testable", context="Be brief.")
    )
    idea = dict.fromkeys(COMPONENTS, "Try it on RUG9.") | {"title": "Skips", "topic": "Looms", "idea_id": "a"}
    nearest = pl.DataFrame({"title": list(PAPERS), "abstract": list(PAPERS.values()), "paper_id": list("abcdef")})
    plan = write_plan(study, calls, idea | {"generator": generator.title}, nearest)

    assert plan.papers == list("bcdfe") and plan.removed == 0
    assert plan.baselines == [Choice("WeftNet", (1,)), Choice(None, (2,)), Choice(None, (3,))]
    assert plan.data_sets == [Choice("RUG9", (4,)), Choice("WarpBank", (1,)), Choice("TAP-1", (5,))]
    assert plan.parts["Main experiment"][1:3] == [(1, 2, 3), " on RUG9 and WarpBank, keeping rows."]
    [prompt] = (request.prompt for request in asked)
    assert "[1] WeftNet: weaving\nWe propose to skip rows.\n" in prompt and "Be brief." in prompt
