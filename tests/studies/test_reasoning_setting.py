from datetime import date

import pytest
import yaml
from pydantic import TypeAdapter, ValidationError

from ideatrace.studies.model_spec import Models, ModelSpec


def spec(settings, model="openai/m"):
    return ModelSpec(model=model, **yaml.safe_load(f"{{{settings}}}"))


@pytest.mark.parametrize(("written", "meant"), [("on", "on"), ("off", "off"), ("'off'", "off"), ("none", "off")])
def test_yamls_booleans_are_on_and_off(written, meant):
    model = spec(f"reasoning: {written}")
    assert (model.reasoning, model.thinks) == (meant, meant == "on")


@pytest.mark.parametrize(
    ("model", "settings", "told"),
    [
        ("openai/m", "reasoning: hihg", 'did you mean "high"'),
        ("openai/m", "reasoning: 1", "unknown"),
        ("openai/m", "reasoning: on, reasoning_tokens: 9", "is a setting of hf models"),
        ("hf/m", "reasoning_tokens: 9", "add `reasoning: on`"),
        ("openai/m", "weights: {model: hf/m, reasoning: on}", "set it on the generator"),
        ("openai/m", "reasoning: on, extra_body: {reasoning_effort: none}", "reasoning_effort contradicts"),
        ("openai/m", "reasoning: low, extra_body: {reasoning: {effort: high}}", "reasoning.effort contradicts"),
        ("openai/m", "reasoning: off, extra_body: {chat_template_kwargs: {enable_thinking: true}}", "contradicts"),
        ("openai/m", "reasoning: off, extra_body: {thinking: {type: enabled}}", "thinking.type contradicts"),
        ("openai/m", "reasoning: high, reasoning_api: anthropic", "ignores an effort"),
        ("openai/m", "released: 2025-13", "is not a day"),
    ],
)
def test_a_mistake_is_named(model, settings, told):
    with pytest.raises(ValidationError, match=told):
        spec(settings, model)


@pytest.mark.parametrize(
    ("url", "field"),
    [
        ("https://api.openai.com/v1", "reasoning_effort"),
        ("https://eu.api.openai.com/v1", "reasoning_effort"),
        ("https://lab.cognitiveservices.azure.com/openai/v1", "reasoning_effort"),
        ("https://api.deepseek.com", "thinking"),
        ("https://api.anthropic.com/v1", "thinking"),
        ("https://openrouter.ai/api/v1", "reasoning"),
        ("http://127.0.0.1:11434/v1", "reasoning_effort"),
        ("http://127.0.0.1:8000/v1", "chat_template_kwargs"),
    ],
)
def test_the_address_chooses_the_switch(url, field):
    model = spec(f"reasoning: on, base_url: '{url}'")
    assert list(model.reasoning_terms) == [field]
    assert model.fixed_sampling == ("openai" in url or field == "thinking")
    assert model.server.token_limit == ("max_completion_tokens" if "openai" in url else "max_tokens")


@pytest.mark.parametrize(
    ("model", "first", "second", "same"),
    [
        ("hf/m", None, "off", True),
        ("vllm/m", None, "off", True),
        ("hf/m", "off", "on", False),
        ("openai/m", None, "off", False),
        ("openai/m", "on", "medium", True),
        ("openai/m", "low", "medium", False),
    ],
)
def test_two_settings_that_make_the_same_calls_are_not_two_models(model, first, second, same):
    listed = [{"model": model, "label": "a", "reasoning": first}, {"model": model, "label": "b", "reasoning": second}]
    if same:
        with pytest.raises(ValidationError, match="counted twice"):
            TypeAdapter(Models).validate_python(listed)
    else:
        assert len(TypeAdapter(Models).validate_python(listed)) == 2


@pytest.mark.parametrize(
    ("written", "day"), [("2024", date(2024, 12, 31)), ("2024-02", date(2024, 2, 29)), ("2024-02-03", date(2024, 2, 3))]
)
def test_a_bare_month_or_year_of_release_is_its_last_day(written, day):
    assert spec(f"released: {written}").released == day
