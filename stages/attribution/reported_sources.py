"""The sources that generators themselves name, and how often these hold the paper that was measured."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from ...methods.attribution import PERMUTATIONS, Matches, holm
from ...models.asking import ask
from ...models.calls import Calls
from ...models.interface import Request
from ...models.prompts import Prompt
from ...models.replies.idea_form import citing_form, sources_form
from ...models.replies.parsing import MalformedError, parse
from ...studies.schema import Study
from ...studies.sections.ideas import COMPONENTS, IDEA_FIELDS
from ...warehouse.ledger import digest
from ...warehouse.tables.attribution import REPORTED_SOURCES, SOURCE_AGREEMENT
from ..ideas import idea_sampling
from .groups import IdeaGroup

_Row = dict[str, Any]


def report_sources(study: Study, calls: Calls, groups: Sequence[IdeaGroup]) -> pl.DataFrame:
    rows = []
    for generator in study.generators:
        own = [(group, member.idea) for group in groups if group.generator == generator for member in group.members]
        if "during" in generator.reports_sources:
            for group, idea in own:
                try:
                    form = citing_form(len(group.papers), study.ideas.form)
                    values = parse(idea["reply"], idea["format"], form).values
                except MalformedError:
                    values = {}
                rows += _rows(idea["idea_id"], "during", "malformed", values)
        if "after" in generator.reports_sources:
            prompt = Prompt("sources", study.prompts, generator, sources_form(1))
            sampling = idea_sampling(study, generator)
            requests = [
                Request(
                    prompt.render(topic=idea["topic"], papers=group.papers, idea={n: idea[n] for n in IDEA_FIELDS}),
                    sources_form(len(group.papers)),
                    sampling,
                    (idea["set_id"], idea["sample"]),
                    about=idea["idea_id"],
                )
                for group, idea in own
            ]
            for (_, idea), outcome in zip(own, ask(calls, generator, requests, study.ideas.attempts), strict=True):
                rows += _rows(idea["idea_id"], "after", outcome.status, outcome.answer.values if outcome.answer else {})
    return pl.DataFrame(rows, REPORTED_SOURCES.schema)


def _rows(idea_id: str, asked: str, failure: str, values: Mapping[str, Any]) -> Iterator[_Row]:
    """A report is usable whole or not at all."""
    named = {component: values.get(f"{component}_sources") for component in COMPONENTS}
    whole = None not in named.values()
    for component, positions in named.items():
        ending = {"status": "ok", "positions": positions} if whole else {"status": failure}
        yield {"idea_id": idea_id, "asked": asked, "component": component, **ending}


@dataclass
class _Tally:
    groups: int = 0
    matches: Matches | None = None
    compared: Any = field(default_factory=lambda: np.zeros(len(COMPONENTS), dtype=np.int64))
    asked_for: int = 0


def strongest_sources(idea_sources: pl.DataFrame) -> pl.DataFrame:
    """Of each component that has a traced paper, the one with the most evidence."""
    ranked = idea_sources.filter("traced").sort("evidence", "position", descending=[True, False])
    return ranked.unique(["idea_id", "component"], keep="first")


def compare_reports(
    seed: int, idea_leaders: pl.DataFrame, leaders: pl.DataFrame, reports: pl.DataFrame, draws: int = PERMUTATIONS
) -> pl.DataFrame:
    leading = {(idea, name): at for idea, name, at in leaders.select("idea_id", "component", "position").iter_rows()}
    drawn = reports.join(idea_leaders.select("idea_id", "generator", "set_id", "proxy"), on="idea_id")
    drawn = drawn.sort("generator", "set_id", "asked", "idea_id")
    tallies: dict[tuple[str | None, bool], dict[str, _Tally]] = {}
    for (generator, name, proxy, asked), rows in drawn.group_by(
        "generator", "set_id", "proxy", "asked", maintain_order=True
    ):
        named = {(i, c): at for i, c, at in rows.filter(status="ok").select("idea_id", "component", "positions").rows()}
        ideas = list(dict.fromkeys(idea for idea, _ in named))
        compared = np.array([[(idea, c) in leading for c in COMPONENTS] for idea in ideas])
        matches = None
        if len(ideas) > 1 and compared.any():
            included = [[[leading.get((i, c)) in named[j, c] for c in COMPONENTS] for j in ideas] for i in ideas]
            matches = Matches.of(np.array(included), int(digest("reports", seed, generator, name, asked), 16), draws)
        for pool in (generator, None):
            tally = tallies.setdefault((pool, proxy), {}).setdefault(asked, _Tally())
            tally.asked_for += rows["idea_id"].n_unique()
            if matches:
                tally.groups += 1
                tally.matches = tally.matches + matches if tally.matches else matches
                tally.compared += compared.sum(axis=0)
    rows = []
    for (generator, proxy), by_occasion in tallies.items():
        for components in ([None], COMPONENTS):
            family: list[_Row] = [
                _summary(tally, c) | {"asked": asked} for asked, tally in by_occasion.items() for c in components
            ]
            tested = [row for row in family if "p" in row]
            for row, adjusted in zip(tested, holm([row["p"] for row in tested]), strict=True):
                row["p_holm"] = adjusted
            rows += [row | {"generator": generator, "proxy": proxy} for row in family]
    return pl.DataFrame(rows, SOURCE_AGREEMENT.schema).sort(SOURCE_AGREEMENT.key)


def _summary(tally: _Tally, component: str | None) -> _Row:
    places = [at for at, name in enumerate(COMPONENTS) if component in (name, None)]
    compared = int(tally.compared[places].sum())
    row = {"component": component, "groups": tally.groups, "compared": compared}
    row["left_out"] = tally.asked_for * len(places) - compared
    if tally.matches is None or not compared:
        return row
    own, other = (float(total[places].sum()) / compared for total in (tally.matches.own, tally.matches.other))
    return row | {"own": own, "other": other, "p": tally.matches.p_value(places)}
