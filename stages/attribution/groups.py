"""The groups chosen for attribution, each with its papers, its prompt, its scorer and any controls."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import polars as pl

from ...models.asking import stored_reply
from ...models.calls import Calls
from ...models.interface import ChatVariables, Reply, Response, ScoredPrompt
from ...models.prompts import JSON_WRITER
from ...models.replies.idea_form import answer_start
from ...models.scoring import Group
from ...models.tokens import unwritten
from ...studies.model_spec import ModelSpec
from ...studies.reasoning import template_variables
from ...studies.schema import Study
from ..ideas import IdeaPrompt, LastCall, attributed_topics, scorer_of, with_sources
from ..literature import ShownPaper, shown_papers
from .control_ideas import choose_controls


@dataclass(frozen=True)
class Member:
    """A row of `ideas`, and the reply behind it if the ledger has one."""

    idea: Mapping[str, Any]
    reply: Reply | None

    def response(self, with_reasoning: bool) -> Response:
        if self.reply is None:
            return Response(self.idea["reply"])
        thought = (self.reply.reasoning, self.reply.reasoning_ids) if with_reasoning else (None, None)
        return Response(self.idea["reply"], self.reply.token_ids, *thought)


def without_reasoning(response: Response) -> Response:
    """A text that holds nothing else is kept whole, since no token of it counts."""
    answer = response.text[answer_start(response.text) :] or response.text
    return Response(answer, response.token_ids if answer == response.text else None)


def each_alone(papers: Sequence[ShownPaper]) -> list[list[ShownPaper]]:
    """No paper, and then each by itself. All have the first place, so that position cannot count."""
    return [[], *([replace(paper, position=1)] for paper in papers)]


@dataclass(frozen=True)
class IdeaGroup:
    """`generator` is None for imported ideas. `show` renders the prompt around any papers.

    `controls` are ideas that were written without these papers. Their rows have this set's id, and a `kind`.
    """

    generator: ModelSpec | None
    scorer: ModelSpec | None
    proxy: bool
    papers: Sequence[ShownPaper]
    show: Callable[[Sequence[ShownPaper]], ScoredPrompt]
    members: Sequence[Member]
    controls: Sequence[Member] = ()
    # A function wrote them from papers that are not this set's, so they have no scorer.
    has_other_papers: bool = False

    def __getitem__(self, column: str) -> Any:
        """What the group's ideas have in common."""
        return self.members[0].idea[column]

    @property
    def served(self) -> ChatVariables:
        generator = self.generator
        if generator is None or not (generator.weights if generator.is_served else generator.thinks):
            return None
        body: dict[str, Any] = generator.extra_body or {}
        return (
            (template_variables(generator.reasoning) if generator.reasoning else {})
            | {name: body[name] for name in ("reasoning_effort",) if body.get(name)}
            | (body.get("chat_template_kwargs") or {})
        )

    def only(self, members: Iterable[Member]) -> Self:
        return replace(self, members=list(members))

    def alone(self) -> Group:
        """For tracing. Reasoning is left out: it may restate a paper, and would then stand in for it."""
        assert self.scorer
        responses = [without_reasoning(member.response(with_reasoning=False)) for member in self.members]
        lists = each_alone(self.papers)
        return Group(self.scorer, lambda: [self.show(papers) for papers in lists], responses, measure="likelihood")

    def leaving_one_out(self) -> Group:
        return self.against([paper for paper in self.papers if paper is not gone] for gone in self.papers)

    def against(self, others: Iterable[Sequence[ShownPaper]]) -> Group:
        """Compares the predictions under the group's papers with those under each other list of papers."""
        assert self.scorer
        lists, served = [self.papers, *others], self.served
        responses = [member.response(with_reasoning=served is not None) for member in self.members]
        if served is not None and self.generator and self.generator.thinks:
            # In a plan, an idea still to come is taken to think up to its cap.
            longest = unwritten(self.generator.reasoning_tokens)
            responses = [
                response if member.idea["call_key"] else replace(response, reasoning=longest)
                for member, response in zip(self.members, responses, strict=True)
            ]
        return Group(self.scorer, lambda: [self.show(papers) for papers in lists], responses, served)


def members_of(calls: Calls, ideas: pl.DataFrame) -> list[Member]:
    entries = calls.ledger.get(ideas["call_key"].drop_nulls())
    replies = {key: stored_reply(entry) for key, entry in entries.items()}
    return [Member(idea, replies.get(idea["call_key"])) for idea in ideas.iter_rows(named=True)]


def chosen_groups(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    imported_ideas: pl.DataFrame,
    deferred_ideas: pl.DataFrame | None = None,
) -> list[IdeaGroup]:
    shown = shown_papers(papers, literature_sets)
    usable = ideas.filter(pl.col("strategy") != "none", status="ok").sort("generator", "set_id", "sample")
    per_set = (study.attribution and study.attribution.per_set) or study.ideas.per_set
    written = usable.join(imported_ideas, on="idea_id", how="anti", maintain_order="left").filter(
        pl.col("topic").is_in(attributed_topics(study)), pl.col("sample") <= per_set
    )
    groups = []
    for generator in study.generators:
        prompt = IdeaPrompt(study, generator)
        for (name,), own in written.filter(generator=generator.title).group_by("set_id", maintain_order=True):
            groups += written_groups(study, calls, generator, prompt, shown[name], own)
    if study.attribution:
        groups += _imported_groups(study, shown, usable.join(imported_ideas, on="idea_id", maintain_order="left"))
    if deferred_ideas is not None and len(deferred_ideas):
        # Controls are drawn from all of the ideas, so those of a pilot would not be the full run's.
        return groups
    scorable = [at for at, group in enumerate(groups) if group.scorer]
    hosts = [(groups[at]["generator"], groups[at]["set_id"], len(groups[at].members)) for at in scorable]
    for at, controls in choose_controls(study.seed, hosts, ideas, shown).items():
        groups[scorable[at]] = replace(groups[scorable[at]], controls=members_of(calls, controls))
    return groups


def written_groups(
    study: Study,
    calls: Calls,
    generator: ModelSpec,
    prompt: IdeaPrompt,
    papers: Sequence[ShownPaper],
    ideas: pl.DataFrame,
) -> Iterator[IdeaGroup]:
    """A generator's usable ideas from one set, by the prompt that they answered. A function's have one each."""
    for (topic, last_call), own in ideas.group_by("topic", "last_call", maintain_order=True):
        prompt = prompt.for_set(own["set_id"][0])
        show, members = partial(prompt.showing, topic), members_of(calls, own)
        if call := last_call and LastCall.model_validate_json(last_call):
            if not call.papers:
                yield IdeaGroup(generator, None, False, papers, show, members, has_other_papers=True)
                continue
            show = partial(_as_called, prompt, call, {paper.paper_id for paper in papers} - set(call.papers))
        yield IdeaGroup(generator, *scorer_of(study, generator), papers, show, members)


def _as_called(prompt: IdeaPrompt, call: LastCall, left_out: set[str], papers: Sequence[ShownPaper]) -> str:
    shown = [paper for paper in papers if paper.paper_id not in left_out]
    return prompt.showing(call.topic, shown, instructions=call.instructions)


def _imported_groups(
    study: Study, shown: Mapping[str, Sequence[ShownPaper]], ideas: pl.DataFrame
) -> Iterator[IdeaGroup]:
    # Imported ideas are held as JSON, so their prompt is the one that asks for it.
    usual, proxy = IdeaPrompt(study, JSON_WRITER), study.attribution.proxy if study.attribution else None
    for (entry, _, topic, name, text, messages), own in ideas.group_by(
        "entry", "generator", "topic", "set_id", "prompt", "messages", maintain_order=True
    ):
        prompt = json.loads(messages) if messages else text
        weights = study.imports[entry - 1].weights
        show = partial(with_sources, prompt) if prompt else partial(usual.showing, topic)
        members = [Member(idea, None) for idea in own.iter_rows(named=True)]
        yield IdeaGroup(None, weights or proxy, bool(proxy and not weights), shown[name], show, members)


def listed_groups(groups: Iterable[IdeaGroup], shortlist: pl.DataFrame) -> list[IdeaGroup]:
    listed = set(shortlist.drop_nulls("number")["idea_id"])
    narrowed = (group.only(m for m in group.members if m.idea["idea_id"] in listed) for group in groups)
    return [group for group in narrowed if group.members]


def scored_groups(groups: Iterable[IdeaGroup], attributed_ideas: pl.DataFrame) -> list[IdeaGroup]:
    """The ideas that were attributed, labelled as they were then."""
    proxies = dict(attributed_ideas.filter(status="ok").select("idea_id", "proxy").iter_rows())
    narrowed = (group.only(m for m in group.members if m.idea["idea_id"] in proxies) for group in groups)
    return [replace(group, proxy=proxies[group["idea_id"]]) for group in narrowed if group.members]


def control_groups(groups: Iterable[IdeaGroup], attributed_ideas: pl.DataFrame) -> list[IdeaGroup]:
    """Each scored group that has controls, with those in the place of its own ideas."""
    return [group.only(group.controls) for group in scored_groups(groups, attributed_ideas) if group.controls]
