"""Generation: every generator writes a group of ideas from every literature set."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import polars as pl

from ..models.asking import Outcome, ask, sampling_for
from ..models.calls import Calls
from ..models.interface import Field, Request, Sampling
from ..models.prompts import Prompt
from ..studies.model_spec import ModelSpec
from ..studies.schema import IDEA_FIELDS, Study
from ..warehouse.ledger import digest
from ..warehouse.tables.ideas import IDEAS
from .literature import set_id
from .shown_papers import ShownPaper, shown_papers

IDEA_FORM = tuple(
    Field(name, name.replace("_", " ").capitalize(), "line" if name == "title" else "sentences") for name in IDEA_FIELDS
)
VIEWS = {"full": IDEA_FIELDS, "title_core": ("title", "core_idea")} | {name: (name,) for name in IDEA_FIELDS}


class IdeaPrompt(Prompt):
    def __init__(self, study: Study, generator: ModelSpec) -> None:
        super().__init__("idea", study.prompts, generator, IDEA_FORM)

    def showing(self, topic: str, papers: Sequence[ShownPaper], without: ShownPaper | None = None) -> str:
        """Taking a paper out changes nothing else: the others keep their labels."""
        return self.render(topic=topic, literature=bool(papers), papers=[p for p in papers if p is not without])


@dataclass(frozen=True)
class Draw:
    topic: str
    strategy: str
    set_id: str
    sample: int


def scorer_of(study: Study, generator: ModelSpec) -> tuple[ModelSpec | None, bool]:
    """The model that attributes a generator's ideas, if any, and whether it is a proxy."""
    if own := generator if generator.provider == "hf" else generator.weights:
        return own, False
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


def draws(study: Study, generator: ModelSpec) -> Iterator[Draw]:
    topped_up = attributed_topics(study) if scorer_of(study, generator)[0] else ()
    top = max(study.ideas.per_set, (study.attribution and study.attribution.per_set) or 0)
    for topic in study.topics:
        for strategy in study.retrieval.strategies:
            size = top if topic in topped_up and strategy != "none" else study.ideas.per_set
            for number in range(1, study.retrieval.sets + 1):
                for sample in range(1, size + 1):
                    yield Draw(topic, strategy, set_id(topic, strategy, number), sample)


def generate_ideas(study: Study, calls: Calls, papers: pl.DataFrame, literature_sets: pl.DataFrame) -> pl.DataFrame:
    shown = shown_papers(papers, literature_sets)
    defaults = Sampling(**study.ideas.model_dump(exclude={"per_set", "attempts"}))
    rows = []
    for generator in study.generators:
        prompt, sampling = IdeaPrompt(study, generator), sampling_for(generator, defaults)
        wanted = list(draws(study, generator))
        groups = {draw.set_id: draw for draw in wanted}
        texts = {
            name: prompt.showing(draw.topic, () if draw.strategy == "none" else shown[name])
            for name, draw in groups.items()
        }
        requests = [Request(texts[draw.set_id], IDEA_FORM, sampling, (draw.set_id, draw.sample)) for draw in wanted]
        outcomes = ask(calls, generator, requests, study.ideas.attempts)
        rows += [
            _row(generator, draw, outcome) | {"format": prompt.format, "top_up": draw.sample > study.ideas.per_set}
            for draw, outcome in zip(wanted, outcomes, strict=True)
        ]
    return pl.DataFrame(rows, IDEAS.schema)


def _row(generator: ModelSpec, draw: Draw, outcome: Outcome) -> dict[str, object]:
    fields = outcome.answer.values if outcome.answer else dict.fromkeys(IDEA_FIELDS)
    return {
        "idea_id": digest(generator.title, draw.set_id, draw.sample, [fields[name] for name in IDEA_FIELDS])[:20],
        "generator": generator.title,
        **asdict(draw),
        "status": outcome.status,
        **fields,
        "attempts": outcome.attempts,
        "detail": outcome.detail,
        "reply": outcome.reply.text if outcome.reply else None,
        "call_key": outcome.key,
    }


def idea_views(ideas: pl.DataFrame) -> pl.DataFrame:
    """The texts to embed: `idea_id`, `view` and `text`, with a cell's ideas together."""
    texts = {view: pl.concat_str(fields, separator="\n") for view, fields in VIEWS.items()}
    return (
        ideas.filter(status="ok")
        .select("idea_id", **texts)
        .with_row_index()
        .unpivot(list(VIEWS), index=["index", "idea_id"], variable_name="view", value_name="text")
        .sort("index", maintain_order=True)
        .drop("index")
    )
