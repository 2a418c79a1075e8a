"""A pair with a side in each of two studies: only what both measured in the same way is compared."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from ...studies.errors import IdeatraceError, first_few, joined
from ...studies.model_spec import TRANSPORT_SETTINGS
from ...studies.providers import provider_of
from ...studies.sections.ideas import TEMPLATES, Ideas
from ...studies.sections.literature import Retrieval
from .pairs import Pair, Side
from .published import PublishedResults, Settings

# A model's reply, where it gives one, does not depend on these.
_WITHOUT_BEARING = TRANSPORT_SETTINGS | {
    "label",
    "arm",
    "files",
    "max_tokens",
    "context_length",
    "token_limit_field",
    "int8_on_cpu",
}
_Studies = tuple[PublishedResults, PublishedResults]


def aligned(pair: Pair, studies: _Studies) -> tuple[Pair, list[str]]:
    """The pair on its common topics and instruments, under the first study's names for those; and what is left out."""
    both = f"{studies[0].name} and {studies[1].name}"
    cells, notes = [side.measured.cells for side in pair.sides.values()], []
    topics = [set(side.measured.ideas["topic"]) for side in pair.sides.values()]
    if not (common := topics[0] & topics[1]):
        raise IdeatraceError(f"{both} have no topic in common, and a comparison is paired by topic")
    if others := sorted(topics[0] ^ topics[1]):
        notes.append(f"Topics that only one of {both} has are left out: {first_few(others, 3)}.")
    if others := _unmatched(pair):
        notes.append(f"What only one of {both} has is left out: {first_few(others, 6)}.")

    embedders, unlike = _same_embedders(studies, cells)
    notes += _left_out("embedder", both, unlike, refuse=not embedders and all(own["embedder"].count() for own in cells))
    scores, unlike = _same_scores(studies, cells)
    notes += _left_out("judge and rubric", both, unlike, refuse=not scores and all(c["judge"].count() for c in cells))
    unlike_attribution = _unlike_attribution(pair, studies)
    notes += [f"Attribution is left out: {unlike_attribution}."] if unlike_attribution else []

    def shared(side: Side, place: int) -> Side:
        own = side.measured.cells.filter(pl.col("topic").is_in(sorted(common)))
        parts = [own.drop_nulls("proxy").head(0 if unlike_attribution else len(own))]
        parts += [own.filter(embedder=names[place]).with_columns(embedder=pl.lit(names[0])) for names in embedders]
        parts += [
            own.filter(judge=names[place], metric=metric).with_columns(judge=pl.lit(names[0]))
            for metric, names in scores
        ]
        return replace(side, measured=replace(side.measured, cells=pl.concat(parts)))

    if differing := joined(list(dict.fromkeys(_other_settings(pair, studies)))):
        notes.append(f"{both} also differ in {differing}, so a change may come from that.")
    return Pair(pair.kind, shared(pair.before, 0), shared(pair.after, 1)), notes


def _unmatched(pair: Pair) -> list[str]:
    """The strategies and generators that a side would be paired within, and that the other lacks."""
    first, second = (
        {f"the strategy {name}" for name in side.names.strategies if pair.kind != "strategies"}
        | {
            f"the {'arm' if pair.kind == 'generators' else 'generator'} {name}"
            for name in side.names.titles(pair.kind, side.name)
            if name
        }
        for side in pair.sides.values()
    )
    return sorted(first ^ second)


def _left_out(instrument: str, both: str, reasons: list[str], refuse: bool) -> list[str]:
    why = "; ".join(dict.fromkeys(reasons))
    if refuse:
        raise IdeatraceError(
            f"{both} have no {instrument} in common, so their figures are not on one scale: {why}. "
            f"Give one study the other's {instrument} and run it again, which writes no idea anew"
            + " if you list it under `other_embedders`"
            * (instrument == "embedder")
        )
    return [f"What {both} did not measure with the same {instrument} is left out: {why}."] if reasons else []


def _same_models(
    studies: _Studies, first: dict[str, Settings], second: dict[str, Settings]
) -> tuple[list[tuple[str, str]], list[str]]:
    """The titles in each study of every model that both have, and what is amiss with the others."""
    same: dict[str, str] = {}
    for title, one in first.items():
        alike = [name for name, other in second.items() if not _differences(studies, one, other)]
        if free := [name for name in alike if name not in same.values()]:
            same[title] = title if title in free else free[0]
    reasons, rest = [], {name: other for name, other in second.items() if name not in same.values()}
    for title, one in first.items():
        if title in same:
            continue
        if near := next((name for name, other in rest.items() if name == title or other["model"] == one["model"]), ""):
            reasons.append(f"{title} differs in its {joined(_differences(studies, one, rest.pop(near)))}")
        else:
            reasons.append(f"only {studies[0].name} has {title}")
    return [*same.items()], reasons + [f"only {studies[1].name} has {title}" for title in rest]


def _differences(studies: _Studies, first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    """As for the ledger, a served model is told by its `revision`, or else by its address."""
    if first["model"] != second["model"]:
        return ["model"]
    first, second = (_as_used(study, model) for study, model in zip(studies, (first, second), strict=True))
    return [name for name in first if name in second and name not in _WITHOUT_BEARING and first[name] != second[name]]


def _as_used(study: PublishedResults, model: Mapping[str, Any]) -> Settings:
    asked = f"hf/{model['model'].partition('/')[2]}", model.get("revision") or "main"
    commits = study.rows("model_revisions").where("model = ? and asked = ?", *asked)["revision"]
    used = {**model, "revision": commits[0] if len(commits) else model.get("revision")}
    if function := model.get("function"):
        # Two folders may each have a mine.py.
        used["function"] = study.settings("ideas").get("own_functions", {}).get(function, function)
    unknown = {"base_url"} if model.get("revision") else set()
    unknown |= set() if model.get("dtype") else {"dtype"}
    return {name: value for name, value in used.items() if name not in unknown}


def _same_embedders(studies: _Studies, cells: list[pl.DataFrame]) -> tuple[list[tuple[str, str]], list[str]]:
    first, second = (
        {title: model for title, model in study.embedders.items() if title in own["embedder"]}
        for study, own in zip(studies, cells, strict=True)
    )
    return _same_models(studies, first, second)


def _same_scores(studies: _Studies, cells: list[pl.DataFrame]) -> tuple[list[tuple[str, tuple[str, str]]], list[str]]:
    """Each metric with the titles of a judge that both studies asked for it in the same words."""
    scores, reasons = [], []
    for metric in sorted({*cells[0]["metric"].drop_nulls(), *cells[1]["metric"].drop_nulls()}):
        first, second = (
            {title: _judge(study, title) for title in study.judges if title in own.filter(metric=metric)["judge"]}
            for study, own in zip(studies, cells, strict=True)
        )
        (name, rubric), (_, other) = (_rubric(study, metric) for study in studies)
        if not (first and second):
            having = studies[0 if first else 1]
            reasons.append(f"only {having.name} judged {_rubric(having, metric)[0]}")
        elif differing := [part for part in rubric if rubric[part] != other[part]]:
            reasons.append(f"{name} differs in its {joined(differing)}")
        else:
            judges, unlike = _same_models(studies, first, second)
            scores += [(metric, names) for names in judges]
            reasons += unlike
    return scores, reasons


def _judge(study: PublishedResults, title: str) -> Settings:
    """With the sampling that its study pinned, which holds where the judge sets none."""
    model, pinned = study.judges[title], study.settings("judging")["sampling"].get("judge", {})
    return model | {"pinned sampling": pinned.get(provider_of(model["model"]).sampling)}


def _rubric(study: PublishedResults, metric: str) -> tuple[str, dict[str, Any]]:
    """The metric that is put to the judge, of which this may be a dimension, and all that shapes the question."""
    scale = next(study.rows("metrics").where("metric = ?", metric).iter_rows(named=True), {})
    name, settings = scale.get("part_of") or metric, study.settings("judging")
    judging = settings.get("judging") or {}
    entry = next((one for one in judging.get("metrics", ()) if isinstance(one, dict) and one["name"] == name), {})
    search = judging.get("search") if scale.get("against") == "prior_work" else None
    search = search and search | {"model": search["model"] and search["model"]["model"]}
    return name, {
        "prompt": (_prompt(settings, name, entry.get("rubric")), _prompt(settings, "answer_format")),
        "scale": [scale.get(column) for column in ("low", "high", "against")],
        "search for prior work": search and (search, search["in"] == "corpus" and study.corpus),
    }


def _prompt(settings: Settings, name: str, file: str | None = None) -> str | None:
    file = file or settings["prompts"].get(name)
    if name == "idea":
        name = TEMPLATES[settings["ideas"].get("form", "standard")]
    return settings.get("own_templates", {}).get(file, file) if file else settings["templates"].get(name)


def _unlike_attribution(pair: Pair, studies: _Studies) -> str | None:
    attributed = [side.measured.cells["proxy"].count() > 0 for side in pair.sides.values()]
    if attributed[0] != attributed[1]:
        return f"only {studies[attributed[1]].name} has it"
    first, second = ((study.settings("attribution").get("attribution") or {}).get("proxy") for study in studies)
    by_proxy = all(side.measured.proxied & set(pair.matches[f"{end}_generator"]) for end, side in pair.sides.items())
    if by_proxy and first and second and (differing := _differences(studies, first, second)):
        return f"the proxies of {studies[0].name} and {studies[1].name} differ in their {joined(differing)}"
    return None


def _other_settings(pair: Pair, studies: _Studies) -> Iterator[str]:
    """What shapes the ideas, beside what is compared."""
    first, second = (study.settings("ideas") for study in studies)
    if studies[0].corpus != studies[1].corpus:
        yield "their papers"
    if first["embedder"] and second["embedder"] and _differences(studies, first["embedder"], second["embedder"]):
        yield "the embedder that retrieves"
    if _prompt(first, "idea") != _prompt(second, "idea"):
        yield "the prompt for an idea"
    for section, usual in (("retrieval", Retrieval()), ("ideas", Ideas())):
        # A study that was published before a setting existed ran as under its default.
        ours, theirs = (usual.model_dump(mode="json") | settings[section] for settings in (first, second))
        names = sorted(ours.keys() & theirs.keys() - {"strategies"})
        yield from (f"{section}.{name}" for name in names if ours[name] != theirs[name])
    for titles in pair.matches["before_generator", "after_generator"].unique(maintain_order=True).rows():
        one, other = (side.names.generators[t] for side, t in zip(pair.sides.values(), titles, strict=True))
        if one.settings and other.settings and pair.kind != "generators":
            yield from (f"the {name} of {one.label}" for name in _differences(studies, one.settings, other.settings))
        if one.arm and one.arm == other.arm and pair.kind != "arms":
            files = one.settings["arm"]["prompt"], other.settings["arm"]["prompt"]
            if any(files) and _prompt(first, "idea", files[0]) != _prompt(second, "idea", files[1]):
                yield f"the prompt of the arm {one.arm}"
    for name in pair.matches["before_strategy"].unique(maintain_order=True) if pair.kind != "strategies" else ():
        if _own_function(first, name) != _own_function(second, name):
            yield f"the function of {name}"


def _own_function(settings: Settings, strategy: str) -> str | None:
    """Its version."""
    own = {one["name"]: one["function"] for one in settings["retrieval"]["strategies"] if isinstance(one, dict)}
    return settings.get("own_functions", {}).get(own.get(strategy))
