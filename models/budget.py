"""A limit on what a study pays to servers. A call holds the most that it can cost until its real cost is known."""

import threading
from collections.abc import Callable


class Budget:
    """`committed` gives all that the study has spent, and the most that its unanswered calls and batches can cost.

    `answered` has the models that have replied in this run.
    """

    def __init__(self, limit: float, committed: Callable[[], float]) -> None:
        self._limit, self._committed = limit, committed
        self._changed = threading.Condition()
        self._spent, self._held, self._holders = 0.0, 0.0, 0
        self.answered: set[object] = set()
        self.refusal: str | None = None

    def recount(self) -> None:
        """Between calls, on the thread that reads the ledger."""
        self._spent = self._committed()

    @property
    def room(self) -> float:
        return 0.0 if self.refusal else self._limit - self._spent - self._held

    def hold(self, most: Callable[[bool], float]) -> float | None:
        """What is now held for a call; None if it does not fit, and then no later one does.

        `most` is told whether the call would be the only one in flight. It waits while only others are in the way.
        """
        with self._changed:
            self._changed.wait_for(lambda: not self._holders or self.refusal or most(False) <= self.room)
            held = most(not self._holders)
            if held > self.room:
                self.refuse(held)
                return None
            self._held, self._holders = self._held + held, self._holders + 1
            return held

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
