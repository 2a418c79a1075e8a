"""Which papers a round's ideas drew on: the feedback that steers a generator's next literature set."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from ...methods.literature.strategies import needing
from ...models.asking import FINAL_FAILURES
from ...models.calls import Calls
from ...models.scoring import score
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study, required
from ...studies.sections.ideas import COMPONENTS
from ...warehouse.tables.attribution import TRACED_IDEAS
from ...warehouse.tables.ideas import IDEA_EMBEDDINGS, IDEAS
from ..ideas import Draw, IdeaPrompt, idea_vectors, scorer_of, write_ideas
from ..literature import Feedback, ShownPaper, SteeredSet, shown_papers
from .groups import IdeaGroup, members_of
from .tracing import Trace, trace_of


def feedback_on(
    study: Study, calls: Calls, generator: ModelSpec, sets: dict[str, SteeredSet], unfinished: Container[str] = ()
) -> dict[str, Feedback]:
    """For each set whose calls have all ended for good. Each call is booked to the table that will hold it."""
    wanted = [
        (Draw(one.topic, one.strategy, name, sample), one.papers)
        for name, one in sets.items()
        if name not in unfinished
        for sample in range(1, study.ideas.per_set + 1)
    ]
    ideas = pl.DataFrame(write_ideas(study, replace(calls, table=IDEAS.name), generator, wanted), IDEAS.schema)
    ideas = ideas.filter(pl.col("status").is_in(("ok", *FINAL_FAILURES)).all().over("set_id"))
    usable = {name: own.filter(status="ok") for (name,), own in ideas.group_by("set_id", maintain_order=True)}
    attributed = {name: own for name, own in usable.items() if sets[name].strategy in needing("attribution")}
    traces = _traces(study, replace(calls, table=TRACED_IDEAS.name), generator, attributed, sets)
    views = ("full", *COMPONENTS * (len(attributed) < len(usable)))
    vectors = idea_vectors(replace(calls, table=IDEA_EMBEDDINGS.name), required(study.embedder), ideas, views)
    found = {}
    for name, own in usable.items():
        members, similar = sets[name].vectors, name not in attributed
        parts = [(idea_id, view) for idea_id in own["idea_id"] for view in COMPONENTS * similar]
        wholes = [(idea_id, "full") for idea_id in own["idea_id"]]
        if not all(key in vectors for key in (*parts, *wholes)) or not (similar or name in traces):
            continue
        if similar:
            influence = np.reshape([members @ vectors[key] for key in parts], (-1, len(members)))
            led = np.bincount(influence.round(10).argmax(axis=1), minlength=len(members))
        else:
            # Controls would come from rounds that are still to be steered, so the threshold is the standard one.
            scored = [trace.by_component(trace.threshold) for trace in traces[name]]
            influence = np.reshape([evidence.T for evidence, _ in scored], (-1, len(members)))
            led = np.reshape([traced.T for _, traced in scored], (-1, len(members))).sum(axis=0, dtype=np.int64)
        found[name] = Feedback(influence, led.tolist(), [vectors[key] for key in wholes])
    return found


def _traces(
    study: Study, calls: Calls, generator: ModelSpec, ideas: dict[str, pl.DataFrame], sets: dict[str, SteeredSet]
) -> dict[str, list[Trace]]:
    groups = {name: _group(study, calls, generator, own, sets[name].papers) for name, own in ideas.items() if len(own)}
    found: dict[str, list[Trace]] = {name: [] for name in ideas if name not in groups}
    scored = score(calls, [group.alone() for group in groups.values()])
    for (name, group), results in zip(groups.items(), scored, strict=True):
        traces = [trace_of(calls, member, result) for member, result in zip(group.members, results, strict=True)]
        if all(traces):
            found[name] = list(filter(None, traces))
    return found


def _group(
    study: Study, calls: Calls, generator: ModelSpec, ideas: pl.DataFrame, papers: Sequence[ShownPaper]
) -> IdeaGroup:
    show = partial(IdeaPrompt(study, generator).for_set(ideas["set_id"][0]).showing, ideas["topic"][0])
    return IdeaGroup(generator, *scorer_of(study, generator), papers, show, members_of(calls, ideas))


def plan_steering(study: Study, calls: Calls, papers: pl.DataFrame, sets: pl.DataFrame, ideas: pl.DataFrame) -> None:
    """Lists the tracing that the rounds to come need, whether or not the study asks for that stage."""
    if not (attributing := needing("attribution", study.retrieval.names)):
        return
    shown, groups = shown_papers(papers, sets), []
    steering = ideas.filter(~pl.col("top_up"), ~pl.col("set_id").str.ends_with(f"/{study.retrieval.sets}"), status="ok")
    for generator in study.generators:
        own = steering.filter(pl.col("strategy").is_in(attributing), generator=generator.title)
        groups += [_group(study, calls, generator, rows, shown[name]) for (name,), rows in own.group_by("set_id")]
    score(replace(calls, table=TRACED_IDEAS.name), [group.alone() for group in groups])
