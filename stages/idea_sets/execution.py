"""Puts cards to a coding agent, through the ledger."""

import math
import threading
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import polars as pl
from filelock import FileLock

from ...models.asking import PLANNED
from ...models.calls import Calls
from ...models.cards import Card
from ...studies.errors import IdeatraceError
from ...studies.execution import Execution
from ...studies.schema import Study
from ...warehouse.activity import Task
from ...warehouse.ledger import Account, Entry, digest
from ...warehouse.tables.execution import EXECUTIONS
from .agent import Agent, AgentTask, TaskPrompt
from .instance_rows import instances_of

AGENT = "coding agent"
# Not a time-out, which a second run would give twice the budget, nor a verdict that the user dislikes.
RETRIED = ("crashed", "no_verdict", "malformed")
_CARD = ("card_id", "card_set_id", "generator", "mode", "instance_id", "place", "status")


@dataclass(frozen=True)
class AgentPlan:
    """Both are upper bounds: every run may take its whole limit, and every attempt may be needed."""

    runs: int
    hours: float
    obstacle: str | None = None

    @property
    def text(self) -> str:
        runs = f"{self.runs:,} run{'s' * (self.runs != 1)}"
        said = f"Execution: at most {runs} of the coding agent and {self.hours:,.3g} h, at the agent's own cost."
        return f"{said} It cannot start yet: {self.obstacle}" if self.obstacle else said


def execute_cards(
    study: Study, calls: Calls, instances: pl.DataFrame, instance_sources: pl.DataFrame, cards: pl.DataFrame
) -> pl.DataFrame:
    assert study.execution and calls.estimates is None, "a dry run must not start the agent"
    chosen, tasks = _chosen(study, instances, instance_sources, cards)
    results: dict[AgentTask, dict[str, Any]] = {}
    due = list(dict.fromkeys(tasks.values()))
    for attempt in range(1, study.execution.attempts + 1):
        keyed = {_key(study.execution, task, attempt): task for task in due}
        _fill(study.execution, calls, keyed)
        for key, entry in calls.ledger.get(keyed).items():
            results[keyed[key]] = entry.value | {"attempts": attempt, "call_key": key}
        due = [task for task in due if results[task]["cause"] in RETRIED]
    if causes := Counter(results[task]["cause"] for task in due):
        calls.notes.append(
            f"The coding agent failed on {len(due):,} of {len(results):,} distinct cards "
            f"({', '.join(f'{causes[cause]:,} {cause}' for cause in RETRIED if causes[cause])}), which count as "
            f"inconclusive. To run those again, set execution.attempts to {study.execution.attempts + 1}."
        )
    rows = [
        card | (results[tasks[card["card_id"]]] if card["status"] == "ok" else {"attempts": 0})
        for card in chosen.select(_CARD).iter_rows(named=True)
    ]
    return pl.DataFrame([{name: row.get(name) for name in EXECUTIONS.schema} for row in rows], EXECUTIONS.schema)


def plan_execution(
    study: Study, calls: Calls, instances: pl.DataFrame, instance_sources: pl.DataFrame, cards: pl.DataFrame
) -> AgentPlan | None:
    """The runs still to come; None without any. It starts nothing. A card that is not written yet counts as one."""
    if (execution := study.execution) is None:
        return None
    chosen, tasks = _chosen(study, instances, instance_sources, cards)
    unwritten = chosen.filter(status=PLANNED).height
    due, rounds = set(tasks.values()), []
    for attempt in range(1, execution.attempts + 1):
        keyed = {_key(execution, task, attempt): task for task in due}
        kept = calls.ledger.get(keyed)
        rounds.append(unwritten + len(keyed) - len(kept))
        due -= {keyed[key] for key, entry in kept.items() if entry.value["cause"] not in RETRIED}
    if not any(rounds):
        return None
    hours = sum(math.ceil(runs / execution.concurrency) for runs in rounds) * execution.time_limit / 3600
    try:
        Agent(execution, calls.home)
    except IdeatraceError as error:
        return AgentPlan(sum(rounds), hours, str(error))
    return AgentPlan(sum(rounds), hours)


def _chosen(
    study: Study, instances: pl.DataFrame, instance_sources: pl.DataFrame, cards: pl.DataFrame
) -> tuple[pl.DataFrame, dict[str, AgentTask]]:
    """The cards to execute, instance by instance, and the task of each written one.

    All generators get the same instances, and asking for more instances keeps the earlier ones.
    """
    execution = study.execution
    assert execution
    names = sorted(set(cards["instance_id"]), key=lambda name: digest("execution", study.seed, name))
    chosen = cards.filter(
        pl.col("instance_id").is_in(names[: execution.instances]),
        pl.col("mode").is_in(execution.modes),
        pl.col("generator").is_in(execution.generators) if execution.generators else pl.lit(True),
    ).sort("instance_id", "generator", "mode", "place")
    sources = {one.instance_id: one.sources for one in instances_of(instances, instance_sources, "test")}
    prompt = TaskPrompt(study.prompts, execution)
    written = chosen.filter(status="ok").select("card_id", "instance_id", "gap", "claim", "method", "inspiration")
    return chosen, {
        card: prompt.task(Card(gap, claim, method, None if declared is None else tuple(declared)), sources[instance])
        for card, instance, gap, claim, method, declared in written.iter_rows()
    }


def _key(execution: Execution, task: AgentTask, attempt: int) -> str:
    return digest("execution", task.prompt, task.card, execution.command, float(execution.time_limit), attempt)


def _fill(execution: Execution, calls: Calls, tasks: Mapping[str, AgentTask]) -> None:
    def show(doing: str, total: int | None = None) -> None:
        if calls.activity:
            calls.activity.begin(Task(table=calls.table, doing=doing, total=total))

    if not calls.ledger.missing(tasks):
        return
    agent = Agent(execution, calls.home)
    stop, failed = threading.Event(), threading.Event()

    def run(key: str) -> None:
        if stop.is_set() or failed.is_set():
            return
        try:
            if (result := agent.run(tasks[key], key[:12], stop)) is not None:
                calls.ledger.put(Account(calls.study, calls.table, AGENT), [Entry(key, result)])
                calls.advance(1)
        except Exception:
            # The runs under way are paid for, so they may end; no other begins.
            failed.set()
            raise

    show(f"waiting for any other run of this {AGENT}")
    with FileLock(calls.home.lock(f"agent-{digest(execution.command)[:16]}")):
        absent = calls.ledger.missing(tasks)
        show(AGENT, len(absent))
        with ThreadPoolExecutor(execution.concurrency, "agent") as pool:
            try:
                runs = [pool.submit(run, key) for key in absent]
                # In short waits, since a signal that another thread receives does not wake this one.
                while wait(runs, timeout=0.5).not_done:
                    pass
            finally:
                stop.set()
    for one in runs:
        one.result()
