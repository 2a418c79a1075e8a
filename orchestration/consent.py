"""Asks before a run pays for calls that only an upgrade of ideatrace has brought."""

import sys
from pathlib import Path
from typing import Literal

from ..stages.running.upgrades import AddedCalls
from ..studies.errors import IdeatraceError, counted
from .terminal import agrees, tell

Consent = Literal["given", "ask", "none"]


def require_consent(name: str, path: Path, added: AddedCalls, consent: Consent) -> None:
    """Only a person at a terminal is asked."""
    if not (added.costs or added.unknown or added.agent_runs):
        return
    notice = f"ideatrace has changed since {name} last ran, and {_explained(added)}"
    if consent == "given":
        tell(notice)
        return
    if consent == "ask" and sys.stdin.isatty():
        tell(notice)
        if agrees("Go on?"):
            return
        notice = f"{name} was not run."
    raise IdeatraceError(
        f"{notice}\nNothing was paid for, and the published results stay as they are. "
        f"To agree: ideatrace run {path} --yes"
    )


def _explained(added: AddedCalls) -> str:
    if added.unknown:
        return f"it cannot tell whether that adds paid calls: {added.unknown}"
    lines = ["its results now need calls that it has not made before. CHANGELOG.md says what was corrected."]
    for one in added.costs:
        cost = "which has no `price`" if one.cost is None else f"for about {one.cost:,.4f}"
        lines.append(f"  {one.table}: {counted(one.calls, 'call')} to {one.model}, {cost}")
    if added.agent_runs:
        lines.append(f"  executions: {counted(added.agent_runs, 'failed run')} of the coding agent, at its own cost")
    if added.edited:
        lines.append("If you have edited the study file since, the calls for that are among them.")
    return "\n".join(lines)
