"""Calls, tokens and money, by table and model."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..models.calls import Estimate
from ..studies.model_spec import ModelSpec, Usage


@dataclass(frozen=True)
class Outlay:
    """`cost` is None for a served model without a price."""

    table: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None


def cost_of(spec: ModelSpec, input_tokens: int, output_tokens: int) -> float | None:
    if spec.price:
        return spec.price.of(Usage(input_tokens, output_tokens), spec.batch)
    return None if spec.is_served else 0.0


def add_up(estimates: Iterable[Estimate]) -> list[Outlay]:
    grouped: dict[tuple[str, str], list[Estimate]] = {}
    for estimate in estimates:
        grouped.setdefault((estimate.table, estimate.spec.title), []).append(estimate)
    outlays = []
    for (table, model), members in grouped.items():
        tokens = sum(one.input_tokens for one in members), sum(one.output_tokens for one in members)
        outlays.append(Outlay(table, model, len(members), *tokens, cost_of(members[0].spec, *tokens)))
    return outlays


def room_for_batches(estimates: Iterable[Estimate]) -> float:
    """What a budget must have beyond the cost, for the dearest round of batches to be submitted at once."""
    surplus: dict[tuple[str, str], float] = {}
    for one in estimates:
        if one.held_tokens and (price := one.spec.price):
            more = price.of(Usage(one.held_tokens - one.input_tokens, 0, one.held_tokens), batched=True)
            surplus[one.table, one.spec.title] = surplus.get((one.table, one.spec.title), 0) + more
    return max(surplus.values(), default=0)
