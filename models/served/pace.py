"""How many requests are in flight: half as many after a rate limit, and one more after each round of replies."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Pace:
    def __init__(self, most: int) -> None:
        self.most, self.limit, self.replies = most, float(most), 0
        self._changed = threading.Condition()
        self._in_flight = self._cuts = 0

    @contextmanager
    def turn(self) -> Iterator[int]:
        """Gives the number of cuts so far, for `limited`."""
        with self._changed:
            self._changed.wait_for(lambda: self._in_flight < int(self.limit))
            self._in_flight += 1
            cuts = self._cuts
        try:
            yield cuts
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify(int(self.limit) - self._in_flight)

    def answered(self) -> None:
        with self._changed:
            self.limit, self.replies = min(self.most, self.limit + 1 / self.limit), self.replies + 1

    def limited(self, cuts_when_sent: int) -> None:
        """Requests that went out together are refused together, which counts once."""
        with self._changed:
            if cuts_when_sent == self._cuts:
                self.limit, self._cuts = max(1.0, self.limit / 2), self._cuts + 1
