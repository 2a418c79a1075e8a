"""A provider that is only declared can be named, planned, called and booked."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from pydantic import ValidationError

from fakes.asking import ask_ideas, statuses
from fakes.lab import served_study
from fakes.openai_server import IDEA_KEYS, ScriptedServer, error
from ideatrace.models.interface import Reply
from ideatrace.models.loaded import LOADERS, LoadedModels
from ideatrace.models.prompts import completed, usual_sampling
from ideatrace.stages.running.cost_estimates import add_up
from ideatrace.studies.model_spec import ModelSpec, named_model
from ideatrace.studies.pins import Pins
from ideatrace.studies.providers import PROVIDERS, Provider, ServerKind, provider_of
from ideatrace.studies.schema import Prompts, Study


@pytest.fixture
def declare(monkeypatch, server):
    monkeypatch.setenv("ACME_KEY", "acme-secret-1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-2")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-secret-3")

    def acme(**abilities):
        declared = Provider("Calls Acme.", **{"url": server.url, "key_variable": "ACME_KEY"} | abilities)
        monkeypatch.setitem(PROVIDERS, "acme", declared)

    return acme


class Parrot:
    """A provider's own code."""

    def __init__(self, spec, commit):
        self.closed = False

    def answer(self, requests, keep):
        for key in requests:
            keep(key, Reply(json.dumps({name: f"Polly's {name}." for name in IDEA_KEYS}), "json", "stop", 11, 7))

    def close(self):
        self.closed = True


@pytest.fixture
def parrot(monkeypatch, tmp_path):
    declared = Provider("Repeats itself.", settings=frozenset({"dtype"}), served=False, billed=False)
    for name, needs_gpus in (("parrot", False), ("macaw", True)):
        monkeypatch.setitem(PROVIDERS, name, replace(declared, needs_gpus=needs_gpus))
        monkeypatch.setitem(LOADERS, name, Parrot)
    (folder := tmp_path / "weights").mkdir()
    return {"model": f"parrot/{folder}", "dtype": "float32"}


def planned(calls, model, count):
    dry = replace(calls, estimates={})
    assert statuses(ask_ideas(dry, model, count)) == ["planned"] * count
    [costs] = add_up(dry.estimates.values())
    return costs


def test_a_service_is_planned_called_and_booked_as_it_declares(declare, calls, server):
    kind = ServerKind(reasoning_switch=lambda level: {"ponder": level}, token_limit="max_completion_tokens")
    declare(server=kind, schemas=False)
    model = {"model": "acme/writer", "reasoning": "low", "price": {"output": 1e6}}
    plan = planned(calls, model, 3)
    assert (plan.calls, plan.cost, server.requests) == (3, 3 * 50, [])
    for _ in range(2):
        assert statuses(ask_ideas(calls, model, 3)) == ["ok"] * 3
    assert [(body["model"], body["ponder"], body["max_completion_tokens"]) for body in server.requests] == [
        ("writer", "low", 50)
    ] * 3
    assert not {"response_format", "max_tokens", "top_k"} & server.requests[0].keys()
    [spent] = calls.ledger.spend("trial")
    assert (spent.model, spent.calls, spent.served_cost) == ("acme/writer", 3, 3 * 20)


@pytest.mark.parametrize(("billed", "cost"), [(True, None), (False, 0)])
def test_without_a_price_a_cost_is_unknown_unless_the_provider_is_free(declare, calls, billed, cost):
    declare(billed=billed)
    assert planned(calls, {"model": "acme/writer"}, 2).cost == cost
    ask_ideas(calls, {"model": "acme/writer"}, 2)
    [spent] = calls.ledger.spend("trial")
    assert (spent.calls, spent.whole_cost) == (2, cost)


def test_a_providers_key_goes_to_its_own_address_alone(declare, calls, server):
    declare()
    ask_ideas(calls, {"model": "acme/writer"})
    assert server.authorizations == {"Bearer acme-secret-1"} and server.headers[0].count("secret") == 1
    ask_ideas(calls, server.model("writer"))
    assert "secret" not in server.headers[1]
    with ScriptedServer() as other:
        other.script = lambda body: error(401, "Who are you?")
        [outcome] = ask_ideas(calls, {"model": "acme/writer", "base_url": other.url})
    assert "secret" not in other.headers[0] and f"ACME_KEY goes only to {server.url}, so" in outcome.detail


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"generators": ["acne/writer"]}, 'did you mean "acme"'),
        ({"generators": [{"model": "acme/writer", "batch": True}]}, "acme/writer has no Batch API"),
        ({"generators": [{"model": "acme/writer", "dtype": "float32"}]}, "dtype is a setting of hf models"),
        ({"embedder": "acme/writer"}, "acme only writes and judges"),
        ({"attribution": {"proxy": "acme/writer"}}, "needs open weights"),
        ({"judging": {"judges": ["acme/judge"], "search": {"in": "web", "model": "acme/writer"}}}, "web search tool"),
    ],
)
def test_a_study_cannot_ask_for_what_a_provider_does_not_declare(declare, server, changes, told):
    declare()
    with pytest.raises(ValidationError, match=told):
        Study.model_validate(served_study(server, **changes))


def test_a_service_with_no_address_needs_one(declare):
    declare(url="")
    with pytest.raises(ValidationError, match="give its `base_url`"):
        ModelSpec(model="acme/writer")


def test_options_and_the_sampling_that_a_study_pinned_know_a_later_provider(declare):
    pinned = Prompts.model_validate({}, context={"pins": completed(Pins())})
    assert named_model("acme/writer") == "hf/acme/writer"
    declare()
    assert named_model("acme/writer") == "acme/writer"
    assert usual_sampling("judge", pinned, ModelSpec(model="acme/writer")).retry_temperature == 0.7


def test_a_label_or_a_later_releases_provider_can_do_nothing():
    assert [provider_of(name).served for name in ("openai/m", "openai", "later/m")] == [True, False, False]


def test_a_provider_with_its_own_code_is_planned_called_and_booked(parrot, calls):
    plan = planned(calls, parrot, 2)
    assert (plan.calls, plan.cost) == (2, 0)
    assert [outcome.answer.values["title"] for outcome in ask_ideas(calls, parrot, 2)] == ["Polly's title."] * 2
    [spent] = calls.ledger.spend("trial")
    assert (spent.calls, spent.input_tokens, spent.output_tokens, spent.whole_cost) == (2, 22, 14, 0)
    same_weights = parrot | {"model": parrot["model"].replace("parrot/", "hf/", 1)}
    assert planned(calls, same_weights, 2).calls == 2


def test_a_model_stays_loaded_until_another_needs_its_place(parrot, monkeypatch):
    monkeypatch.setattr("ideatrace.models.local.embedder.LocalEmbedder", Parrot)
    loaded, small = LoadedModels(), ModelSpec(**parrot)
    embedder, first = loaded.embedder(small, None), loaded.language_model(small, None)
    assert loaded.language_model(small.model_copy(update={"temperature": 0.5}), None) is first
    second = loaded.language_model(small, "another commit")
    assert (embedder.closed, first.closed, second.closed) == (False, True, False)
    large = loaded.language_model(ModelSpec(model="macaw/large"), None)
    assert (embedder.closed, second.closed, large.closed) == (True, True, False)
    assert loaded.embedder(small, None) is not embedder and large.closed


def test_a_model_is_validated_without_torch_or_the_sdk():
    script = """
import sys
from ideatrace.studies.schema import Study
Study(name="a", topics=["T"], retrieval={"strategies": ["none"]}, generators=["hf/a/b", "vllm/a/b", "openai/c"])
print(sorted({"torch", "openai", "vllm"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
