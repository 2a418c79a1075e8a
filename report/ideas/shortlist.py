"""The shortlist for a reader: in the report, as Markdown and as plain text."""

import textwrap
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

import polars as pl

from ...sources.fields.identifiers import arxiv_id
from ...studies.escaping import as_markdown
from ...studies.sections.ideas import COMPONENTS
from ..elements.numbers import number
from ..elements.study_view import StudyView
from ..elements.wording import spaced


@dataclass(frozen=True)
class Cited:
    """`figure` is its evidence or its similarity, as shown, or empty."""

    title: str
    link: str
    figure: str


@dataclass(frozen=True)
class Entry:
    """`papers` are those that its generator was shown, under headings."""

    idea_id: str
    topic: str
    number: int
    title: str
    parts: dict[str, str]
    papers: dict[str, list[Cited]]
    closest: Cited


def listed_entries(view: StudyView) -> list[Entry]:
    if not view.has("shortlist_papers"):
        return []
    ideas = view.query("from ideas semi join shortlist using (study, idea_id) where study = $study")
    papers = view.query(
        """from papers where study = $study and paper_id in (
               select paper_id from shortlist_papers where study = $study
               union select closest_paper_id from shortlist where study = $study)"""
    )
    return entries(view["shortlist"], view["shortlist_papers"], ideas, papers)


def entries(shortlist: pl.DataFrame, behind: pl.DataFrame, ideas: pl.DataFrame, papers: pl.DataFrame) -> list[Entry]:
    named = papers.filter(pl.col("paper_id").is_in([*behind["paper_id"], *shortlist["closest_paper_id"]]))
    by_id = {row["paper_id"]: row for row in named.with_columns(arxiv=arxiv_id(pl.col("paper_id"))).to_dicts()}
    listed = shortlist.drop_nulls("number").join(ideas.drop("topic"), on="idea_id").sort("topic", "number")
    found = []
    for idea in listed.to_dicts():
        shown = behind.filter(idea_id=idea["idea_id"]).sort("evidence", "similarity", descending=True).to_dicts()
        found.append(
            Entry(
                *(idea[name] for name in ("idea_id", "topic", "number")),
                title=_line(idea["title"]),
                parts={spaced(name).capitalize(): _line(idea[name]) for name in COMPONENTS},
                papers=_under_headings(shown, by_id),
                closest=_cited(by_id[idea["closest_paper_id"]], number(idea["closest_similarity"], 2)),
            )
        )
    return found


def _under_headings(shown: list[dict[str, Any]], papers: dict[str, dict[str, Any]]) -> dict[str, list[Cited]]:
    """A paper that is not traced has no figure, since that would be noise."""
    listed: dict[str, list[Cited]] = {}
    for row in shown:
        proxy = f", as far as the proxy {row['scorer']} tells" if row["proxy"] else ""
        if row["traced"] is None:
            heading = "Most similar of the papers that it was shown (a similarity, not attribution)"
            figure = number(row["similarity"], 2)
        elif row["traced"]:
            heading, figure = f"Drew on{proxy} (evidence in nats)", number(row["evidence"], 0)
        else:
            heading, figure = "Also shown" if shown[0]["traced"] else f"No paper stands out{proxy}. It was shown", ""
        listed.setdefault(heading, []).append(_cited(papers[row["paper_id"]], figure))
    return listed


def _line(text: str) -> str:
    return " ".join(text.split())


def _cited(paper: dict[str, Any], figure: str) -> Cited:
    """A paper with neither an arXiv id nor a DOI links to a search for its title."""
    link = f"https://www.semanticscholar.org/search?{urlencode({'q': paper['title']})}"
    if paper["arxiv"] or paper["doi"]:
        link = f"https://arxiv.org/abs/{paper['arxiv']}" if paper["arxiv"] else f"https://doi.org/{quote(paper['doi'])}"
    year = f" ({paper['published'].year})" if paper["published"] else ""
    return Cited(_line(paper["title"]) + year, link, figure)


def markdown(entry: Entry) -> str:
    def link(paper: Cited) -> str:
        return f"[{as_markdown(paper.title)}]({paper.link})"

    blocks = [f"## {entry.number}. {as_markdown(entry.title)}", f"<!-- {entry.idea_id} -->"]
    blocks += [f"**{name}.** {as_markdown(text)}" for name, text in entry.parts.items()]
    for heading, papers in entry.papers.items():
        blocks += [
            f"{as_markdown(heading)}:",
            "\n".join(f"- {one.figure} ".rstrip() + f" {link(one)}" for one in papers),
        ]
    blocks.append(f"Closest in the library: {link(entry.closest)}, at a similarity of {entry.closest.figure}.")
    return "\n\n".join(blocks) + "\n"


def plain_text(entry: Entry, width: int) -> str:
    def wrapped(text: str, first: str = "   ", later: str = "   ") -> str:
        return textwrap.fill(text, width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False)

    def paper(one: Cited) -> str:
        return f"{wrapped(one.title, f'   {one.figure:>5}  ', ' ' * 10)}\n{' ' * 10}{one.link}"

    lines = [wrapped(entry.title, f"{entry.number}. ")]
    lines += [wrapped(f"{name}: {text}") for name, text in entry.parts.items()]
    for heading, papers in entry.papers.items():
        lines += [wrapped(f"{heading}:"), *map(paper, papers)]
    return "\n".join([*lines, wrapped("Closest in the library, by similarity:"), paper(entry.closest), ""])
