"""Books what a served model's replies cost, keeps its calls within the budget, and sees that it stays one model."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec, Usage
from ...studies.servers import is_hosted
from ...warehouse.ledger import Account, Charge, Ledger
from ..budget import Budget
from ..interface import Failure
from .faults import CallError

# What a reply may come to at a server that ignores its limit, where the model's context is not known.
_LONGEST_REPLY_TOKENS = 131_072
EMBEDDING_SIZE = "embedding size"


@dataclass(frozen=True)
class Limit:
    """What a request allows, in tokens. `output_tokens` is None where it sets no cap."""

    input_tokens: int
    output_tokens: int | None


@dataclass
class Bill:
    """One request's. Until it is `known`, the server may have done the work and charged for it."""

    charge: Charge | None = None
    known: bool = False


class Meter:
    """Made on the thread that reads the ledger, and then used by any. `identity` hashes the model as keys hold it."""

    def __init__(self, ledger: Ledger, account: Account, spec: ModelSpec, identity: str, budget: Budget | None) -> None:
        self.account, self._ledger, self._spec, self._identity = account, ledger, spec, identity
        self.budget = budget if spec.price and spec.price.of(Usage(1, 1)) else None
        self._overrun = ledger.overrun(account) if self.budget else None

    def most(self, limit: Limit, alone: bool, batched: bool = False) -> float:
        """The cost to hold for a call.

        After a reply has passed its limit, a call alone holds what was seen, and one beside others all that the
        model could write. So only one call can cost more than it holds.
        """
        price, context = self._spec.price, self._spec.context_length
        if not (self.budget and price):
            return 0
        read, written = limit.input_tokens, context if limit.output_tokens is None else limit.output_tokens
        if written is None:
            raise IdeatraceError("a budget needs a cap on each reply: keep `max_tokens`, or set `context_length`")
        if seen := self._overrun:
            utmost = 0 if alone else context or _LONGEST_REPLY_TOKENS
            read = max(read, seen.input_tokens, utmost if seen.input_tokens > read else 0)
            written = max(written, seen.output_tokens, utmost if written else 0)
        return price.of(Usage(read, written, read), batched)

    @contextmanager
    def billing(self, limit: Limit) -> Iterator[Bill]:
        """Around one request. Under a budget a model's first call goes alone: it may show that limits are ignored."""
        bill, budget, price = Bill(), self.budget, self._spec.price
        if not (budget and price):
            try:
                yield bill
            finally:
                self.book(bill.charge, limit)
            return
        held = budget.hold(lambda alone: self.most(limit, alone) if alone else self._beside_others(limit))
        if held is None:
            raise CallError(Failure("over_budget", str(budget.refusal)))
        if_lost = min(held, self.most(limit, alone=False))
        try:
            reservation = self._ledger.reserve(self.account, if_lost)
            try:
                yield bill
            finally:
                if bill.known:
                    self.book(bill.charge, limit, reservation)
        finally:
            budget.settle(held, price.of(bill.charge.usage) if bill.charge else 0 if bill.known else if_lost)

    def _beside_others(self, limit: Limit) -> float:
        """Short replies do not show that a server keeps to the cap, and its first long ones may all come at once."""
        if not self.has_answered:
            return math.inf
        if limit.output_tokens and not is_hosted(self._spec.url):
            utmost = self._spec.context_length or _LONGEST_REPLY_TOKENS
            limit = replace(limit, output_tokens=max(limit.output_tokens, utmost))
        return self.most(limit, alone=False)

    @property
    def has_answered(self) -> bool:
        return bool(self.budget and self._identity in self.budget.answered)

    def book(
        self, charge: Charge | None, limit: Limit, reservation: str | None = None, account: Account | None = None
    ) -> None:
        if charge:
            usage, cap = charge.usage, limit.output_tokens
            if usage.input_tokens > limit.input_tokens or (cap is not None and usage.output_tokens > cap):
                seen, charge = self._overrun or Usage(), replace(charge, overran=True)
                self._overrun = Usage(
                    max(seen.input_tokens, usage.input_tokens), max(seen.output_tokens, usage.output_tokens)
                )
            if self.budget:
                self.budget.answered.add(self._identity)
        if charge or reservation:
            self._ledger.charge(account or self.account, charge, reservation)

    def count_failure(self, cause: str) -> None:
        self._ledger.count_failed_attempt(self.account, cause)

    def flush(self) -> None:
        self._ledger.flush()

    def remember(self, trait: str, value: object) -> str:
        """Gives the first value that the model showed."""
        return self._ledger.first_seen(self._identity, trait, str(value))

    def require_same(self, trait: str, value: object) -> None:
        """Results under one key must come from one model. `trait` is its `name` or its `embedding size`."""
        if value and (first := self.remember(trait, value)) != str(value):
            detail = (
                f'the model behind {self._spec.model} changed: its {trait} was "{first}" and is now "{value}". '
                "Serve the first again, or give the model a new `revision` to make all its calls anew"
            )
            raise CallError(Failure("rejected", detail), hopeless=True)
