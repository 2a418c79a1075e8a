"""Cards for a stand-in agent, and made-up tables of executions and of training."""

import random
import sys
from pathlib import Path

AGENT = [sys.executable, "-S", str(Path(__file__).with_name("coding_agent.py"))]
FAILURES = ("crashed", "no_verdict", "malformed")
CAUSES = ("undecided", "timed_out", *FAILURES)


def card_rows(claims, generator="openai/a", mode="set", instance="i1"):
    """One set. A claim of None is a card that was not written."""
    name = f"{generator}/{mode}/{instance}"
    return [
        {"card_id": f"{name}/{place}", "card_set_id": name, "generator": generator, "mode": mode}
        | {"instance_id": instance, "place": place, "attempts": 1, "status": "ok" if claim else "malformed"}
        | ({"gap": "A gap.", "claim": claim, "method": "A method.", "inspiration": [1]} if claim else {})
        for place, claim in enumerate(claims, 1)
    ]


def executed(outcomes, **where):
    """One set's rows of `executions`. An outcome is a verdict, a cause, or None for an unwritten card."""
    return [
        row
        | {"verdict": None if outcome in FAILURES else "inconclusive" if outcome in CAUSES else outcome}
        | {"cause": outcome if outcome in CAUSES else None}
        for row, outcome in zip(card_rows(outcomes, **where), outcomes, strict=True)
    ]


def execution_rows(seed=0, size=3, instances=12, generators=("openai/a", "openai/b")):
    draw = random.Random(seed)
    outcomes = [*["supports"] * 5, *["refutes"] * 4, *CAUSES, None]
    return [
        row
        for generator in generators
        for mode in ("set", "sampled")
        for number in range(instances)
        for row in executed(draw.choices(outcomes, k=size), generator=generator, mode=mode, instance=f"i{number}")
    ]


def training_rows():
    """Quality-only training loses grounding, from 0.9 to 0.6, and its last held-out scores failed."""
    draw = random.Random(0)
    rows = [("sft", "sft", step, "loss", 1 + 2 / step**0.5) for step in range(1, 41)]
    for objective, fall in (("set_reward", 0.03), ("quality", 0.3), ("darling", 0.1)):
        for step in range(1, 101):
            rows.append((objective, "grpo", step, "reward", 0.4 - fall + step / 200 + draw.gauss(0, 0.04)))
            rows.append((objective, "grpo", step, "kl", step * fall / 100))
        for step in range(0, 101, 20):
            lost = fall * step / 100
            held_out = None if (objective, step) == ("quality", 100) else 0.3 + step / 1000 - lost / 3
            values = {"grounding": 0.9 - lost, "length": 40 + 50 * lost, "cross_prompt_diversity": 0.7 - lost / 2}
            values |= {"held_out_quality": held_out, "held_out_utility": held_out and held_out / 2}
            rows += [(objective, "grpo", step, *measured) for measured in values.items()]
    return [dict(zip(("objective", "phase", "step", "measure", "value"), row, strict=True)) for row in rows]
