"""Times leave-one-out attribution beside nine plain forward passes an idea, and compares their results."""

import sys
import time
from typing import Any

import torch
from torch import Tensor
from workload import SET_SIZE, load, options

from ideatrace.models.attribution import leave_one_out_jsd

IDEAS, TOKENS = 5, 300
LEAST_SPEED_UP, MOST_ERROR = 3.0, 1e-5


@torch.no_grad()
def plain_passes(model: Any, prompt: list[int], ablated: list[list[int]], idea: list[int]) -> tuple[Tensor, float]:
    """The divergences in float64, and the seconds that the passes alone took. The head sees only the idea's tokens."""
    seconds = 0.0

    def distribution(tokens: list[int]) -> Tensor:
        nonlocal seconds
        start = time.perf_counter()
        ids = torch.tensor([tokens + idea[:-1]], device=model.device)
        logits = model(input_ids=ids, use_cache=False, logits_to_keep=len(idea)).logits[0].cpu()
        seconds += time.perf_counter() - start
        return logits.double().softmax(-1)

    def entropy(p: Tensor) -> Tensor:
        return torch.special.entr(p).sum(-1)

    p = distribution(prompt)
    jsd = torch.stack([entropy((p + q) / 2) - (entropy(p) + entropy(q)) / 2 for q in map(distribution, ablated)])
    return jsd, seconds


def main() -> None:
    work = load(options(__doc__).parse_args())
    prompt, ablated = work.prompts(work.papers[:SET_SIZE])
    ideas = work.ideas(IDEAS, TOKENS)
    plain_passes(work.model, prompt[:64], [prompt[:32]], ideas[0][:8])

    start = time.perf_counter()
    fast = leave_one_out_jsd(work.model, prompt, ablated, ideas)
    fast_seconds = time.perf_counter() - start
    plain = [plain_passes(work.model, prompt, ablated, idea) for idea in ideas]
    plain_seconds = sum(seconds for _, seconds in plain)
    error = max(float((ours - theirs).abs().max()) for ours, (theirs, _) in zip(fast, plain, strict=True))

    print(f"{work.spec.name}, {len(prompt):,}-token prompt, {SET_SIZE} papers, {IDEAS} ideas of {TOKENS} tokens")
    print(f"plain passes {plain_seconds / IDEAS:.1f} s an idea; ideatrace {fast_seconds / IDEAS:.1f} s")
    print(f"{plain_seconds / fast_seconds:.2f} times as fast; largest difference {error:.1e}")
    if plain_seconds / fast_seconds < LEAST_SPEED_UP or error > MOST_ERROR:
        sys.exit(f"missed the target: {LEAST_SPEED_UP} times as fast, within {MOST_ERROR}")


if __name__ == "__main__":
    main()
