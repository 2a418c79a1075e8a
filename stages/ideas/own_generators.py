"""A generator's own function, run for all of its ideas at once.

Each idea has a greenlet, which pauses at every call of `model`. The paused calls go out together, and the answers
resume them. So a function is plain code, and its calls are still concurrent, batched and within the budget.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from greenlet import getcurrent, greenlet
from pydantic import BaseModel

from ...models.asking import PLANNED, Outcome, ask
from ...models.calls import Calls
from ...models.interface import Request, Sampling
from ...models.replies.idea_form import IDEA_FORM
from ...models.tokens import unwritten
from ...sources.user_code import blaming, load, mistake, seeded
from ...studies.errors import IdeatraceError
from ...studies.functions import Function
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study, required
from ...studies.sections.ideas import IDEA_FIELDS
from ...warehouse.ledger import digest
from ..literature import ShownPaper
from .idea_prompt import IdeaPrompt, idea_kind

ARGUMENTS = ("topic", "papers", "model")
# For one idea. A loop that never ends would otherwise spend all that there is.
MOST_CALLS = 100
DrawName = tuple[str | int, ...]


class LastCall(BaseModel, frozen=True):
    """The call that wrote an idea. `papers` are the ids of those that it showed, unless it changed or reordered any."""

    topic: str
    instructions: str | None
    papers: tuple[str, ...] | None


@dataclass(frozen=True)
class Idea:
    """What `model.idea` returns. As text, it is its five labelled fields."""

    title: str
    motivation: str
    core_idea: str
    approach: str
    validation: str

    def __str__(self) -> str:
        return "\n".join(f"{one.label}: {getattr(self, one.name)}" for one in IDEA_FORM)


@dataclass
class Ending:
    """How one idea's function ended. `keys` are those of all its replies, in order."""

    outcome: Outcome = field(default_factory=lambda: Outcome(PLANNED))
    last_call: LastCall | None = None
    keys: list[str] = field(default_factory=list)


class Model:
    """What a function gets as `model`. It serves one idea."""

    def __init__(self, prompt: IdeaPrompt, sampling: Sampling, draw: DrawName, papers: Sequence[ShownPaper]) -> None:
        self._prompt, self._sampling, self._draw, self._papers = prompt, sampling, draw, papers
        self._asked: Counter[str] = Counter()
        self._ideas: list[tuple[Idea, Outcome, LastCall]] = []
        self._own: greenlet | None = None
        self._last_asked = ""

    def ask(self, prompt: str) -> str:
        """The model's reply to any text."""
        if not (isinstance(prompt, str) and prompt.strip()):
            raise IdeatraceError(f"model.ask takes text, and was given {_kind(prompt)}")
        sampling = self._sampling
        # A local model may write as much as it may for an idea.
        caps = filter(None, (sampling.max_tokens, len(IDEA_FIELDS) * (sampling.field_tokens or 0)))
        sampling = replace(sampling, max_tokens=min(caps, default=None), sentences=None, field_tokens=None)
        outcome = self._call(Request(prompt, (), sampling))
        return outcome.answer.values["text"] if outcome.answer else self._stand_in(sampling.max_tokens or 0)

    def idea(self, topic: str, papers: Iterable[ShownPaper], instructions: str | None = None) -> Idea:
        """An idea by the study's own prompt, which the `instructions` follow."""
        papers = list(papers) if isinstance(papers, Iterable) else [papers]
        if not all(isinstance(paper, ShownPaper) for paper in papers):
            raise IdeatraceError("model.idea takes `papers` as the function was given them, or some of those")
        if not (isinstance(topic, str) and isinstance(instructions, str | None)):
            wrong = instructions if isinstance(topic, str) else topic
            raise IdeatraceError(f"model.idea takes its topic and instructions as text, and was given {_kind(wrong)}")
        text = self._prompt.showing(topic, papers, bool(papers), instructions)
        outcome = self._call(Request(text, self._prompt.form(papers), self._sampling))
        share = self._sampling.field_tokens or (self._sampling.max_tokens or 0) // len(IDEA_FIELDS)
        values = outcome.answer.values if outcome.answer else dict.fromkeys(IDEA_FIELDS, self._stand_in(share))
        idea = Idea(*(values[name] for name in IDEA_FIELDS))
        as_given = papers == [paper for paper in self._papers if paper in papers]
        shown = tuple(paper.paper_id for paper in papers) if as_given else None
        self._ideas.append((idea, outcome, LastCall(topic=topic, instructions=instructions or None, papers=shown)))
        return idea

    def _call(self, request: Request) -> Outcome:
        """A call is known by its text and not by its place, so an edit elsewhere in the function keeps its reply."""
        if (current := getcurrent()) is not self._own or current.parent is None:
            raise IdeatraceError("`model` cannot be kept for later, or used from a thread; ideas already run together")
        if self._asked.total() >= MOST_CALLS:
            raise IdeatraceError(f"more than {MOST_CALLS} calls for one idea, which is the limit")
        repeats = self._asked[request.prompt]
        self._asked[request.prompt] += 1
        draw = (*self._draw, *(("again", repeats) if repeats else ()))
        kind = f"{idea_kind(self._papers)}, call {self._asked.total()} of the function"
        self._last_asked = digest(request.prompt, repr(request.sampling), draw)
        return current.parent.switch(replace(request, draw=draw, kind=kind))

    def _stand_in(self, tokens: int) -> str:
        """In a plan, for the last call's reply. Were two alike, the calls that quote them would count as one."""
        return self._last_asked[:12] + unwritten(tokens)


class _Writing:
    """One idea under way. `request` is the call that it waits for."""

    def __init__(self, code: Function, seed: int, function: Callable[[], Any], model: Model) -> None:
        self._code, self._seed, self._model, self.ending = code, seed, model, Ending()
        self._has_stand_in = False
        self.outcomes: list[Outcome] = []
        self.request: Request | None = None

        def run() -> Any:
            with blaming(code):
                return function()

        model._own = self._greenlet = greenlet(run)
        self._go_on()

    def resume(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        self.ending.keys += outcome.keys
        self._has_stand_in |= outcome.status == PLANNED
        if outcome.status in ("ok", PLANNED):
            self._go_on(outcome)
        else:
            step = f"call {self._model._asked.total()} of {self._code.name}: {outcome.detail}"
            self.ending.outcome, self.request = replace(outcome, detail=step), None
            self.stop()

    def stop(self) -> None:
        self._model._own = None
        # Whatever the function makes of being stopped is of no account.
        with suppress(IdeatraceError):
            self._greenlet.throw()

    def _go_on(self, *answer: Outcome) -> None:
        model, self.request = self._model, None
        try:
            with seeded(int(digest(self._seed, model._draw, model._asked.total()), 16)):
                result = self._greenlet.switch(*answer)
            if self._greenlet.dead:
                self._end(result)
            else:
                self.request = result
        except IdeatraceError as error:
            # A plan's stand-in need not be what the function expects of a reply.
            if not self._has_stand_in:
                raise IdeatraceError(f"{error} (in idea {model._draw[1]} of the set {model._draw[0]})") from error

    def _end(self, returned: object) -> None:
        written = next((one for one in self._model._ideas if one[0] is returned), None)
        if written is None:
            what = (
                "an idea that it changed, or one from another call of it"
                if isinstance(returned, Idea)
                else _kind(returned)
            )
            raise mistake(self._code, f"returned {what}; it must return what a call of model.idea gave it")
        _, outcome, self.ending.last_call = written
        self.ending.outcome = Outcome(PLANNED) if self._has_stand_in else outcome


def check_own_generators(study: Study) -> None:
    """It runs the user's files."""
    for generator in study.generators:
        if generator.code:
            load(generator.code, ARGUMENTS)


def write_by_function(
    study: Study,
    calls: Calls,
    generator: ModelSpec,
    sampling: Sampling,
    wanted: Sequence[tuple[str, DrawName, Sequence[ShownPaper]]],
) -> list[Ending]:
    """For each topic, draw and set of papers."""
    code, prompt = required(generator.code), IdeaPrompt(study, generator)
    function = load(code, ARGUMENTS)

    def begin(topic: str, draw: DrawName, papers: Sequence[ShownPaper]) -> _Writing:
        model = Model(prompt.for_set(str(draw[0])), sampling, draw, papers)
        return _Writing(code, calls.seed, lambda: function(topic, list(papers), model), model)

    def require_same_alone(at: int) -> None:
        """Before each step is paid for. Ideas take turns, so what one keeps outside the function reaches the next."""
        twin = begin(*wanted[at])
        for outcome in writings[at].outcomes:
            if twin.request:
                twin.resume(outcome)
        asked = twin.request
        twin.stop()
        if asked != writings[at].request:
            advice = (
                "do not use the time, a counter or an unseeded generator, and as ideas run together, "
                "keep what belongs to one in local variables"
            )
            raise mistake(code, f"asked something else when it was given the same arguments; {advice}", False)

    writings: list[_Writing] = []
    try:
        writings.extend(begin(*one) for one in wanted)
        while waiting := {at: writing.request for at, writing in enumerate(writings) if writing.request}:
            # Two, since the one that was last taken through its steps finds its own values again.
            for at in sorted({min(waiting), max(waiting)}):
                require_same_alone(at)
            outcomes = ask(calls, generator, list(waiting.values()), study.ideas.attempts)
            for at, outcome in zip(waiting, outcomes, strict=True):
                writings[at].resume(outcome)
    finally:
        for writing in writings:
            writing.stop()
    return [writing.ending for writing in writings]


def _kind(value: object) -> str:
    return "nothing" if value is None or value == "" else f"a value of type {type(value).__name__}"
