"""The study's judges and embedders, on pairs of cards that people have rated elsewhere."""

from dataclasses import replace

import polars as pl

from ..models.calls import Calls
from ..models.card_judges import CardEmbedder, CardJudge
from ..models.cards import Card
from ..sources.rated_pairs import read_rated_pairs
from ..studies.errors import IdeatraceError
from ..studies.schema import Study
from ..warehouse.tables.set_ratings import RATED_PAIR_DISTANCES
from .idea_sets.card_measures import _embedded


def has_rated_pairs(study: Study) -> bool:
    return study.idea_sets is not None and study.idea_sets.rated_pairs is not None


def plan_rated_pairs(study: Study, calls: Calls) -> None:
    """Lists the calls still to come in `calls.estimates`."""
    if has_rated_pairs(study):
        measure_rated_pairs(study, replace(calls, table=RATED_PAIR_DISTANCES.name))


def measure_rated_pairs(study: Study, calls: Calls) -> pl.DataFrame:
    section = study.idea_sets
    assert section and section.rated_pairs
    if not (section.judges or study.embedders):
        raise IdeatraceError("idea_sets.rated_pairs: nothing would measure them; name a judge or an `embedder`")
    pairs = read_rated_pairs(section.rated_pairs)
    cards = [(Card(*pair.cards[0]), Card(*pair.cards[1])) for pair in pairs]
    judges = [CardJudge(calls, spec, study.prompts, section.attempts) for spec in section.judges]
    measured = [(judge.spec, "judged", judge.distance(cards)) for judge in judges]
    measured += [(spec, "embedding", _embedded(calls, spec, CardEmbedder.distance, cards)) for spec in study.embedders]
    rows = [
        {"line": pair.line, "instance": pair.instance, "similarity": pair.similarity, "ratings": pair.ratings}
        | {"measured_by": spec.title, "basis": basis, "distance": verdict.value}
        | {"status": verdict.status, "rationale": verdict.rationale, "detail": verdict.detail}
        for spec, basis, verdicts in measured
        for pair, verdict in zip(pairs, verdicts, strict=True)
    ]
    return pl.DataFrame(rows, RATED_PAIR_DISTANCES.schema).sort(RATED_PAIR_DISTANCES.key)
