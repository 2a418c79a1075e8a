"""An idea's plan, as Markdown and as plain text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from ...methods.plans.checked_prose import GAP, Prose
from ...stages.ideate.plans import Choice, Plan
from ...studies.errors import counted
from ...studies.escaping import as_markdown
from .markdown import KeyOf, citation
from .shortlist import Cited
from .terminal_text import paper_lists, wrapped


def plan_markdown(plan: Plan, papers: Mapping[str, Cited], key_of: KeyOf) -> str:
    def cite(places: Sequence[int]) -> str:
        return citation(key_of(plan.papers[place - 1]) for place in places)

    def item(choice: Choice, is_baseline: bool) -> str:
        paper = papers[plan.papers[choice.papers[0] - 1]]
        words = [as_markdown(choice.name or ""), f"[{as_markdown(paper.title)}]({paper.link})" * is_baseline]
        return f"- {', from '.join(filter(None, words))} {cite(choice.papers)}"

    blocks = [f"**{name}.** {_written(prose, cite, as_markdown)}" for name, prose in plan.parts.items()]
    for heading, choices, are_baselines in _lists(plan):
        blocks += [f"**{heading}**", "\n".join(item(one, are_baselines) for one in choices)]
    return "\n\n".join(filter(None, [*blocks, as_markdown(_caveat(plan))])) + "\n"


def plan_text(plan: Plan, papers: Mapping[str, Cited]) -> str:
    cited: set[int] = set()

    def cite(places: Sequence[int]) -> str:
        cited.update(places)
        return f"[{', '.join(map(str, places))}]"

    lines = [wrapped(f"{name}: {_written(prose, cite, str.strip)}") for name, prose in plan.parts.items()]
    for heading, choices, _ in _lists(plan):
        lines += [wrapped(heading)]
        for one in choices:
            name = one.name or papers[plan.papers[one.papers[0] - 1]].title
            lines += [wrapped(f"{name} {cite(one.papers)}", "     - ", " " * 7)]
    named = [replace(papers[plan.papers[place - 1]], figure=f"[{place}]") for place in sorted(cited)]
    return "\n".join([*lines, *[paper_lists({"Papers": named})] * bool(named), wrapped(_caveat(plan))])


def _written(prose: Prose, cite: Callable[[Sequence[int]], str], escaped: Callable[[str], str]) -> str:
    """A bracket or a brace right after a citation would make a link of it."""
    text = ""
    for part in prose:
        words = escaped(part) if isinstance(part, str) else cite(part)
        text += words if not words or words[0] in ".,;:!?)" or text.endswith("(") else f" {words}"
    return text.strip()


def _lists(plan: Plan) -> Iterator[tuple[str, list[Choice], bool]]:
    for name, heading, choices in (
        ("baselines", "Baselines", plan.baselines),
        ("data_sets", "Data sets", plan.data_sets),
    ):
        if not choices:
            heading += ": the titles and abstracts of the closest papers give none."
        else:
            heading += ", from the closest papers:" if name in plan.unchosen else ":"
        yield heading, choices, name == "baselines"


def _caveat(plan: Plan) -> str:
    papers = counted(len(plan.papers), "paper")
    told = f"The plan is model-written and unchecked, from the titles and abstracts of {papers}."
    if not plan.removed:
        return told
    has_gaps = any(GAP in part for prose in plan.parts.values() for part in prose if isinstance(part, str))
    marked = f", in the text as {GAP}" * has_gaps
    return f"{told} Names and citations that those do not give were left out ({plan.removed:,}){marked}."
