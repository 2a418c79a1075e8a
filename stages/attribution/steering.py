"""The rounds behind `guided` and `guided_similarity`. Their calls are those that the later tables make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...methods.literature.steering import Rounds
from ...models.asking import FINAL_FAILURES
from ...models.calls import Calls
from ...models.interface import Failure
from ...models.scoring import score
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ...studies.sections.ideas import COMPONENTS
from ...studies.sections.literature import GUIDED
from ...warehouse.tables.attribution import ATTRIBUTED_IDEAS
from ...warehouse.tables.ideas import IDEA_EMBEDDINGS, IDEAS
from ...warehouse.tables.literature import ENTITIES, STEERED_SETS
from ..ideas import Draw, IdeaPrompt, idea_vectors, require_thinking_mode, scorer_of, write_ideas
from ..literature import PaperIndex, ShownPaper, draw_sets, extract_entities, set_id, shown_papers
from .groups import IdeaGroup, members_of
from .scoring import component_shares

_Row = dict[str, Any]


@dataclass(frozen=True)
class _Cell:
    topic: str
    strategy: str
    rounds: Rounds


@dataclass(frozen=True)
class _Feedback:
    """`leaning` has a row for each component of the group's usable ideas, and `ideas` their vectors."""

    leaning: NDArray[np.float64]
    ideas: Sequence[NDArray[np.float64]]


def steer_sets(study: Study, calls: Calls, papers: pl.DataFrame, paper_index: PaperIndex) -> pl.DataFrame:
    """A cell whose round lacks a call ends there, and the next run takes it on."""
    for generator in study.generators:
        if (
            generator.thinks
            and not generator.is_served
            and _has_calls_to_come(study, calls, generator, papers, paper_index)
        ):
            require_thinking_mode(calls, generator)
    rows = [row for generator in study.generators for row in _steer(study, calls, generator, papers, paper_index)]
    return pl.DataFrame(rows, STEERED_SETS.schema).sort("generator", "topic", "strategy", "round", "position")


def all_sets(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    citations: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
) -> pl.DataFrame:
    """The rows of `literature_sets`, outside of a run."""
    retrieval, embeddings = study.retrieval, (paper_embeddings, topic_embeddings)
    paper_index, entities = PaperIndex(retrieval, papers, citations, *embeddings), pl.DataFrame(schema=ENTITIES.schema)
    if "entity_cocitation" in retrieval.strategies:
        entities = extract_entities(study, replace(calls, table=ENTITIES.name), calls.notes, papers, paper_index.pools)
    shared = draw_sets(retrieval, study.seed, papers, citations, *embeddings, entities, calls.notes)
    return pl.concat([shared, steer_sets(study, calls, papers, paper_index).select(shared.columns)])


def _has_calls_to_come(
    study: Study, calls: Calls, generator: ModelSpec, papers: pl.DataFrame, paper_index: PaperIndex
) -> bool:
    dry = replace(calls, estimates={}, problems=[], notes=[])
    list(_steer(study, dry, generator, papers, paper_index))
    return bool(dry.estimates)


def _steer(
    study: Study, calls: Calls, generator: ModelSpec, papers: pl.DataFrame, paper_index: PaperIndex
) -> Iterator[_Row]:
    """All cells take each round together, so that their calls go out together."""
    retrieval = study.retrieval
    cells = [
        _Cell(topic, strategy, Rounds(paper_index.candidates(topic), retrieval.papers, retrieval.steering))
        for topic in paper_index.topics
        for strategy in retrieval.steered
    ]
    for number in range(1, retrieval.sets + 1):
        named = {set_id(cell.topic, cell.strategy, number, generator): cell for cell in cells}
        places = {
            name: [
                {"topic": cell.topic, "strategy": cell.strategy, "set_id": name, "generator": generator.title}
                | {"position": position, "paper_id": paper_index.network.ids[paper], "reason": reason, "round": number}
                for position, (paper, reason) in enumerate(cell.rounds.current.items(), 1)
            ]
            for name, cell in named.items()
        }
        feedback = {}
        if named and number < retrieval.sets:
            sets = pl.DataFrame([row for own in places.values() for row in own], STEERED_SETS.schema)
            feedback = _feedback(study, calls, generator, named, shown_papers(papers, sets))
        for name, told in feedback.items():
            leads = named[name].rounds.advance(told.leaning, told.ideas)
            for row, led, column in zip(places[name], leads, told.leaning.T, strict=True):
                row |= {"led": led, "leaning": float(column.mean()) if column.size else None}
        yield from (row for own in places.values() for row in own)
        cells = [cell for name, cell in named.items() if name in feedback]


def _feedback(
    study: Study, calls: Calls, generator: ModelSpec, cells: dict[str, _Cell], shown: dict[str, list[ShownPaper]]
) -> dict[str, _Feedback]:
    """For each set whose calls have all ended for good. Each call is booked to the table that will hold it."""
    assert study.embedder
    wanted = [
        (Draw(cell.topic, cell.strategy, name, sample), shown[name])
        for name, cell in cells.items()
        for sample in range(1, study.ideas.per_set + 1)
    ]
    ideas = pl.DataFrame(write_ideas(study, replace(calls, table=IDEAS.name), generator, wanted), IDEAS.schema)
    ideas = ideas.filter(pl.col("status").is_in(("ok", *FINAL_FAILURES)).all().over("set_id"))
    usable = {name: own.filter(status="ok") for (name,), own in ideas.group_by("set_id", maintain_order=True)}
    attributed = {name: own for name, own in usable.items() if cells[name].strategy == GUIDED}
    leaning = _by_attribution(study, replace(calls, table=ATTRIBUTED_IDEAS.name), generator, attributed, shown)
    views = ("full", *COMPONENTS * (len(attributed) < len(usable)))
    vectors = idea_vectors(replace(calls, table=IDEA_EMBEDDINGS.name), study.embedder, ideas, views)
    found = {}
    for name, own in usable.items():
        rounds, similar = cells[name].rounds, name not in attributed
        parts = [(idea_id, view) for idea_id in own["idea_id"] for view in COMPONENTS * similar]
        wholes = [(idea_id, "full") for idea_id in own["idea_id"]]
        if all(key in vectors for key in (*parts, *wholes)) and (similar or name in leaning):
            members = rounds.candidates.vectors(list(rounds.current))
            rows = np.reshape([members @ vectors[key] for key in parts], (-1, len(members)))
            found[name] = _Feedback(rows if similar else leaning[name], [vectors[key] for key in wholes])
    return found


def _by_attribution(
    study: Study, calls: Calls, generator: ModelSpec, ideas: dict[str, pl.DataFrame], shown: dict[str, list[ShownPaper]]
) -> dict[str, NDArray[np.float64]]:
    groups = {name: _group(study, calls, generator, own, shown[name]) for name, own in ideas.items() if own.height}
    found = {name: np.empty((0, len(shown[name]))) for name in ideas if name not in groups}
    scored = score(calls, [group.leaving_one_out() for group in groups.values()])
    for (name, group), results in zip(groups.items(), scored, strict=True):
        if not any(isinstance(result, Failure) or calls.ledger.missing([result]) for result in results):
            found[name] = component_shares(calls, group, results)
    return found


def _group(
    study: Study, calls: Calls, generator: ModelSpec, ideas: pl.DataFrame, papers: Sequence[ShownPaper]
) -> IdeaGroup:
    show = partial(IdeaPrompt(study, generator).showing, ideas["topic"][0])
    return IdeaGroup(generator, *scorer_of(study, generator), papers, show, members_of(calls, ideas))


def plan_steering(study: Study, calls: Calls, papers: pl.DataFrame, sets: pl.DataFrame, ideas: pl.DataFrame) -> None:
    """Lists the attributions that the rounds to come need, whether or not the study asks for that stage."""
    if GUIDED not in study.retrieval.strategies:
        return
    shown, groups = shown_papers(papers, sets), []
    steering = ideas.filter(~pl.col("top_up"), ~pl.col("set_id").str.ends_with(f"/{study.retrieval.sets}"), status="ok")
    for generator in study.generators:
        own = steering.filter(strategy=GUIDED, generator=generator.title)
        groups += [_group(study, calls, generator, rows, shown[name]) for (name,), rows in own.group_by("set_id")]
    score(replace(calls, table=ATTRIBUTED_IDEAS.name), [group.leaving_one_out() for group in groups])
