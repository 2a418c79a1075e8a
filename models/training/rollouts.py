"""TRL's GRPO trainer, with our prompts' tokens, and on a CPU with our engine for its rollouts."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from accelerate.utils import gather_object
from trl.trainer.grpo_trainer import GRPOTrainer

from ..interface import Sampling
from ..local.engine.choice import Engines
from ..local.sampling import Sampler

_BATCH_SIZE = 48
_PROMPT = ("prompt_ids", "prompt_mask")


class CardTrainer(GRPOTrainer):
    """A prompt in its dataset is a key of `prompt_tokens`, so that no template is applied twice or otherwise."""

    prompt_tokens: dict[str, list[int]]
    _occasion: str | None = None

    def sample(self, prompts: list[list[int]], occasion: str) -> list[list[int]]:
        """A reply to each prompt, from all processes together. It leaves training's random numbers as they were."""
        processes = self.accelerator.num_processes
        each = -(-len(prompts) // processes)
        # Sharded weights need every process to write equally many.
        own = (prompts * processes)[each * self.accelerator.process_index :][:each]
        self._occasion = occasion
        with torch.random.fork_rng():
            replies, *_ = self._generate_single_turn(own, None, {}, 1)
        self._occasion = None
        return gather_object(replies)[: len(prompts)]

    def _tokenize_prompts(self, prompts: list) -> Any:
        return [self.prompt_tokens[prompt] for prompt in prompts], None, {}

    def _generate_single_turn(self, prompt_ids: Any, *others: Any, **named: Any) -> Any:
        if self.use_vllm or self.accelerator.device.type != "cpu":
            return super()._generate_single_turn(prompt_ids, *others, **named)
        model: Any = self.accelerator.unwrap_model(self.model)
        draw = f"{self.args.seed}/{self._occasion or self.state.global_step}/{self.accelerator.process_index}"
        replies = sample_freely(
            model.get_base_model() if hasattr(model, "peft_config") else model,
            prompt_ids,
            draw,
            Sampling(self.temperature, max_tokens=self.max_completion_length),
            self.eos_token_ids,
        )
        return replies, None, None

    def _compute_loss(self, model: Any, inputs: Any) -> Any:
        """A micro-batch comes padded to the longest prompt of the whole step."""
        start = int(inputs["prompt_mask"].any(dim=0).int().argmax()) if self.args.use_cpu else 0
        return super()._compute_loss(model, inputs | {key: inputs[key][:, start:] for key in _PROMPT})


def sample_freely(
    model: Any, prompts: Sequence[Sequence[int]], draw: str, sampling: Sampling, ends: Collection[int]
) -> list[list[int]]:
    """Unconstrained replies. A prompt is read once for all of its replies, each of which has its own random numbers."""
    assert sampling.max_tokens
    # A new engine, since it keeps a packed copy of the weights and the keys of recent prompts.
    engine = Engines(model).for_length(max(map(len, prompts)) + sampling.max_tokens)
    batch, replies = engine.batch(), [[] for _ in prompts]
    samplers = [Sampler(f"{draw}/{index}", sampling) for index in range(len(prompts))]
    unfinished = list(range(len(prompts)))
    while unfinished:
        # An engine needs a reply begun, so each begins with its prompt's last token.
        rows = {str(i): (tuple(prompts[i][:-1]), [prompts[i][-1], *replies[i]]) for i in unfinished[:_BATCH_SIZE]}
        for key, logits in batch.advance(rows).items():
            reply = replies[int(key)]
            reply.append(next(samplers[int(key)].candidates(logits)))
            if reply[-1] in ends or len(reply) == sampling.max_tokens:
                unfinished.remove(int(key))
    return replies
