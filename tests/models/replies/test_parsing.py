import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakes.verdict_forms import FORMS
from ideatrace.models.interface import Field
from ideatrace.models.replies.idea_form import IDEA_FORM, citing_form, sources_form
from ideatrace.models.replies.parsing import MalformedError, parse

IDEA = {
    "title": "Sets {x}",
    "motivation": 'It "matters" </think>.',
    "core_idea": "Naïve ```code```.",
    "approach": "Do it.",
    "validation": "Test it.",
}
WRITTEN = json.dumps(IDEA)
DRAFT = json.dumps(IDEA | {"title": "Draft"})


@pytest.mark.parametrize(
    "text",
    [
        WRITTEN,
        f"```json\n{json.dumps(IDEA, indent=2)}\n```",
        f'Sure! With {{braces}} and {{"a": 1}}:\n{WRITTEN}\nHope this helps :}}',
        f"<think>Perhaps {DRAFT.replace('</think>', '')}? No.</think>\n{WRITTEN}",
        f"Perhaps {DRAFT}? No.</think>\n```\n{WRITTEN}\n```",
        json.dumps({"idea": IDEA}),
        json.dumps([IDEA]),
        WRITTEN.replace('"core_idea"', '"Core Idea"').replace('"validation"', '"validation_plan"'),
    ],
)
def test_an_idea_is_found_however_it_is_wrapped(text):
    assert parse(text, "json", IDEA_FORM).values == IDEA


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I cannot help with that.", "no JSON object"),
        (WRITTEN[:-20], "no JSON object"),
        (f"<think>{DRAFT.replace('</think>', '')}", "no JSON object"),
        (f"<think>{DRAFT.replace('</think>', '')}</think> I give up.", "no JSON object"),
        (json.dumps({k: v for k, v in IDEA.items() if k != "approach"}), "no approach"),
        (json.dumps(IDEA | {"approach": " ... "}), "approach is empty"),
        (json.dumps(IDEA | {"approach": {"step": 1}}), "approach is not text"),
        pytest.param('{"a":' * 2000, "too much broken or nested JSON", id="deep"),
        pytest.param('{"' * 200_000, "too much broken or nested JSON", id="many"),
    ],
)
def test_a_malformed_reply_names_what_it_lacks(text, cause):
    with pytest.raises(MalformedError, match=cause):
        parse(text, "json", IDEA_FORM)


@given(
    st.lists(st.text().map(lambda text: f"a{text}z"), min_size=5, max_size=5), st.booleans(), st.sampled_from([None, 2])
)
def test_a_span_is_exactly_its_value_as_written(values, escaped, indent):
    idea = dict(zip(IDEA, values, strict=True))
    text = "Here: " + json.dumps(idea, ensure_ascii=escaped, indent=indent)
    answer = parse(text, "json", IDEA_FORM)
    assert answer.values == idea
    assert {name: json.loads(f'"{text[a:b]}"') for name, [(a, b)] in answer.spans.items()} == idea


def test_a_list_of_steps_is_one_field_without_its_syntax():
    text = json.dumps(IDEA | {"approach": ["First.", "Second."]})
    answer = parse(text, "json", IDEA_FORM)
    assert answer.values["approach"] == "First.\nSecond."
    assert [text[a:b] for a, b in answer.spans["approach"]] == ["First.", "Second."]


def test_half_a_surrogate_pair_does_not_reach_a_table():
    assert parse(json.dumps(IDEA | {"title": "A\ud83d"}), "json", IDEA_FORM).values["title"] == "A?"


def test_labelled_lines_leave_out_their_labels():
    text = "Title: Approach: a title\nMotivation: M.\nCore idea: C.\nApproach: A.\nValidation: V."
    answer = parse(text, "fields", IDEA_FORM)
    assert list(answer.values.values()) == ["Approach: a title", "M.", "C.", "A.", "V."]
    assert [text[a:b] for [(a, b)] in answer.spans.values()] == list(answer.values.values())


def test_a_list_is_the_same_in_both_formats():
    form = [Field("entities", "Entities", "list", high=5)]
    assert parse("Entities: BLEU, beam search,", "fields", form).values == {"entities": ["BLEU", "beam search"]}
    assert parse('{"entities": ["BLEU", "beam search"]}', "json", form).values == {"entities": ["BLEU", "beam search"]}


@pytest.mark.parametrize("verdict", ["0", "6", "true", '"high"', "null", "-1", "NaN", "[3]"])
def test_a_verdict_off_the_scale_is_no_score(verdict):
    with pytest.raises(MalformedError):
        parse(f'{{"rationale": "r", "novelty": {verdict}}}', "json", FORMS["local_novelty"])


def test_a_verdict_needs_no_rationale_but_must_be_the_only_one():
    assert parse('{"novelty": "4"}', "json", FORMS["local_novelty"]).values == {"rationale": None, "novelty": 4}
    with pytest.raises(MalformedError, match="two different verdicts"):
        parse('{"novelty": 2} though the idea says {"novelty": 5}', "json", FORMS["local_novelty"])


def test_a_score_from_probabilities_is_their_expectation_over_the_allowed_values():
    text = json.dumps({"novelty": {"1": 0.1, "2": 0, "3": 0.1, "4": 0, "5": 0.2}})
    assert parse(text, "probabilities", FORMS["local_novelty"]).values["novelty"] == pytest.approx(3.5)


def test_tex_that_json_reads_as_control_characters_is_restored():
    text = json.dumps(IDEA | {"approach": "TEX"}).replace("TEX", r"Tune \beta and \theta.\nNext")
    assert parse(text, "json", IDEA_FORM).values["approach"] == "Tune \\beta and \\theta.\nNext"


@pytest.mark.parametrize(
    ("written", "numbers"), [([3, 1], [1, 3]), ([], []), ("none", []), ("Papers [2] and [3]", [2, 3]), (["1"], [1])]
)
def test_sources_are_read_as_models_write_them(written, numbers):
    text = json.dumps({field.name: written for field in sources_form(3)})
    assert parse(text, "json", sources_form(3)).values["approach_sources"] == numbers


@pytest.mark.parametrize("written", [[4], [0], "1-3", "Vaswani et al. 2"])
def test_unreadable_sources_spoil_a_report_and_never_the_idea_beside_them(written):
    text = json.dumps(IDEA | {field.name: written for field in sources_form(3)})
    with pytest.raises(MalformedError, match="not a list of numbers from 1 to 3"):
        parse(text, "json", sources_form(3))
    assert parse(text, "json", citing_form(3)).values == IDEA | dict.fromkeys(f.name for f in sources_form(3))
