"""An agent's output: kept within a size, and without the values of its environment."""

import json
import os
import re
from collections.abc import Mapping
from typing import BinaryIO

# A shorter value, such as the 0 of CUDA_VISIBLE_DEVICES, is no secret, and masking it would garble every number.
SHORTEST_MASKED = 4
HEAD_BYTES = 10_000_000
TAIL_BYTES = 100_000


class Mask:
    """Writes `[$NAME]` for a variable's value, whether plain or escaped as in JSON."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._names = {
            os.fsencode(form): f"[${name}]".encode()
            for name, given in environment.items()
            if len(value := given.strip()) >= SHORTEST_MASKED
            for form in (value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1])
        }
        forms = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, forms))) if forms else None
        self._reach = len(forms[0]) - 1 if forms else 0

    def data(self, data: bytes) -> bytes:
        return self._pattern.sub(lambda found: self._names[found[0]], data) if self._pattern else data

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="replace")).decode(errors="replace")

    def settled(self, stream: bytes) -> tuple[bytes, bytes]:
        """A stream's masked start, and its end, where a value may have begun that is still arriving."""
        cut = max(0, len(stream) - self._reach)
        for found in self._pattern.finditer(stream) if self._pattern else ():
            if found.start() < cut < found.end():
                cut = found.end()
                break
        return self.data(stream[:cut]), stream[cut:]


class AgentLog:
    """The start of the output goes to the file as it comes, and its end at `finish`."""

    def __init__(self, file: BinaryIO, mask: Mask) -> None:
        self._file, self._mask = file, mask
        self._waiting = self._tail = b""
        self._size = 0

    def write(self, chunk: bytes) -> None:
        ready, self._waiting = self._mask.settled(self._waiting + chunk)
        self._keep(ready)

    def finish(self) -> str:
        """Gives the end of the output."""
        self._keep(self._mask.data(self._waiting))
        if (beyond := self._size - HEAD_BYTES) > TAIL_BYTES:
            self._file.write(f"\n[{beyond - TAIL_BYTES:,} bytes left out]\n".encode())
        if beyond > 0:
            self._file.write(self._tail[-beyond:])
        return self._tail.decode(errors="replace")

    def _keep(self, data: bytes) -> None:
        self._file.write(data[: max(0, HEAD_BYTES - self._size)])
        self._file.flush()
        self._size += len(data)
        self._tail = (self._tail + data)[-TAIL_BYTES:]
