"""Stands in for the engine that TRL starts beside its trainer. TRL's own weighting of the rollouts runs."""

import torch
from trl.trainer import grpo_trainer

from ideatrace.models.training import grpo


def install(monkeypatch, gap):
    """Each token's log-probability is `gap` above the trainer's. Gives the list of the engines' settings."""
    started = []

    class Rollouts:
        return_sampling_mask = False

        def __init__(self, model, **settings):
            started.append(settings)
            self.model, self.settings = model, settings

        def sync_weights(self):
            pass

        def generate(self, prompts, **_):
            replies, logprobs = zip(*map(self.complete, prompts), strict=True)
            return prompts, list(replies), list(logprobs), None, None

        @torch.no_grad()
        def complete(self, prompt):
            reply, logprobs, ends = [], [], self.settings["generation_kwargs"]["stop_token_ids"]
            while len(reply) < self.settings["max_completion_length"] and not set(reply) & set(ends):
                chances = self.model(torch.tensor([prompt + reply])).logits[0, -1].log_softmax(-1)
                reply.append(int(chances.exp().multinomial(1)))
                logprobs.append([float(chances[reply[-1]]) + gap])
            assert len(prompt + reply) <= self.settings["max_model_length"]
            return reply, logprobs

    monkeypatch.setattr(grpo, "uses_vllm", lambda job: True)
    monkeypatch.setattr(grpo_trainer, "VLLMGeneration", Rollouts)
    return started
