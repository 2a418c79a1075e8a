"""Rewards worked by hand, from a judge that reads its verdicts off the cards."""

import re

import pytest

from fakes.card_server import card_kind, card_script, received, shown_cards
from fakes.openai_server import error, prompt_of
from ideatrace.models.idea_sets.cards import Card, Instance, SourcePaper
from ideatrace.models.idea_sets.judges import CardJudge
from ideatrace.models.training.rewards import Rollout, reward_rollouts
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.studies.schema import Prompts
from ideatrace.studies.sections.training import Rewards

INSTANCE = Instance("one", (SourcePaper(1, "Zebras", ""),), Card("gold", "gold gold", "gold"))
# Against the gold card's four words, more win, as many tie and fewer lose. Alike fields are ¼ apart, and others ¾.
WINS = Card("a a", "Zebras b", "c c", (1,))
LOSES = Card("x", "Yaks", "z", (1,))
TIES = Card("a", "Zebus too", "c", (1,))


@pytest.fixture
def rewards(calls, server):
    server.script = card_script
    judge = CardJudge(calls, ModelSpec(**server.model("judge", retries=0)), Prompts())
    measurers = dict.fromkeys(("quality", "distance", "grounding"), judge)
    return lambda objective, *group, **settings: reward_rollouts(objective, Rewards(**settings), measurers, [group])[0]


def written(*cards, tokens=0):
    return Rollout(INSTANCE, cards, tokens)


def test_the_set_reward_counts_a_card_by_its_distance_to_earlier_ones(rewards):
    found = rewards("set_reward", written(WINS, LOSES, TIES), written(WINS, WINS, WINS), written(TIES, WINS), written())
    assert found == pytest.approx([1 + 0.5 * 0.25 + 0.05, 1.05, 0.5 + 0.25 + 0.05, 0])


def test_quality_alone_pays_for_copies_and_asks_for_no_distance(rewards, server):
    assert rewards("quality", written(WINS, LOSES, TIES), written(WINS, WINS, WINS)) == pytest.approx([1.55, 3.05])
    assert received(server, "distance") == received(server, "grounding") == []


def test_darling_weighs_a_card_by_how_few_share_its_meaning(rewards):
    other = Card("p p", "Quails q", "r r", (1,))
    found = rewards("darling", written(WINS), written(TIES), written(), written(other))
    assert found == pytest.approx([1 / 2 + 0.05, 0.5 / 2 + 0.05, 0, 1 + 0.05])


def test_long_sets_lose_up_to_three(rewards):
    found = rewards("quality", *(written(WINS, tokens=tokens) for tokens in (1000, 1500, 9000)))
    assert found == pytest.approx([1.05, 0.55, -1.95])


def test_an_ungrounded_card_loses_the_weights_share(rewards):
    loose = Card("a a", "Yaks b", "c c", (1,))
    assert rewards("quality", written(WINS), written(loose), grounding_weight=0.4) == pytest.approx([1.05, 0.65])


@pytest.mark.parametrize("kind", ["impact", "distance"])
def test_a_failed_call_earns_no_reward_rather_than_zero(rewards, server, kind):
    def failing(body):
        if card_kind(body) == kind and LOSES.parts in shown_cards(prompt_of(body)):
            return error(400, "No.")
        return card_script(body)

    server.script = failing
    assert rewards("set_reward", written(WINS, LOSES), written(WINS, TIES)) == [None, pytest.approx(1.175)]


def test_a_rollout_written_again_costs_nothing(rewards, server):
    first = rewards("set_reward", written(WINS, LOSES, TIES))
    asked = len(server.requests)
    assert rewards("set_reward", written(WINS, LOSES, TIES)) == first
    assert len(server.requests) == asked == 2 * 3 + 3
    assert not any(re.search("rollout|set_reward", prompt_of(body)) for body in server.requests)
