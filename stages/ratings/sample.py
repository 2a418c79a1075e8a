"""Which ideas and idea sets people rate: the same balanced sample for all of them."""

from collections import Counter
from collections.abc import Collection, Mapping

import polars as pl

from ...studies.errors import IdeatraceError, unknown
from ...studies.schema import Study
from ...warehouse.ledger import digest
from ...warehouse.publishing.study import PublishedStudy
from ...warehouse.records.ratings import Ratings

_CELL = ("strategy", "generator", "topic")
_CANDIDATES = """
    select
        idea_id, strategy, generator, topic, set_id,
        set_id in (select set_id from literature_sets) as has_papers,
        idea_id in (select idea_id from attributed_ideas where status = 'ok') as attributed,
        coalesce(metrics, 0) as metrics,
        md5($seed || idea_id) as lot
    from ideas
    left join (select idea_id, count(distinct metric) as metrics from judge_scores where status = 'ok' group by all)
        using (idea_id)
    where status = 'ok'
    order by lot
"""
# Under the names that `balanced` reads. It takes first the instances that people have seen, then those that the most
# generators and modes completed, and then draws by instance: so all are compared on the same ones.
_SET_CANDIDATES = """
    select
        card_set_id as idea_id, mode as strategy, generator, '' as topic, card_set_id as set_id, instance_id,
        true as eligible,
        count(*) over (partition by instance_id) as metrics,
        md5($seed || instance_id) as lot
    from cards
    group by card_set_id, mode, generator, instance_id
    having bool_and(status = 'ok')
    order by lot, md5($seed || card_set_id)
"""


def choose_ideas(
    study: Study,
    published: PublishedStudy,
    ratings: Ratings,
    *,
    ranking: bool,
    papers_only: bool,
    renamed: Mapping[str, str],
) -> list[str]:
    """Drawn once for each state of the study, starting from the ideas that people have rated or been sent."""
    usable = published.working.connection.sql(_CANDIDATES, params={"seed": str(study.seed)}).pl()
    if usable.is_empty():
        state = published.states.get("ideas", "not built")
        raise IdeatraceError(f"{study.name} has no usable idea in the warehouse (`ideas` is {state}); run it first")
    topics = study.rating.topics
    for topic in topics or ():
        if topic not in usable["topic"]:
            raise IdeatraceError(f"rating.topics: no usable idea; {unknown(topic, sorted(set(usable['topic'])))}")
    if topics is None and ranking:
        topics = tuple(usable.filter("attributed")["topic"].unique())
    eligible = pl.col("topic").is_in(topics) if topics else pl.lit(True)
    candidates = usable.with_columns(eligible=eligible & (pl.col("has_papers") | (not papers_only)))
    is_kept = pl.col("idea_id").is_in([renamed.get(name, name) for name in ratings.ideas()])
    kept, basis = candidates.filter(is_kept)["idea_id"].to_list(), digest(study.rating.ideas, candidates.write_csv())
    return list(dict.fromkeys([*ratings.sample(basis, balanced(candidates, study.rating.ideas, kept)), *kept]))


def choose_sets(study: Study, published: PublishedStudy, ratings: Ratings, renamed: Mapping[str, str]) -> list[str]:
    """As `choose_ideas`, among the sets that have all of their cards, and evenly over modes and generators."""
    candidates = published.working.connection.sql(_SET_CANDIDATES, params={"seed": str(study.seed)}).pl()
    if candidates.is_empty():
        state = published.states.get("cards", "not built")
        raise IdeatraceError(
            f"{study.name} has no complete idea set in the warehouse (`cards` is {state}); run it first, "
            "or name other `rating.tasks`"
        )
    is_kept = pl.col("idea_id").is_in([renamed.get(name, name) for name in ratings.ideas()])
    kept, basis = candidates.filter(is_kept)["idea_id"].to_list(), digest(study.rating.sets, candidates.write_csv())
    drawn = balanced(candidates.with_columns(attributed=is_kept.any().over("instance_id")), study.rating.sets, kept)
    return list(dict.fromkeys([*ratings.sample(basis, drawn), *kept]))


def balanced(candidates: pl.DataFrame, size: int, kept: Collection[str]) -> list[str]:
    """`kept`, and up to `size` the best idea of the cell whose strategy, generator and topic have the fewest."""
    is_kept = pl.col("idea_id").is_in(list(kept))
    waiting = (
        candidates.filter("eligible", ~is_kept)
        .with_columns(compared=pl.col("attributed").cast(pl.Int8) + (pl.col("metrics") > 0).cast(pl.Int8))
        .sort("compared", "metrics", "lot", descending=[True, True, False])
        .with_columns(turn=pl.int_range(pl.len()).over("generator", "set_id"))
        .sort("compared", "metrics", "turn", "lot", descending=[True, True, False, False])
        .filter(pl.int_range(pl.len()).over(_CELL) < size)
    )
    queues: dict[tuple[str, ...], list[str]] = {}
    for idea, *cell in waiting.select("idea_id", *_CELL).iter_rows():
        queues.setdefault(tuple(cell), []).append(idea)
    chosen: list[str] = []
    counts: Counter[tuple[str | None, ...]] = Counter()

    def margins(cell: tuple[str, ...]) -> list[tuple[str | None, ...]]:
        s, g, t = cell
        return [(s, None, None), (None, g, None), (s, g, None), (None, None, t), (s, None, t), (None, g, t), cell]

    def take(idea: str, cell: tuple[str, ...]) -> None:
        chosen.append(idea)
        counts.update(margins(cell))

    for idea, *cell in candidates.filter(is_kept).select("idea_id", *_CELL).iter_rows():
        take(idea, tuple(cell))
    while len(chosen) < size and (cells := [cell for cell, queue in queues.items() if queue]):
        cell = min(cells, key=lambda cell: [counts[margin] for margin in margins(cell)])
        take(queues[cell].pop(0), cell)
    return chosen
