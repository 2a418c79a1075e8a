"""Every generator writes a group of ideas from every literature set. An idea's views are its texts to embed."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...methods.literature.strategies import needing
from ...models.asking import PLANNED, TOKENS_PER_SENTENCE, Outcome, ask, sampling_for
from ...models.calls import Calls, Estimate
from ...models.embedding import fill_embeddings
from ...models.interface import Request, Sampling
from ...models.replies.idea_form import TEXT
from ...models.tokens import unwritten
from ...studies.errors import IdeatraceError
from ...studies.functions import version_of
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ...studies.sections.ideas import COMPONENTS, IDEA_FIELDS
from ...warehouse.ledger import digest
from ...warehouse.tables.ideas import IDEAS
from ..literature import ShownPaper, draw_name, set_for, shown_papers
from .idea_prompt import IdeaPrompt, idea_kind
from .own_generators import write_by_function

VIEWS = {"full": IDEA_FIELDS, "title_core": ("title", "core_idea")} | {name: (name,) for name in IDEA_FIELDS}
_WAITING = Outcome("unavailable", detail="its set waits for a call of an earlier round")
# By idea and view.
IdeaVectors = dict[tuple[str, str], NDArray[np.float64]]
# A field of a served model's typical idea; its cap is mostly room for reasoning.
SERVED_FIELD_TOKENS = 100
_ID_TOKENS = 7


@dataclass(frozen=True)
class Draw:
    topic: str
    strategy: str
    set_id: str
    sample: int
    shuffle: int | None = None

    @property
    def name(self) -> tuple[str | int, ...]:
        return (
            draw_name(self.topic, self.strategy, self.set_id),
            self.sample,
            *(() if self.shuffle is None else (self.shuffle,)),
        )


DrawsWithPapers = Sequence[tuple[Draw, Sequence[ShownPaper]]]
# The generator, the set and the sample of each idea that a pilot leaves out.
Deferred = Container[tuple[str, str, int]]


def scorer_of(study: Study, generator: ModelSpec) -> tuple[ModelSpec | None, bool]:
    """The model that attributes a generator's ideas, if any, and whether it is a proxy."""
    if own := generator.open_weights:
        return own, generator.alters_weights
    proxy = study.attribution.proxy if study.attribution else None
    return proxy, proxy is not None


def attributed_topics(study: Study) -> tuple[str, ...]:
    """A number of topics is a seeded sample that does not depend on their order."""
    if study.attribution is None:
        return ()
    wanted = study.attribution.topics
    if isinstance(wanted, tuple):
        return wanted
    return tuple(sorted(study.topics, key=lambda topic: digest("attributed topics", study.seed, topic))[:wanted])


def draws(study: Study, generator: ModelSpec, deferred: Deferred = frozenset()) -> Iterator[Draw]:
    topped_up = attributed_topics(study) if scorer_of(study, generator)[0] else ()
    top = max(study.ideas.per_set, (study.attribution and study.attribution.per_set) or 0)
    for topic in study.topics:
        for strategy in study.retrieval.names:
            size = top if topic in topped_up and strategy != "none" else study.ideas.per_set
            for number in range(1, study.retrieval.sets + 1):
                name = set_for(study, generator, topic, strategy, number)
                samples = (sample for sample in range(1, size + 1) if (generator.title, name, sample) not in deferred)
                yield from (Draw(topic, strategy, name, sample) for sample in samples)


def generators_version(study: Study) -> str:
    return version_of(study.generators)


def idea_sampling(study: Study, generator: ModelSpec) -> Sampling:
    return sampling_for(
        generator, Sampling(**study.ideas.model_dump(exclude={"form", "context", "per_set", "attempts"}))
    )


def generate_ideas(
    study: Study, calls: Calls, papers: pl.DataFrame, literature_sets: pl.DataFrame, deferred: Deferred = frozenset()
) -> pl.DataFrame:
    shown, steered = shown_papers(papers, literature_sets), needing("ideas")

    def waits(draw: Draw) -> bool:
        return draw.strategy in steered and draw.set_id not in shown

    def wanted(generator: ModelSpec) -> DrawsWithPapers:
        ready = (draw for draw in draws(study, generator, deferred) if not waits(draw))
        return [(draw, [] if draw.strategy == "none" else shown[draw.set_id]) for draw in ready]

    for generator in study.generators:
        if generator.thinks and not generator.is_served:
            to_come: dict[str, Estimate] = {}
            write_ideas(study, replace(calls, estimates=to_come, problems=[], notes=[]), generator, wanted(generator))
            if to_come:
                require_thinking_mode(calls, generator)
    rows = []
    for generator in study.generators:
        rows += write_ideas(study, calls, generator, wanted(generator))
        form = {"format": IdeaPrompt(study, generator).format}
        rows += [_row(generator, draw, _WAITING) | form for draw in draws(study, generator, deferred) if waits(draw)]
    return pl.DataFrame([row | {"top_up": row["sample"] > study.ideas.per_set} for row in rows], IDEAS.schema)


def require_thinking_mode(calls: Calls, generator: ModelSpec) -> None:
    """Before any generator is paid, since half of a comparison is of no use. It imports torch."""
    from ...models.local.chat_tokens import ChatTokens
    from ...models.local.loading import load_tokenizer
    from ...models.local.thinking import Thinking

    try:
        tokenizer = load_tokenizer(generator, calls.identities.commit(generator))
    except IdeatraceError:
        # An outage, which the generator's own calls report.
        return
    Thinking(ChatTokens(tokenizer), generator)


def write_ideas(study: Study, calls: Calls, generator: ModelSpec, wanted: DrawsWithPapers) -> list[dict[str, Any]]:
    """A row for each draw, written from the papers beside it."""
    prompt, sampling = IdeaPrompt(study, generator), idea_sampling(study, generator)
    if generator.code:
        endings = write_by_function(study, calls, generator, sampling, [(d.topic, d.name, own) for d, own in wanted])
        return [
            _row(generator, draw, ending.outcome)
            | {"format": prompt.format, "step_keys": ending.keys}
            | {"last_call": ending.last_call and ending.last_call.model_dump_json()}
            for (draw, _), ending in zip(wanted, endings, strict=True)
        ]
    groups = {(draw.set_id, draw.shuffle): (draw.topic, papers) for draw, papers in wanted}
    asking = {
        group: (prompt.for_set(group[0]).showing(topic, papers, literature=bool(papers)), prompt.form(papers))
        for group, (topic, papers) in groups.items()
    }
    requests = [
        Request(
            *asking[draw.set_id, draw.shuffle],
            sampling,
            draw.name,
            idea_kind(papers),
        )
        for draw, papers in wanted
    ]
    outcomes = ask(calls, generator, requests, study.ideas.attempts)
    return [
        _row(generator, draw, outcome) | {"format": prompt.format}
        for (draw, _), outcome in zip(wanted, outcomes, strict=True)
    ]


def _row(generator: ModelSpec, draw: Draw, outcome: Outcome) -> dict[str, Any]:
    fields = outcome.answer.values if outcome.answer else dict.fromkeys(IDEA_FIELDS)
    return {
        "idea_id": digest(generator.title, *draw.name, [fields[name] for name in IDEA_FIELDS])[:20],
        "generator": generator.title,
        **asdict(draw),
        "status": outcome.status,
        **{name: fields[name] for name in IDEA_FIELDS},
        "attempts": outcome.attempts,
        "detail": outcome.detail,
        "reply": outcome.reply.text if outcome.reply else None,
        "call_key": outcome.key,
    }


def with_stand_ins(study: Study, calls: Calls, ideas: pl.DataFrame) -> pl.DataFrame:
    """For a plan: each idea that is still to come gets a text of its own, so that the later calls on it count."""
    planned = pl.col("status") == PLANNED

    def text(name: str) -> pl.Expr:
        fillers = {one.title: unwritten(_field_tokens(study, one, name, calls.typical)) for one in study.generators}
        filler = pl.concat_str(
            pl.col("idea_id").str.head(12), pl.lit(str(IDEA_FIELDS.index(name))), pl.col("generator").replace(fillers)
        )
        return pl.when(planned).then(filler).otherwise(name).alias(name)

    return ideas.with_columns(map(text, IDEA_FIELDS)).with_columns(
        reply=pl.when(planned).then(pl.concat_str(IDEA_FIELDS)).otherwise("reply"),
        status=pl.col("status").replace(PLANNED, "ok"),
    )


def _field_tokens(study: Study, generator: ModelSpec, name: str, typical: bool) -> int:
    """Beside the id that makes it distinct."""
    sampling = idea_sampling(study, generator)
    cap = sampling.max_tokens or 0
    title = min(TOKENS_PER_SENTENCE, cap // len(IDEA_FIELDS))
    tokens = title if name == "title" else (cap - title) // len(COMPONENTS)
    if typical:
        tokens = min(tokens, sampling.sentences * TOKENS_PER_SENTENCE if sampling.sentences else SERVED_FIELD_TOKENS)
    return min(tokens, sampling.field_tokens or tokens) - _ID_TOKENS


def idea_views(ideas: pl.DataFrame) -> pl.DataFrame:
    """The texts to embed: `idea_id`, `view` and `text`, with a cell's ideas together."""
    texts = {view: pl.concat_str(fields, separator="\n") for view, fields in VIEWS.items()}
    texts["full"] = pl.when(format=TEXT).then("reply").otherwise(texts["full"])
    return (
        ideas.filter(status="ok")
        .select("idea_id", **texts)
        .with_row_index()
        .unpivot(list(VIEWS), index=["index", "idea_id"], variable_name="view", value_name="text")
        .drop_nulls("text")
        .sort("index", maintain_order=True)
        .drop("index")
    )


def idea_vectors(calls: Calls, embedder: ModelSpec, ideas: pl.DataFrame, views: Sequence[str]) -> IdeaVectors:
    """Of the usable ideas. A dry run leaves out those that the ledger lacks."""
    texts = idea_views(ideas).filter(pl.col("view").is_in(views))
    keys = fill_embeddings(calls, embedder, texts["text"].to_list())
    entries = calls.ledger.get(keys)
    return {
        (idea_id, view): np.frombuffer(entries[key].data, "<f4").astype(np.float64)
        for idea_id, view, key in zip(texts["idea_id"], texts["view"], keys, strict=True)
        if key in entries
    }
