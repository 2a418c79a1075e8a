"""A limit on what a study pays to servers. A call holds the most that it can cost until its real cost is known."""

import threading
from collections.abc import Callable


class Budget:
    """`committed` gives all that the study has spent, and the most that its uncollected batches can cost."""

    def __init__(self, limit: float, committed: Callable[[], float]) -> None:
        self._limit, self._committed = limit, committed
        self._changed = threading.Condition()
        self._spent, self._held, self._holders = 0.0, 0.0, 0
        self.refusal: str | None = None

    def recount(self) -> None:
        """Between calls, on the thread that reads the ledger."""
        self._spent = self._committed()

    @property
    def room(self) -> float:
        return 0.0 if self.refusal else self._limit - self._spent - self._held

    def hold(self, most: float) -> bool:
        """Waits while only the calls in flight are in the way. Once a call does not fit, no later one does."""
        with self._changed:
            self._changed.wait_for(lambda: most <= self.room or not self._holders or self.refusal)
            if most > self.room:
                self.refuse(most)
                return False
            self._held, self._holders = self._held + most, self._holders + 1
            return True

    def settle(self, held: float, cost: float) -> None:
        with self._changed:
            self._holders -= 1
            self._held, self._spent = self._held - held if self._holders else 0.0, self._spent + cost
            self._changed.notify_all()

    def refuse(self, most: float) -> str:
        with self._changed:
            self.refusal = self.refusal or (
                f"not sent: {self._spent:,.6g} of the budget of {self._limit:,.6g} is spent, and the next call may "
                f"cost {most:,.3g}; raise `budget`"
            )
            self._changed.notify_all()
            return self.refusal
