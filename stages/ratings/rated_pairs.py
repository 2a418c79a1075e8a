"""The study's judges and embedders, on pairs of cards that people have rated elsewhere."""

import polars as pl

from ...models.calls import Calls
from ...models.idea_sets.cards import Card
from ...models.idea_sets.judges import CardEmbedder, CardJudge
from ...sources.datasets.rated_pairs import read_rated_pairs
from ...studies.errors import IdeatraceError
from ...studies.schema import Study
from ...warehouse.tables.ratings import RATED_PAIR_DISTANCES
from ..idea_sets import embedded_verdicts


def measure_rated_pairs(study: Study, calls: Calls) -> pl.DataFrame:
    section = study.idea_sets
    assert section and section.rated_pairs
    if not (section.judges or study.embedders):
        raise IdeatraceError("idea_sets.rated_pairs: nothing would measure them; name a judge or an `embedder`")
    pairs = read_rated_pairs(section.rated_pairs)
    cards = [(Card(*pair.cards[0]), Card(*pair.cards[1])) for pair in pairs]
    judges = [CardJudge(calls, spec, study.prompts, section.attempts) for spec in section.judges]
    measured = [(judge.spec, "judged", judge.distance(cards)) for judge in judges]
    measured += [
        (spec, "embedding", embedded_verdicts(calls, spec, CardEmbedder.distance, cards)) for spec in study.embedders
    ]
    rows = [
        {"line": pair.line, "instance": pair.instance, "similarity": pair.similarity, "ratings": pair.ratings}
        | {"measured_by": spec.title, "basis": basis, "distance": verdict.value}
        | {"status": verdict.status, "rationale": verdict.rationale, "detail": verdict.detail}
        for spec, basis, verdicts in measured
        for pair, verdict in zip(pairs, verdicts, strict=True)
    ]
    return pl.DataFrame(rows, RATED_PAIR_DISTANCES.schema).sort(RATED_PAIR_DISTANCES.key)
