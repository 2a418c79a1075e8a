"""One run of the coding agent: its folder, its task, and what became of it."""

import json
import os
import shutil
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ....models.idea_sets.cards import CARD_FIELDS, Card, SourcePaper
from ....models.prompts import JSON_WRITER, Prompt
from ....studies.errors import IdeatraceError
from ....studies.schema import Prompts
from ....studies.sections.idea_sets import PLACEHOLDER, Execution
from ....warehouse.home import Home
from . import agent_verdict
from .agent_log import AgentLog, Mask
from .agent_process import run_process
from .agent_verdict import AgentVerdict, read_verdict

_LAST_WORDS = 400


@dataclass(frozen=True)
class AgentTask:
    """The texts of task.md and card.json. Neither tells who wrote the card, or what the gold card says."""

    prompt: str
    card: str


class TaskPrompt:
    def __init__(self, prompts: Prompts, execution: Execution) -> None:
        self._prompt = Prompt("execution", prompts, JSON_WRITER, ())
        self._seconds = execution.time_limit
        sources = [SourcePaper(1, "Title", "Abstract.")]
        one, other = (self.task(Card("Gap", claim, "Method", (1,)), sources).prompt for claim in ("One", "Other"))
        if one == other and "card.json" not in one:
            raise IdeatraceError(f"{prompts.execution}: it neither shows `card.claim` nor names card.json")
        if agent_verdict.FILE not in one:
            raise IdeatraceError(f"{prompts.execution}: it does not ask for {agent_verdict.FILE}")

    def task(self, card: Card, sources: Sequence[SourcePaper]) -> AgentTask:
        content = dict(zip(CARD_FIELDS, card.parts, strict=True)) | {
            "inspiration": card.inspiration,
            "sources": [{"position": p.position, "title": p.title, "abstract": p.abstract} for p in sources],
        }
        prompt = self._prompt.render(card=card, papers=sources, seconds=self._seconds)
        return AgentTask(prompt + "\n", json.dumps(content, ensure_ascii=False, indent=1) + "\n")


class Agent:
    """Making one fails where its program or one of its variables is missing."""

    def __init__(self, execution: Execution, home: Home) -> None:
        self._execution, self._home = execution, home
        if unset := [name for name in execution.environment if name not in os.environ]:
            raise IdeatraceError(f"execution.environment: not set: {', '.join(unset)}; export it, or take it out")
        if (program := shutil.which(execution.program)) is None:
            where = "no executable file" if "/" in execution.program else "not a program on PATH"
            raise IdeatraceError(
                f'execution.command: "{execution.program}" is {where}; list the program, then each argument by itself'
            )
        self._program = str(Path(program).absolute())
        self._environment = {name: os.environ[name] for name in execution.environment}
        self._mask = Mask(self._environment)

    def run(self, task: AgentTask, name: str, stop: threading.Event) -> dict[str, Any] | None:
        """What became of it; None if `stop` cut it short. The folder's name begins with `name`."""
        runs = self._home.root / "executions"
        runs.mkdir(parents=True, exist_ok=True)
        # Always a new folder, or the verdict of an interrupted run could pass for this one's.
        run = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=runs)).absolute()
        folder = run / "work"
        folder.mkdir()
        (folder / "task.md").write_text(task.prompt, encoding="utf-8")
        (folder / "card.json").write_text(task.card, encoding="utf-8")
        paths = {"folder": str(folder), "task": str(folder / "task.md")}
        arguments = [PLACEHOLDER.sub(lambda found: paths[found[1]], one) for one in self._execution.command[1:]]
        limit, opened = self._execution.time_limit, os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            with (run / "agent.log").open("xb") as file:
                log = AgentLog(file, self._mask)
                ending = run_process([self._program, *arguments], folder, self._environment, limit, log.write, stop)
                last_words = log.finish().strip()[-_LAST_WORDS:]
            verdict = read_verdict(opened, self._mask)
        finally:
            os.close(opened)
        if ending.how == "stopped":
            return None
        if ending.how == "timed_out":
            verdict = AgentVerdict("inconclusive", "timed_out", detail=f"it was stopped after {limit:g} seconds")
        elif ending.code:
            how = f"was ended by signal {-ending.code}" if ending.code < 0 else f"exited with status {ending.code}"
            verdict = AgentVerdict(cause="crashed", detail=f"it {how}")
        if verdict.detail and last_words:
            verdict = replace(verdict, detail=f"{verdict.detail}; its output ends: {last_words}")
        return asdict(verdict) | {"seconds": round(ending.seconds, 3), "folder": f"{runs.name}/{run.name}"}
