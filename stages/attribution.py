"""Attribution: score each chosen idea with all of its papers, and without each in turn."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from ..models.asking import stored_reply
from ..models.calls import Calls
from ..models.interface import Failure, Response, Span
from ..models.parsing import parse
from ..models.scoring import Group, score, stored_scores
from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec
from ..studies.schema import COMPONENTS, Study
from ..warehouse.tables.ideas import ATTRIBUTED_IDEAS
from .generation import IDEA_FORM, IdeaPrompt, attributed_topics, scorer_of
from .shown_papers import ShownPaper, shown_papers

IDEAS_PER_BATCH = 200


def attribute_ideas(
    study: Study, calls: Calls, papers: pl.DataFrame, literature_sets: pl.DataFrame, ideas: pl.DataFrame
) -> pl.DataFrame:
    per_set = (study.attribution and study.attribution.per_set) or study.ideas.per_set
    chosen = ideas.filter(
        pl.col("topic").is_in(attributed_topics(study)),
        pl.col("strategy") != "none",
        pl.col("sample") <= per_set,
        status="ok",
    )
    shown = shown_papers(papers, literature_sets)
    rows = []
    for generator in study.generators:
        own = chosen.filter(generator=generator.title).sort("set_id", "sample")
        scorer, proxy = scorer_of(study, generator)
        if scorer is None:
            advice = f"{generator.title} has no open weights; name its `weights`, or an `attribution.proxy`"
            endings = [{"status": "closed_weights", "detail": advice}] * own.height
        else:
            results = score(calls, scorer, _groups(study, calls, generator, own, shown))
            endings = [_ending(calls, result) | {"scorer": scorer.title} for result in results]
        rows += [{"idea_id": idea, "proxy": proxy, **end} for idea, end in zip(own["idea_id"], endings, strict=True)]
    return pl.DataFrame(rows, ATTRIBUTED_IDEAS.schema)


def _groups(
    study: Study, calls: Calls, generator: ModelSpec, ideas: pl.DataFrame, shown: Mapping[str, Sequence[ShownPaper]]
) -> list[Group]:
    prompt = IdeaPrompt(study, generator)
    groups = []
    for (topic, name), members in ideas.group_by("topic", "set_id", maintain_order=True):
        replies = calls.ledger.get(members["call_key"].drop_nulls())
        responses = tuple(
            Response(text, stored_reply(replies[key]).token_ids if key in replies else None)
            for text, key in members.select("reply", "call_key").iter_rows()
        )
        ablated = tuple(prompt.showing(topic, shown[name], without=paper) for paper in shown[name])
        groups.append(Group(prompt.showing(topic, shown[name]), ablated, responses))
    return groups


def _ending(calls: Calls, result: str | Failure) -> dict[str, str | None]:
    if isinstance(result, Failure):
        return {"status": result.status, "detail": result.detail}
    entry = calls.ledger.get([result]).get(result)
    return {"status": "ok", "call_key": result, "dtype": entry.value["dtype"] if entry else None}


def component_of(token: Span, values: Mapping[str, Sequence[Span]]) -> str | None:
    """The component whose value shares a character with the token."""
    start, end = token
    return next((name for name in COMPONENTS if any(max(start, a) < min(end, b) for a, b in values[name])), None)


def token_rows(calls: Calls, ideas: pl.DataFrame, attributed_ideas: pl.DataFrame) -> Iterator[pl.DataFrame]:
    scored = attributed_ideas.filter(status="ok").join(
        ideas.select("idea_id", "reply", "format"), on="idea_id", maintain_order="left"
    )
    for batch in scored.iter_slices(IDEAS_PER_BATCH):
        entries = calls.ledger.get(batch["call_key"])
        if len(entries) < batch["call_key"].n_unique():
            raise IdeatraceError("the ledger has lost attributions; materialize attributed_ideas again")
        frames = []
        for idea in batch.iter_rows(named=True):
            scores = stored_scores(entries[idea["call_key"]])
            values = parse(idea["reply"], idea["format"], IDEA_FORM).spans
            tokens = {
                "token_index": range(len(scores.token_ids)),
                "token_id": scores.token_ids,
                "span_start": [start for start, _ in scores.spans],
                "span_end": [end for _, end in scores.spans],
                "text": [idea["reply"][start:end] for start, end in scores.spans],
                "component": pl.Series([component_of(span, values) for span in scores.spans], dtype=pl.String),
                "jsd": pl.Series(scores.jsd.T.copy()).arr.to_list(),
            }
            same = {name: pl.lit(idea[name]) for name in ("idea_id", "scorer", "proxy")}
            frames.append(pl.DataFrame(tokens).with_columns(**same))
        yield pl.concat(frames)
