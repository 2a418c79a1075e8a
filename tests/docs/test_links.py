"""The manual's links, read as GitHub reads them."""

from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from reference_pages import anchor

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@cache
def parsed(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


@cache
def anchors(page):
    tokens = parsed(page)
    headings = [tokens[at + 1].children for at, token in enumerate(tokens) if token.type == "heading_open"]
    counts = Counter(anchor("".join(part.content for part in parts)) for parts in headings)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def links(page):
    """Each relative link and image: as written, the file that it names, and its anchor."""
    for part in (part for token in parsed(page) for part in token.children or ()):
        if (written := part.attrGet("href") or part.attrGet("src")) and not (url := urlsplit(written)).scheme:
            yield written, (page.parent / unquote(url.path)).resolve() if url.path else page, unquote(url.fragment)


def broken(page):
    return [
        written
        for written, target, heading in links(page)
        if not target.exists() or (heading and target.suffix == ".md" and heading not in anchors(target))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert broken(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    (tmp_path / "other.md").write_text("# The `a.b` step\n\n## Twice\n\n## Twice\n\n```sh\n# Comment\n```\n")
    sound = ["other.md#the-ab-step", "other.md#twice-1", "#here", "https://example.org/gone.md"]
    unsound = ["gone.md", "other.md#twice-2", "other.md#comment", "#there"]
    rows = "".join(f"| [a link]({target}) |\n" for target in (*sound, *unsound))
    (tmp_path / "page.md").write_text(f"# Here\n\n| Links |\n|---|\n{rows}\n![A picture](gone.png) `[code](gone)`\n")
    assert broken(tmp_path / "page.md") == [*unsound, "gone.png"]


def test_the_readme_links_every_guide_and_leads_to_every_page():
    reached = {target for _, target, _ in links(ROOT / "README.md")}
    guides = set((ROOT / "docs" / "guides").glob("*.md"))
    assert guides and guides - reached == set()
    reached |= {target for page in reached & set(PAGES) for _, target, _ in links(page)}
    assert set(PAGES[1:]) - reached == set()
