"""The papers that each idea drew on, if any: its evidence for each, against a threshold that controls calibrate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...methods.tracing import Values, calibration_factor, standard_threshold, token_evidence, traced_parts
from ...models.asking import PLANNED
from ...models.calls import Calls
from ...models.interface import Failure, Response, Span, TokenScores
from ...models.replies.idea_form import field_spans
from ...models.scoring import Group, Scored, score
from ...warehouse.tables.attribution import CONTROL_TRACES, IDEA_SOURCES, TRACED_IDEAS, TRACED_TOKENS
from .groups import IdeaGroup, Member, without_reasoning
from .scoring import IDEAS_PER_BATCH, Row, components_of, in_batches, kept_scores

# A token with less evidence than this, in nats, is not stored.
LEAST_TOKEN_EVIDENCE = 0.25


@dataclass(frozen=True)
class Trace:
    """One text against one set. `tokens` is the evidence, [papers, tokens]; each token has a span and a field."""

    tokens: Values
    spans: Sequence[Span]
    fields: NDArray[np.str_]
    components: Sequence[str]

    @classmethod
    def of(cls, scores: TokenScores, text: str, fields: Mapping[str, Sequence[Span]]) -> Self:
        """Only the tokens within `fields` count. A title counts for the whole text, and is no component."""
        skipped = len(text) - len(without_reasoning(Response(text)).text)
        spans = [(start + skipped, end + skipped) for start, end in scores.spans]
        owners = components_of(spans, fields)
        counted = [at for at, owner in enumerate(owners) if owner]
        return cls(
            token_evidence(scores.values[:, counted]),
            [spans[at] for at in counted],
            np.array([owners[at] for at in counted], np.str_),
            [name for name in fields if name != "title"],
        )

    @property
    def evidence(self) -> Values:
        return self.tokens.sum(axis=1)

    @property
    def threshold(self) -> float:
        """Before any controls."""
        return standard_threshold(*self.tokens.shape)

    def by_component(self, threshold: float) -> tuple[Values, NDArray[np.bool_]]:
        """The evidence and what is traced, [papers, components]."""
        parts = np.stack([self.tokens[:, self.fields == name].sum(axis=1) for name in self.components], axis=1)
        return parts, traced_parts(parts, self.evidence, threshold)


def trace_of(calls: Calls, member: Member, result: Scored) -> Trace | None:
    """None if it failed, or in a plan if it is still to come."""
    if isinstance(result, Failure) or (calls.estimates is not None and calls.ledger.missing([result])):
        return None
    reply = member.idea["reply"]
    return Trace.of(kept_scores(calls, [result])[result], reply, field_spans(reply, member.idea["format"]))


def score_controls(calls: Calls, groups: Sequence[Group]) -> list[list[Scored]]:
    """A control that is too long for another set's prompt is left out. No later run could mend that."""
    problems: list[str] = []
    results = score(replace(calls, problems=problems), groups)
    if any(isinstance(one, Failure) and one.status != "prompt_too_long" for own in results for one in own):
        calls.problems.extend(problems)
    return results


def _endings(
    calls: Calls, groups: Sequence[IdeaGroup], results: Sequence[Sequence[Scored]]
) -> Iterator[tuple[Row, Trace | None]]:
    for group, own in zip(groups, results, strict=True):
        assert group.scorer
        for member, result in zip(group.members, own, strict=True):
            row = {**member.idea, "scorer": group.scorer.title, "proxy": group.proxy, "detail": None, "call_key": None}
            if trace := trace_of(calls, member, result):
                row |= {"call_key": result, "evidence": trace.evidence.max(), "threshold": trace.threshold}
            else:
                row |= vars(result) if isinstance(result, Failure) else {"status": PLANNED}
            yield row, trace


def trace_controls(calls: Calls, groups: Sequence[IdeaGroup]) -> pl.DataFrame:
    """Each kind of control must keep to the rate by itself, or the easy kind would cover for the hard one."""
    results = score_controls(calls, [group.alone() for group in groups])
    rows = pl.DataFrame([row for row, _ in _endings(calls, groups, results)], CONTROL_TRACES.schema)
    calibrated = [rows.clear()]
    for _, own in rows.group_by("generator", "scorer", maintain_order=True):
        multiple = pl.col("evidence") / pl.col("threshold")
        # Two controls of one set rise and fall together, so they count as one, the larger.
        pairs = own.drop_nulls("evidence").group_by("kind", "set_id").agg(largest=multiple.max())
        kinds = pairs.group_by("kind").agg("largest")["largest"]
        factor = max(map(calibration_factor, kinds.to_list()), default=1.0)
        own = own.with_columns(traced=multiple > factor, threshold=pl.col("threshold") * factor, factor=pl.lit(factor))
        calibrated.append(own)
    return pl.concat(calibrated)


def trace_ideas(calls: Calls, groups: Sequence[IdeaGroup], control_traces: pl.DataFrame) -> pl.DataFrame:
    factors = {(one, scorer): by for one, scorer, by in control_traces["generator", "scorer", "factor"].iter_rows()}
    rows = []
    for row, trace in _endings(calls, groups, score(calls, [group.alone() for group in groups])):
        if trace:
            row["threshold"] *= factors.get((row["generator"], row["scorer"]), 1.0)
            row["sources"] = int((trace.evidence > row["threshold"]).sum())
        rows.append({name: row.get(name) for name in TRACED_IDEAS.schema})
    return pl.DataFrame(rows, TRACED_IDEAS.schema)


def _kept_traces(calls: Calls, ideas: pl.DataFrame, traced_ideas: pl.DataFrame) -> Iterator[tuple[Row, Trace]]:
    texts = ideas.select("idea_id", "reply", "format")
    scored = traced_ideas.filter(status="ok").join(texts, on="idea_id", maintain_order="left")
    for batch in scored.iter_slices(IDEAS_PER_BATCH):
        kept = kept_scores(calls, batch["call_key"].to_list())
        for idea in batch.iter_rows(named=True):
            yield idea, Trace.of(kept[idea["call_key"]], idea["reply"], field_spans(idea["reply"], idea["format"]))


def source_rows(
    calls: Calls, ideas: pl.DataFrame, literature_sets: pl.DataFrame, traced_ideas: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    papers = dict(literature_sets.group_by("set_id").agg(pl.col("paper_id").sort_by("position")).iter_rows())

    def rows() -> Iterator[Row]:
        for idea, trace in _kept_traces(calls, ideas, traced_ideas):
            (parts, traced), whole = trace.by_component(idea["threshold"]), trace.evidence
            for part, component in enumerate(trace.components):
                for at, paper_id in enumerate(papers[idea["set_id"]]):
                    place = {"component": component, "paper_id": paper_id, "position": at + 1}
                    found = {"evidence": parts[at, part], "traced": bool(traced[at, part]), "idea_evidence": whole[at]}
                    yield idea | place | found

    return in_batches(IDEA_SOURCES, rows())


def traced_token_rows(calls: Calls, ideas: pl.DataFrame, traced_ideas: pl.DataFrame) -> Iterator[pl.DataFrame]:
    def rows() -> Iterator[Row]:
        for idea, trace in _kept_traces(calls, ideas, traced_ideas.filter(pl.col("sources") > 0)):
            _, traced = trace.by_component(idea["threshold"])
            for part, component in enumerate(trace.components):
                tokens = trace.tokens * traced[:, part, None] * (trace.fields == component)
                for at in np.flatnonzero(tokens.max(axis=0) >= LEAST_TOKEN_EVIDENCE).tolist():
                    (start, end), paper = trace.spans[at], int(tokens[:, at].argmax())
                    token = {"span_start": start, "span_end": end, "text": idea["reply"][start:end]}
                    yield (
                        idea
                        | token
                        | {
                            "number": at + 1,
                            "component": component,
                            "position": paper + 1,
                            "evidence": tokens[paper, at],
                        }
                    )

    return in_batches(TRACED_TOKENS, rows())
