import random

import numpy as np
import pytest
import torch

from fakes.families import VOCABULARY, tiny
from fakes.plain_passes import next_token_probabilities
from ideatrace.models.local.engine.choice import Engines
from ideatrace.models.local.engine.shared_prefix import SharedBatch


def assert_plain(model, row, logits, tolerance=1e-4):
    expected = next_token_probabilities(model, row[0] + row[1], [0])[0]
    np.testing.assert_allclose(logits.softmax(-1), expected, atol=tolerance)


@pytest.mark.parametrize(("family", "narrow"), [("llama", None), ("gemma2", None), ("mistral", torch.float16)])
def test_rows_that_join_leave_move_and_are_cut_back_get_the_logits_of_plain_passes(family, narrow):
    model, chance = tiny(family), random.Random(0)

    def tokens(count):
        return chance.choices(range(3, VOCABULARY), k=count)

    prompts, batch = [tokens(20), tokens(31)], SharedBatch(Engines(model).for_length(200), narrow)
    rows, longest = {"lasting": (prompts[0], tokens(1))}, 0
    for step in range(120):
        if chance.random() < 0.15:
            rows[str(step)] = (chance.choice(prompts), tokens(3))
        if chance.random() < 0.12 and len(rows) > 1:
            del rows[chance.choice(sorted(rows.keys() - {"lasting"}))]
        if chance.random() < 0.1:
            rows = dict(chance.sample(list(rows.items()), len(rows)))
        for key, logits in batch.advance(rows).items():
            assert_plain(model, rows[key], logits, 5e-3 if narrow else 1e-4)
            prompt, reply = rows[key]
            longest = max(longest, len(reply))
            rows[key] = prompt, (reply[:-3] if chance.random() < 0.04 else reply) + tokens(1)
    assert longest > 64, "a row should outgrow its first room"


def test_a_row_that_overflowed_does_not_spoil_the_one_that_takes_its_place():
    model = tiny("llama", tie_word_embeddings=False)
    batch = Engines(model).for_length(50).batch()
    with torch.no_grad():
        model.get_input_embeddings().weight[9] = torch.nan
    prompt = [3, 4, 5]
    for length in (1, 2, 3):
        found = batch.advance({"spoilt": (prompt, [6, 7, 9][:length]), "sound": (prompt, [6, 7, 8][:length])})
    assert found["spoilt"].isnan().all()

    rows = {"new": (prompt, [8]), "sound": (prompt, [6, 7, 8, 6])}
    found = batch.advance(rows)
    for key, row in rows.items():
        assert_plain(model, row, found[key])


@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_a_label_takes_one_step_and_a_copied_passage_fewer_than_its_tokens(family):
    model, prompt = tiny(family), list(range(3, 43))
    batch, steps = Engines(model).for_length(100).batch(), []
    model.get_input_embeddings().register_forward_hook(lambda *_: steps.append(1))
    reply = [90, 91, 92, 93, 94, *prompt[10:26], 95, *prompt[27:30]]
    assert_plain(model, (prompt, reply[:5]), batch.advance({"": (prompt, reply[:5])})[""])
    logits = {length: batch.advance({"": (prompt, reply[:length])})[""] for length in range(6, len(reply) + 1)}
    # The prompt, the label and its check, and then the 20 tokens.
    assert len(steps) <= 3 + 10
    for length, found in logits.items():
        assert_plain(model, (prompt, reply[:length]), found)
