"""A plan for one idea, whose baselines and data sets are those of the library's papers that its writer was shown."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from ...methods.plans.checked_prose import Prose, ProseCheck
from ...methods.plans.names import abbreviations, data_sets, has_method, is_general, method_name
from ...models.asking import ask, sampling_for
from ...models.calls import Calls
from ...models.interface import Field, Request
from ...models.prompts import Prompt, usual_sampling
from ...models.replies.idea_form import part_names
from ...studies.errors import IdeatraceError
from ...studies.schema import Study
from ...warehouse.subjects import IDEATE_PLANS
from ..literature import ShownPaper

# The papers that are read for names.
NEAREST = 30
# Of those, the papers shown for their methods and the further ones for their data sets: field by field, and in JSON.
_SHOWN = {True: (4, 2), False: (8, 4)}
MOST_CHOSEN = 3
PARTS = ("Hypothesis", "Method", "Main experiment", "Ablation", "Measures", "Risks")


@dataclass(frozen=True)
class Choice:
    """A baseline or a data set, with the places of the papers that give it. A method may have no `name`."""

    name: str | None
    papers: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    """`papers` are the ids of those shown, in order. `unchosen` names the lists that the model left empty, and that
    hold the closest papers' instead. `removed` counts the citations and names that the papers did not bear out."""

    papers: list[str]
    baselines: list[Choice]
    data_sets: list[Choice]
    unchosen: set[str]
    parts: dict[str, Prose]
    removed: int


def write_plan(study: Study, calls: Calls, idea: Mapping[str, Any], nearest: pl.DataFrame) -> Plan:
    """`nearest` are rows of `papers`, the closest to the idea first."""
    generator = next(one for one in study.generators if one.title == idea["generator"])
    by_fields = generator.provider.writes_fields
    texts = nearest.select("title", pl.col("abstract").fill_null(""), "paper_id").rows()
    plain = abbreviations(abstract for _, abstract, _ in texts)
    papers = _to_show([ShownPaper(0, *text) for text in texts], plain, *_SHOWN[by_fields])
    offered = list(dict.fromkeys(name for one in papers for name in data_sets(one.title, one.abstract, plain)))
    form = (
        Field("baselines", "Baselines", "numbers", 1, len(papers)),
        *[Field("data_sets", "Data sets", "list", high=MOST_CHOSEN)] * bool(offered or not by_fields),
        *(Field(label.lower().replace(" ", "_"), label, "sentences") for label in PARTS),
    )
    parts = {label: idea[name] for name, label in part_names(study.ideas.form).items()}
    prompt, context = Prompt("plan", study.prompts, generator, form), study.ideas.context
    values = {"topic": idea["topic"], "title": idea["title"], "parts": parts, "context": context}
    text = prompt.render(papers=papers, data_sets=offered, format=prompt.format, **values)
    sampling = sampling_for(generator, usual_sampling("plan", study.prompts, generator))
    request = Request(text, form, sampling, about=idea["idea_id"])
    [outcome] = ask(replace(calls, table=IDEATE_PLANS, problems=[]), generator, [request], study.ideas.attempts)
    if not outcome.answer:
        raise IdeatraceError(f"{generator.title} wrote no plan ({outcome.status}): {outcome.detail}")
    answer = outcome.answer.values

    known = [idea["topic"], idea["title"], context or "", *(f"{one.title}\n{one.abstract}" for one in papers)]
    check = ProseCheck("\n".join(known), len(papers), " ".join(parts.values()), plain)
    prose = {field.label: check(answer[field.name]) for field in form if field.kind == "sentences"}
    methods = [one for one in papers if has_method(one.title)]
    baselines = [one for one in methods if one.position in (answer["baselines"] or ())]
    # A small model takes any word of an abstract for a data set.
    named = [_data_set(name, papers, offered, strict=by_fields) for name in answer.get("data_sets", ())]
    chosen = list(dict.fromkeys(filter(None, named)))
    return Plan(
        [one.paper_id for one in papers],
        [Choice(method_name(one.title, one.abstract), (one.position,)) for one in baselines or methods][:MOST_CHOSEN],
        [Choice(name, _naming(name, papers)) for name in chosen or offered][:MOST_CHOSEN],
        {name for name, given in (("baselines", baselines), ("data_sets", chosen)) if not given},
        {label: words for label, words in prose.items() if words},
        check.removed + named.count(None),
    )


def _to_show(nearest: Sequence[ShownPaper], plain: set[str], for_methods: int, for_data: int) -> list[ShownPaper]:
    """Few abstracts name a data set, so the closest that do are added."""
    shown = sorted(nearest, key=lambda one: not has_method(one.title))[:for_methods]
    named = {name for one in shown for name in data_sets(one.title, one.abstract, plain)}
    for paper in nearest:
        if len(shown) < for_methods + for_data and (new := {*data_sets(paper.title, paper.abstract, plain)} - named):
            shown.append(paper)
            named |= new
    return [replace(paper, position=position) for position, paper in enumerate(shown, 1)]


def _data_set(written: str, papers: Sequence[ShownPaper], offered: Sequence[str], strict: bool) -> str | None:
    """As a paper spells it, if one names it."""
    name = re.sub(r"(?i)^the |(?: (?:data ?set|benchmark|corpus))?(?: ?[\[(].*)?\.?$", "", written.strip())
    if same := next((one for one in offered if _letters(one) == _letters(name)), None):
        return same
    is_name = name != name.lower() and not is_general(name)
    return name if is_name and not strict and _naming(name, papers) else None


def _letters(name: str) -> str:
    return re.sub(r"[^\w+]", "", name).casefold()


def _naming(name: str, papers: Sequence[ShownPaper]) -> tuple[int, ...]:
    whole = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    return tuple(one.position for one in papers if whole.search(f"{one.title}\n{one.abstract}"))
