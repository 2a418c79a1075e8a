"""A model is taught the tokens that it is later rewarded for and asked for."""

import pytest
import torch
import transformers

from fakes.tiny_model import thinking_tokenizer
from ideatrace.models.idea_sets.cards import Card, Instance, SourcePaper
from ideatrace.models.interface import Sampling
from ideatrace.models.training.card_tokens import CardTokens
from ideatrace.models.training.grpo import sample_freely
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.studies.schema import Prompts

INSTANCE = Instance("one", (SourcePaper(1, "A", ""), SourcePaper(2, "B", "")), None)
CARDS = (Card("A gap.", "A claim.", "A method.", (1, 2)), Card("Other gap.", "Other claim.", "Other method.", ()))


def tokens_for(reasoning):
    tokenizer = thinking_tokenizer()
    return tokenizer, CardTokens(tokenizer, ModelSpec(model="hf/a/b", reasoning=reasoning), Prompts(), 2)


@pytest.mark.parametrize("reasoning", ["off", "on"])
def test_a_taught_reply_reads_as_its_cards_unless_it_is_cut_off(reasoning):
    tokenizer, tokens = tokens_for(reasoning)
    reply, ends = tokens.reply(CARDS, "I wonder."), [tokenizer.eos_token_id]
    assert ("I wonder." in tokenizer.decode(reply)) == (reasoning == "on")
    rollout = tokens.read(INSTANCE, reply, ends)
    assert rollout.cards == CARDS
    assert rollout.tokens == sum(len(tokenizer.tokenize(part)) for card in CARDS for part in card.parts)
    assert tokens.read(INSTANCE, reply[:-1], ends).cards == ()


def test_cards_that_were_only_thought_of_earn_nothing():
    tokenizer, tokens = tokens_for("on")
    unclosed = [token for token in tokens.reply(CARDS) if token != tokenizer.convert_tokens_to_ids("</think>")]
    assert tokens.read(INSTANCE, unclosed, [tokenizer.eos_token_id]).cards == ()


def test_greedy_rollouts_are_those_of_stock_generate(tiny_writer):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_writer)
    prompts = [[0, 50, 60, 70, 80], [0, 50, 60, 70, 80], [0, 900, 41]]
    stock = [model.generate(torch.tensor([one]), do_sample=False, max_new_tokens=12)[0, len(one) :] for one in prompts]
    assert sample_freely(model, prompts, "draw", Sampling(0, max_tokens=12), [2]) == [one.tolist() for one in stock]
