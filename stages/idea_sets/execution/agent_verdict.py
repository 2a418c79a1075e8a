"""Reads the verdict that an agent leaves in its folder. Nothing there is trusted."""

import errno
import json
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .agent_log import Mask

FILE = "verdict.json"
MOST_BYTES = 100_000
VERDICTS = ("supports", "refutes", "inconclusive")
# Not a time-out: the budget is part of the task, and a second run would double it.
FAILURES = ("crashed", "no_verdict", "malformed")


@dataclass(frozen=True)
class AgentVerdict:
    """`cause` says why it is inconclusive, or which of the `FAILURES` left no verdict at all."""

    verdict: str | None = None
    cause: str | None = None
    evidence: str | None = None
    detail: str | None = None


def read_verdict(folder: int, mask: Mask) -> AgentVerdict:
    """`folder` is a descriptor from before the run, so that a link put in the folder's place leads nowhere."""
    try:
        data = _content(folder)
        if (masked := mask.data(data)) != data:
            _replace(folder, masked)
        return _parsed(data, mask)
    except FileNotFoundError:
        return AgentVerdict(cause="no_verdict", detail=f"it wrote no {FILE}")
    except OSError as error:
        fault = "it is a symbolic link" if error.errno == errno.ELOOP else error.strerror
    except RecursionError:
        fault = "it is nested too deeply"
    except UnicodeDecodeError:
        fault = "it is not UTF-8 text"
    except json.JSONDecodeError as error:
        fault = f"not valid JSON: {error}"
    except ValueError as error:
        fault = str(error)
    return AgentVerdict(cause="malformed", detail=f"{FILE}: {fault}")


def _content(folder: int) -> bytes:
    # Without O_NONBLOCK, opening a named pipe would wait for ever.
    descriptor = os.open(FILE, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        found = os.fstat(descriptor)
        if not stat.S_ISREG(found.st_mode):
            raise ValueError("it is not a plain file")
        if found.st_size > MOST_BYTES:
            raise ValueError(f"it is larger than {MOST_BYTES:,} bytes")
        return os.read(descriptor, MOST_BYTES)
    finally:
        os.close(descriptor)


def _replace(folder: int, data: bytes) -> None:
    # A folder that the agent left read-only must not cost its verdict.
    with suppress(OSError):
        os.unlink(FILE, dir_fd=folder)
        with os.fdopen(os.open(FILE, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
            file.write(data)


def _parsed(data: bytes, mask: Mask) -> AgentVerdict:
    names: list[str] = []

    def remember(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        # The outermost object is the last to close.
        names[:] = [name.strip().lower() for name, _ in pairs]
        return dict(pairs)

    content = json.loads(data, object_pairs_hook=remember, strict=False)
    if not isinstance(content, dict) or names.count("verdict") != 1:
        raise ValueError('it must be one object with one "verdict"')
    fields = {name.strip().lower(): value for name, value in content.items()}
    verdict, evidence = str(fields["verdict"]).strip().lower(), fields.get("evidence") or ""
    if verdict not in VERDICTS:
        raise ValueError('its "verdict" must be supports, refutes or inconclusive')
    evidence = mask.text(evidence if isinstance(evidence, str) else json.dumps(evidence, ensure_ascii=False)).strip()
    if verdict == "inconclusive":
        return AgentVerdict(verdict, "undecided", evidence=evidence or None)
    if not evidence:
        raise ValueError(f'it says {verdict} and gives no "evidence"')
    return AgentVerdict(verdict, evidence=evidence)
