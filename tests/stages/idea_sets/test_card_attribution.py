"""Cards from local models, and the attribution of their claims against plain forward passes."""

import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import transformers

from fakes import vllm_engine
from fakes.card_server import card_answer, card_script
from fakes.copying_scorer import CopyingScorer
from fakes.dry_run import plan_cards
from fakes.openai_server import completion, prompt_of
from fakes.plain_passes import next_token_probabilities, templated
from fakes.tiny_model import save_tiny_chat_model, thinking_tokenizer, tiny_tokenizer
from ideatrace.methods.tracing import token_evidence
from ideatrace.models.asking import stored_reply
from ideatrace.models.calls import Calls
from ideatrace.models.idea_sets.cards import Card, CardPrompt, Instance, SourcePaper
from ideatrace.models.idea_sets.judges import TAXONOMY
from ideatrace.stages.attribution import tracing
from ideatrace.stages.idea_sets.cards.measures import judge_impact, label_cards, measure_distances, measure_grounding
from ideatrace.stages.idea_sets.cards.writing import usable_cards, write_cards
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.schema import Study

SOURCES = (SourcePaper(1, "On cats", "Purr."), SourcePaper(2, "On trees", "They grow."), SourcePaper(3, "Rain", ""))
INSTANCES = [Instance("one", SOURCES, Card("Cats lack trees.", "They climb.", "Plant some."))]
ALONE = [(), *((replace(paper, position=1),) for paper in SOURCES)]


@pytest.fixture(scope="module")
def thinker(tmp_path_factory):
    return save_tiny_chat_model(tmp_path_factory.mktemp("thinker"), tokenizer=thinking_tokenizer())


def study_of(generator, **section):
    section = {"generators": [generator], "cards": 2, "sentences": 1, "measures": ["attribution"]} | section
    return Study.model_validate(
        {"name": "trial", "embedder": "none", "instances": {"files": [__file__]}, "idea_sets": section}
    )


def attributed(study, calls, declared=None):
    """Each card with its reply, its prompts with no source and with each alone, and its row."""
    cards = usable_cards(write_cards(study, calls, INSTANCES), INSTANCES)
    assert len(cards) == 4
    cards = [replace(one, card=replace(one.card, inspiration=declared or one.card.inspiration)) for one in cards]
    for one, row in zip(cards, measure_grounding(study, calls, cards).iter_rows(named=True), strict=True):
        prompt = CardPrompt(study.prompts, study.idea_sets.generators[0], 2 if one.mode == "set" else 1)
        reply = stored_reply(calls.ledger.get([one.call_key])[one.call_key])
        yield one, reply, [prompt.showing(papers) for papers in ALONE], row


@pytest.mark.parametrize("reasoning", ["off", "on"])
@pytest.mark.parametrize("provider", ["hf", "vllm"])
def test_a_claim_is_scored_on_the_tokens_that_were_written(calls, thinker, monkeypatch, provider, reasoning):
    vllm_engine.install(monkeypatch)
    given = []
    monkeypatch.setattr(tracing, "token_evidence", lambda log_p: given.append(log_p) or token_evidence(log_p))
    monkeypatch.setattr(vllm_engine, "answer_to", card_answer)
    model, tokenizer = transformers.AutoModelForCausalLM.from_pretrained(thinker), thinking_tokenizer()
    generator = {"model": f"{provider}/{thinker}", "reasoning": reasoning, "reasoning_tokens": 60, "max_tokens": 900}
    for at, (one, reply, prompts, row) in enumerate(attributed(study_of(generator), calls, declared=(1, 3))):
        assert bool(reply.reasoning_ids) == (reasoning == "on")
        chat = {"add_generation_prompt": True, "enable_thinking": False}
        alone = (
            tokenizer.apply_chat_template([{"role": "user", "content": text}], **chat).input_ids for text in prompts
        )
        ends = [len(tokenizer.decode(reply.token_ids[:count])) for count in range(len(reply.token_ids) + 1)]
        number = one.place if one.mode == "set" else 1
        start = reply.text.index(one.card.claim, reply.text.index(f"laim{'_' if provider == 'vllm' else ' '}{number}"))
        inside = [a < start + len(one.card.claim) and b > start for a, b in pairwise(ends)]
        passes = (next_token_probabilities(model, tokens, reply.token_ids) for tokens in alone)
        expected = np.log([rows[range(len(rows)), reply.token_ids][inside] for rows in passes])
        np.testing.assert_allclose(given[at], expected, atol=1e-3)
        assert (row["status"], row["proxy"]) == ("ok", False)


@pytest.mark.parametrize(("declared", "grounding", "chance"), [((2,), 1, 1 / 3), ((1, 3), 0, 2 / 3), ((1, 2, 3), 1, 1)])
def test_a_claim_is_grounded_if_it_is_traced_to_a_source_that_it_declares(
    calls, server, tiny_writer, monkeypatch, declared, grounding, chance
):
    monkeypatch.setattr(Calls, "scorer", lambda *_: CopyingScorer())
    claims = dict.fromkeys(["claim_1", "claim_2"], "Trees grow, trees grow, and trees grow.")
    server.script = lambda body: completion(json.dumps(card_answer(body) | claims))
    for *_, row in attributed(study_of(server.model("writer"), proxy=f"hf/{tiny_writer}"), calls, declared):
        assert (row["grounding"], row["chance"], row["rationale"]) == (grounding, pytest.approx(chance), "Traced to 2.")


@pytest.mark.parametrize(
    ("role", "counts", "proxy"), [("proxy", True, True), ("weights", True, False), ("weights", False, True)]
)
def test_a_served_models_claim_is_scored_by_its_weights_or_a_proxy(calls, server, tiny_writer, role, counts, proxy):
    tokenizer = tiny_tokenizer()
    server.script = lambda body: completion(
        json.dumps(card_answer(body)), prompt_tokens=len(templated(tokenizer, prompt_of(body))) if counts else 7
    )
    named = {role: f"hf/{tiny_writer}"}
    study = (
        study_of(server.model("writer", **named)) if role == "weights" else study_of(server.model("writer"), **named)
    )
    rows = [(row["status"], row["measured_by"], row["proxy"]) for *_, row in attributed(study, calls)]
    assert rows == [("ok", named[role], proxy)] * 4


def test_a_card_that_declares_nothing_or_nonsense_is_not_scored(calls, server, tiny_writer):
    server.script = lambda body: completion(json.dumps(card_answer(body) | {"sources_1": [], "sources_2": [9]}))
    study = study_of(server.model("writer"), proxy=f"hf/{tiny_writer}")
    rows = [(row["status"], row["grounding"], row["chance"]) for *_, row in attributed(study, calls)]
    assert rows == [("ok", 0, 0)] * 3 + [("unreadable_sources", None, None)]
    assert [spend.model for spend in calls.ledger.spend("trial")] == ["openai/writer"]


def test_a_plan_counts_one_scoring_for_each_reply(calls, tiny_writer):
    estimates = {}
    plan_cards(study_of(f"hf/{tiny_writer}"), replace(calls, estimates=estimates), INSTANCES)
    assert sorted(one.table for one in estimates.values()) == ["card_grounding"] * 3 + ["cards"] * 3


def test_a_local_judge_gives_every_measure(calls, server, tiny_writer):
    server.script = card_script
    measures = ["impact", "distance", "grounding", "taxonomy"]
    study = study_of(server.model("writer"), judges=[f"hf/{tiny_writer}"], measures=measures, modes=["set"])
    cards = usable_cards(write_cards(study, calls, INSTANCES), INSTANCES)
    labels = label_cards(study, calls, cards, INSTANCES)
    assert labels.height == 6 and all(label in TAXONOMY[axis] for axis, label in labels.select("axis", "label").rows())
    assert judge_impact(study, calls, cards)["wins"].count() == 4
    assert 0 < measure_distances(study, calls, cards)["distance"].item() < 1
    assert set(measure_grounding(study, calls, cards)["grounding"]) <= {0, 1}


def test_nobody_is_paid_while_a_generator_cannot_think(calls, server, tiny_writer):
    study = study_of(None, generators=[server.model("writer"), {"model": f"hf/{tiny_writer}", "reasoning": "on"}])
    with pytest.raises(IdeatraceError, match="think"):
        write_cards(study, calls, INSTANCES)
    assert server.requests == []
