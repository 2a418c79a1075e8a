"""The instances stage: choose targets, keep their sources by role, give each a gold card, and look for leaks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

import polars as pl

from ....methods.matching.titles import title_key
from ....models.calls import Calls
from ....models.idea_sets.cards import CARD_FIELDS, Card, Instance, SourcePaper
from ....models.prompts import JSON_WRITER, Prompt
from ....sources.files.formats import opened
from ....sources.papers.records import STARTER
from ....studies.errors import IdeatraceError, counted
from ....studies.schema import Study
from ....studies.sections.idea_sets import Instances
from ....warehouse.tables.idea_sets import INSTANCE_SOURCES, INSTANCES
from .choice import choose
from .domains import with_domains
from .drafts import CORPUS, Draft, Paper, first_words
from .gold_cards import GOLD_FORM, with_gold
from .leakage import first_run_in, gold_runs, leak_messages, leaks, plain
from .roles import ROLE_FORM, kept_by_role, label_roles

TOO_FEW = "too_few_sources"
_Shown = Callable[[Paper], str]


def source_roles_table(study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame) -> pl.DataFrame:
    assert study.instances
    drafts = choose(study.instances, study.seed, papers, citations, [])
    return label_roles(study.instances, study.prompts, calls, drafts, citations)


def build_instances(
    study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame, source_roles: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, list[str]]:
    """`instances`, `instance_sources`, and sentences that name the instances which will fail its checks."""
    settings = study.instances
    assert settings
    drafts = kept_by_role(settings, choose(settings, study.seed, papers, citations, calls.notes), source_roles)
    drafts = [_counted(settings, draft) for draft in drafts]
    asked = [draft for draft in drafts if draft.origin == CORPUS and draft.status == "ok"]
    summarised = set(papers.filter(source=STARTER)["paper_id"])
    written = {draft.instance_id: draft for draft in with_gold(settings, study.prompts, calls, asked, summarised)}
    shown = _showing(settings)
    drafts = [_with_sources(settings, written.get(draft.instance_id, draft), shown) for draft in drafts]
    template = ""
    if study.prompts.cards:
        with opened(study.prompts.cards) as text:
            template = plain(text.read())
    rows = [_row(settings, draft, shown, template) for draft in with_domains(study, calls, papers, drafts)]
    instances, sources = pl.DataFrame(rows, INSTANCES.schema), _source_rows(settings, drafts)
    found = leaks(instances, sources)
    if settings.drop_leaks:
        leaking = pl.col("instance_id").is_in([name for names in found.values() for name in names])
        instances = instances.with_columns(status=pl.when(leaking).then(pl.lit("leaks")).otherwise("status"))
        sources, found = sources.remove(leaking), {}
    calls.notes.extend(_notes(instances, sources))
    return instances, sources, list(leak_messages(instances, found))


def instance_sources_table(
    study: Study, papers: pl.DataFrame, citations: pl.DataFrame, source_roles: pl.DataFrame, instances: pl.DataFrame
) -> pl.DataFrame:
    """The sources that `build_instances` chose, found again from the stored gold cards without any call."""
    settings = study.instances
    assert settings
    usable = instances.filter(status="ok").select("instance_id", *CARD_FIELDS).iter_rows()
    golds = {name: Card(gap, claim, method) if claim else None for name, gap, claim, method in usable}
    drafts = kept_by_role(settings, choose(settings, study.seed, papers, citations, []), source_roles)
    drafts = [replace(draft, gold=golds[draft.instance_id]) for draft in drafts if draft.instance_id in golds]
    shown = _showing(settings)
    return _source_rows(settings, [_with_sources(settings, draft, shown) for draft in drafts])


def _showing(settings: Instances) -> _Shown:
    """Most sources serve many targets."""
    return cache(lambda paper: plain(f"{paper.title} {first_words(paper.abstract, settings.source_words)}"))


def _counted(settings: Instances, draft: Draft) -> Draft:
    too_few = draft.origin == CORPUS and draft.status == "ok" and len(draft.candidates) < settings.least_sources
    return replace(draft, status=TOO_FEW) if too_few else draft


def _with_sources(settings: Instances, draft: Draft, shown: _Shown) -> Draft:
    """Its candidates cut down to its sources. An imported instance stays as its benchmark defines it."""
    if draft.origin != CORPUS:
        return draft
    runs = gold_runs(draft.gold, settings.leak_words)
    safe = (paper for paper in draft.candidates if not first_run_in(runs, shown(paper)))
    return _counted(settings, replace(draft, candidates=tuple(islice(safe, settings.most_sources))))


def _row(settings: Instances, draft: Draft, shown: _Shown, template: str) -> dict[str, Any]:
    texts = {f"source {at}": shown(paper) for at, paper in enumerate(draft.candidates, 1)} | {"prompts.cards": template}
    runs = gold_runs(draft.gold, settings.leak_words)
    found = (f'"{run}" in {place}' for place, text in texts.items() if (run := first_run_in(runs, text)))
    writer = "imported" if draft.origin != CORPUS else settings.labeller.title if settings.labeller else "abstract"
    return {
        "instance_id": draft.instance_id,
        "target_id": draft.target.paper_id,
        "title": draft.target.title or None,
        "title_key": title_key(draft.target.title) or None,
        "published": draft.target.published,
        "split": draft.split,
        "domain": draft.domain,
        "origin": draft.origin,
        "status": draft.status,
        **(dict(zip(CARD_FIELDS, draft.gold.parts, strict=True), gold_by=writer) if draft.gold else {}),
        "gold_shown": next(found, None),
    }


def _source_rows(settings: Instances, drafts: Sequence[Draft]) -> pl.DataFrame:
    abstract = cache(lambda text: first_words(text, settings.source_words))
    key = cache(lambda title: title_key(title) or None)
    rows = [
        (draft.instance_id, at, one.paper_id, one.title, abstract(one.abstract), one.published, key(one.title))
        for draft in drafts
        if draft.status == "ok"
        for at, one in enumerate(draft.candidates, 1)
    ]
    return pl.DataFrame(rows, INSTANCE_SOURCES.schema, orient="row")


def _notes(instances: pl.DataFrame, sources: pl.DataFrame) -> list[str]:
    usable, notes = instances.filter(status="ok"), []
    if causes := instances.remove(status="ok")["status"].value_counts().sort("status").rows():
        listed = ", ".join(f"{count:,} {status}" for status, count in causes)
        notes.append(f"Of {counted(instances.height, 'instance')}, {usable.height:,} can be used. Left out: {listed}.")
    undated = usable["published"].null_count(), sources["published"].null_count()
    if any(undated):
        notes.append(
            f"{counted(undated[0], 'imported target')} and {counted(undated[1], 'source')} have no date, so the checks "
            "for leakage by date pass over them."
        )
    return notes


def instances_of(instances: pl.DataFrame, instance_sources: pl.DataFrame, split: str | None = None) -> list[Instance]:
    """The usable ones, of one split or of all, by id."""
    sources: dict[str, list[SourcePaper]] = {}
    ordered = instance_sources.sort("instance_id", "position")
    for name, *paper in ordered.select("instance_id", "position", "title", "abstract", "paper_id").iter_rows():
        sources.setdefault(name, []).append(SourcePaper(*paper))
    usable = instances.filter(status="ok", **{"split": split} if split else {}).sort("instance_id")
    return [
        Instance(
            row["instance_id"],
            tuple(sources[row["instance_id"]]),
            None if row["claim"] is None else Card(row["gap"], row["claim"], row["method"]),
            *(row[name] for name in ("target_id", "split", "published", "domain")),
        )
        for row in usable.iter_rows(named=True)
    ]


def check_instance_prompts(study: Study) -> None:
    texts = ("One", "Other")
    if file := study.prompts.gold:
        gold = Prompt("gold", study.prompts, JSON_WRITER, GOLD_FORM)
        words = study.instances and study.instances.gold_words
        if len({gold.render(title="Title", abstract=text, words=words) for text in texts}) == 1:
            raise IdeatraceError(f"{file}: it does not show `abstract`, which the gold card is written from")
    if file := study.prompts.roles:
        roles = Prompt("roles", study.prompts, JSON_WRITER, ROLE_FORM)
        one, other = (Paper(text, text, text, None) for text in texts)
        if len({roles.render(target=one, source=source, sentences=[]) for source in (one, other)}) == 1:
            raise IdeatraceError(f"{file}: it does not show `source`, the work whose role is asked for")
        citing = {roles.render(target=one, source=other, sentences=[text]) for text in texts}
        if study.instances and study.instances.contexts and len(citing) == 1:
            raise IdeatraceError(f"{file}: it does not show `sentences`, so instances.contexts would have no effect")
