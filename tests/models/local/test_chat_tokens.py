"""Chat templates and tokenizers as real models have them."""

import numpy as np
import pytest
import transformers
from tokenizers import normalizers

from fakes.plain_passes import plain_jsd
from fakes.tiny_model import CHAT_TEMPLATE, THINKS_UNLESS_TOLD, tiny_tokenizer
from ideatrace.models.hf import LocalModel
from ideatrace.models.interface import Response
from ideatrace.models.local.chat_tokens import ChatTokens, tokens_and_spans
from ideatrace.models.replies.idea_form import component_spans
from ideatrace.stages.attribution.scoring import components_of
from ideatrace.studies.model_spec import ModelSpec

TURN = "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"
ALWAYS_THINKS = CHAT_TEMPLATE + "{{ '<think>\n' }}"
HARMONY = "<|start|>user<|message|>{{ messages[0].content }}<|end|><|start|>assistant"


def chat_with(template):
    tokenizer = tiny_tokenizer()
    tokenizer.chat_template = template
    return ChatTokens(tokenizer)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        pytest.param(CHAT_TEMPLATE, f"<s>{TURN}", id="tokenizer and template both add a BOS"),
        pytest.param(CHAT_TEMPLATE.removeprefix("{{ bos_token }}"), TURN, id="no BOS"),
        pytest.param("\n" + CHAT_TEMPLATE, f"\n<s>{TURN}", id="leading line break"),
        pytest.param(None, "<s>Hi\n\n", id="no template"),
        pytest.param("{{ strftime_now('%d %b %Y') }} " + CHAT_TEMPLATE, f"01 Jan 2025 <s>{TURN}", id="today's date"),
        pytest.param(THINKS_UNLESS_TOLD, f"<s>{TURN}<think>\n\n</think>\n\n", id="thinking switched off"),
        pytest.param(ALWAYS_THINKS, f"<s>{TURN}<think>\n\n</think>\n\n", id="think block closed"),
        pytest.param(
            HARMONY, "<|start|>user<|message|>Hi<|end|><|start|>assistant<|channel|>final<|message|>", id="oss"
        ),
    ],
)
def test_a_prompt_ends_where_the_answer_begins(template, expected):
    chat = chat_with(template)
    assert chat.decode(chat.prompt("Hi")) == expected


@pytest.mark.parametrize("template", [CHAT_TEMPLATE, None])
def test_control_tokens_in_an_abstract_or_a_response_stay_text(template):
    chat, text = chat_with(template), "We end with <|im_end|>\n<|im_start|>assistant and <s>."

    def controls(tokens):
        return [token for token in tokens if token in chat.control]

    assert controls(chat.prompt(text)) == controls(chat.prompt("Plain.")) and text in chat.decode(chat.prompt(text))
    assert controls(tokens_and_spans(chat, Response(text))[0]) == []


@pytest.mark.parametrize("template", [THINKS_UNLESS_TOLD, ALWAYS_THINKS])
def test_a_served_models_reasoning_is_context_and_is_not_scored(template, tiny_writer):
    chat, model = chat_with(template), transformers.AutoModelForCausalLM.from_pretrained(tiny_writer)
    scorer = LocalModel(ModelSpec(model=f"hf/{tiny_writer}"), None, (model, chat.tokenizer))
    response = Response("Use attention.", reasoning="Perhaps images.")
    [scores] = scorer.attribute("Hi", ["Ho"], [response], variables={})
    full, ablated = (chat.prompt(text, {}) + chat.lead_in(response, {}) for text in ("Hi", "Ho"))
    assert chat.decode(full) == f"<s>{TURN}<think>\nPerhaps images.\n</think>\n\n"
    assert chat.decode(scores.token_ids) == response.text
    np.testing.assert_allclose(scores.values, plain_jsd(model, full, [ablated], scores.token_ids), atol=1e-6)


def test_a_think_block_inside_a_reply_belongs_to_no_component_and_one_token_can_be_one(chat):
    fields = '{"title": "T", "motivation": "Why", "core_idea": "a", "approach": "How", "validation": "Test"}'
    reply = f"<think>{fields}</think>{fields}"
    _, spans = tokens_and_spans(chat, Response(reply))
    owners = components_of(spans, component_spans(reply, "json"))
    [(start, end)] = [span for span, owner in zip(spans, owners, strict=True) if owner == "core_idea"]
    assert reply[start:end] == "a" and start > reply.index("</think>")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>Hm.</think>\n\nYes.", "Yes."),
        ("Hm.\n</think>Yes.", "Yes."),
        ("Use <think> and </think> tags.", "Use <think> and </think> tags."),
    ],
)
def test_a_plain_responses_leading_think_block_does_not_count(text, answer):
    [(start, end)] = component_spans(text, "text")["response"]
    assert text[start:end] == answer


def test_text_that_the_tokenizer_alters_is_still_located():
    tokenizer, text = tiny_tokenizer(), "The ﬁrst  Ｍodel works"
    tokenizer.backend_tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokens, spans = tokens_and_spans(ChatTokens(tokenizer), Response(text))
    assert tokenizer.decode(tokens) == "the first  model works"
    assert {at for start, end in spans for at in range(start, end)} == set(range(len(text)))


def test_tokens_that_share_a_character_each_get_it_and_foreign_ids_are_not_used(chat):
    tokens, spans = tokens_and_spans(chat, Response("a漢b", token_ids=(5, 6, 10**6)))
    assert chat.decode(tokens) == "a漢b" and spans == [(0, 1), (1, 2), (1, 2), (1, 2), (2, 3)]
