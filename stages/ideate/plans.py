"""A plan for one idea, whose baselines and data sets are those of the library's papers that its writer was shown."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from ...methods.plans.checked_prose import Prose, ProseCheck
from ...methods.plans.names import abbreviations, contribution, data_sets, has_method, is_general, method_name
from ...models.asking import ask, sampling_for
from ...models.calls import Calls
from ...models.interface import Field, Request
from ...models.prompts import Prompt, usual_sampling
from ...models.replies.idea_form import part_names, without_paper_numbers
from ...studies.errors import IdeatraceError
from ...studies.schema import Study
from ...warehouse.subjects import IDEATE_PLANS
from ..literature import ShownPaper

# The papers that are read for names.
NEAREST = 30
MOST_CHOSEN = 3
# The papers from which a model that writes JSON chooses: for their methods, and further ones for their data sets.
_TO_CHOOSE_FROM = 8, 4
# The first words of each sentence, without which a small model sums up a paper instead.
_OPENINGS = {
    "Hypothesis": ("We expect that",),
    "Method": ("First, we", "Then we", "Finally, we"),
    "Main experiment": ("We compare the new method with {baselines}{data_sets}, keeping", "It should gain most when"),
    "Ablation": ("To show where the gain comes from, we replace",),
    "Measures": ("We measure", "The idea is refuted if"),
    "Risks": ("The main risk is that", "If that happens, we will"),
}


@dataclass(frozen=True)
class Choice:
    """A baseline or a data set, with the places of the papers that give it. A method may have no `name`."""

    name: str | None
    papers: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    """`papers` are the ids of those shown, in order. `unchosen` names the lists that hold the closest papers' and not
    the model's choice. `removed` counts the citations and names that the papers did not bear out."""

    papers: list[str]
    baselines: list[Choice]
    data_sets: list[Choice]
    unchosen: set[str]
    parts: dict[str, Prose]
    removed: int


def write_plan(study: Study, calls: Calls, idea: Mapping[str, Any], nearest: pl.DataFrame) -> Plan:
    """`nearest` are rows of `papers`, the closest to the idea first.

    A model that writes field by field is told its baselines and data sets, since a small one only counts 1, 2, 3.
    """
    generator = next(one for one in study.generators if one.title == idea["generator"])
    chooses = not generator.provider.writes_fields
    parts = {label: without_paper_numbers(idea[name]) for name, label in part_names(study.ideas.form).items()}
    own, context = " ".join(parts.values()), study.ideas.context
    texts = nearest.select("title", pl.col("abstract").fill_null(""), "paper_id").rows()
    plain = abbreviations(abstract for _, abstract, _ in texts)
    papers, offered = _to_show([ShownPaper(0, *text) for text in texts], plain, f"{own} {context or ''}", chooses)
    methods = [one for one in papers if has_method(one.title)]

    form = _json_form(len(papers)) if chooses else _guided_form(methods[:MOST_CHOSEN], offered)
    prompt = Prompt("plan", study.prompts, generator, form)
    shown = papers if chooses else [replace(one, abstract=contribution(one.abstract)) for one in papers]
    values = {"topic": idea["topic"], "title": idea["title"], "parts": parts, "context": context}
    text = prompt.render(papers=shown, data_sets=offered, format=prompt.format, **values)
    sampling = sampling_for(generator, usual_sampling("plan", study.prompts, generator))
    request = Request(text, form, sampling, about=idea["idea_id"])
    [outcome] = ask(replace(calls, table=IDEATE_PLANS, problems=[]), generator, [request], study.ideas.attempts)
    if not outcome.answer:
        raise IdeatraceError(f"{generator.title} wrote no plan ({outcome.status}): {outcome.detail}")
    answer = outcome.answer.values

    known = [idea["topic"], idea["title"], context or "", *(f"{one.title}\n{one.abstract}" for one in papers)]
    check = ProseCheck("\n".join(known), len(papers), own, plain)
    prose = {field.label: check(answer[field.name]) for field in form if field.kind == "sentences"}
    baselines = [one for one in methods if one.position in (answer.get("baselines") or ())]
    named = [_data_set(name, papers, offered) for name in answer.get("data_sets", ())]
    chosen = list(dict.fromkeys(filter(None, named)))
    return Plan(
        [one.paper_id for one in papers],
        [Choice(method_name(one.title, one.abstract), (one.position,)) for one in baselines or methods][:MOST_CHOSEN],
        [Choice(name, _naming(name, papers)) for name in chosen or offered][:MOST_CHOSEN],
        {name for name, given in (("baselines", baselines), ("data_sets", chosen)) if not given},
        {label: words for label, words in prose.items() if words},
        check.removed + named.count(None),
    )


def _to_show(
    nearest: Sequence[ShownPaper], plain: set[str], wished: str, to_choose_from: bool
) -> tuple[list[ShownPaper], list[str]]:
    """The papers, and their data sets, those that `wished` names first. Few abstracts name one, so more are added."""
    for_methods, for_data = _TO_CHOOSE_FROM if to_choose_from else (MOST_CHOSEN, MOST_CHOSEN)
    shown = sorted(nearest, key=lambda one: not has_method(one.title))[:for_methods]
    first: dict[str, tuple[str, ShownPaper]] = {}
    for paper in nearest:
        for name in data_sets(paper.title, paper.abstract, plain):
            first.setdefault(_letters(name), (name, paper))
    offered = []
    for name, paper in sorted(first.values(), key=lambda one: not _whole(one[0]).search(wished)):
        if (paper in shown or len(shown) < for_methods + for_data) and (to_choose_from or len(offered) < for_data):
            shown += [paper] * (paper not in shown)
            offered.append(name)
    return [replace(paper, position=position) for position, paper in enumerate(shown, 1)], offered


def _json_form(papers: int) -> tuple[Field, ...]:
    lists = Field("baselines", "Baselines", "numbers", 1, papers), Field("data_sets", "Data sets", "list")
    return (*lists, *map(_prose_field, _OPENINGS))


def _guided_form(baselines: Sequence[ShownPaper], offered: Sequence[str]) -> tuple[Field, ...]:
    numbers = ", ".join(str(one.position) for one in baselines)
    given = {
        "baselines": f"the baselines [{numbers}]" if baselines else "a version without it",
        "data_sets": f" on {' and '.join(offered[:2])}" if offered else "",
    }
    return tuple(
        replace(_prose_field(label), openings=tuple(opening.format(**given) for opening in openings))
        for label, openings in _OPENINGS.items()
    )


def _prose_field(label: str) -> Field:
    return Field(label.lower().replace(" ", "_"), label, "sentences")


def _data_set(written: str, papers: Sequence[ShownPaper], offered: Sequence[str]) -> str | None:
    """As a paper spells it, if one names it."""
    name = re.sub(r"(?i)^the |(?: (?:data ?set|benchmark))?(?: ?[\[(].*)?\.?$", "", written.strip())
    if same := next((one for one in offered if _letters(one) == _letters(name)), None):
        return same
    return name if name != name.lower() and not is_general(name) and _naming(name, papers) else None


def _letters(name: str) -> str:
    return re.sub(r"[^\w+]", "", name).casefold()


def _naming(name: str, papers: Sequence[ShownPaper]) -> tuple[int, ...]:
    return tuple(one.position for one in papers if _whole(name).search(f"{one.title}\n{one.abstract}"))


def _whole(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
