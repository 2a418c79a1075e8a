"""The Markdown file of `ideatrace ideate`, and the BibTeX file beside it."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import bibtexparser
import pytest
from markdown_it import MarkdownIt

from ideatrace.orchestration.commands import ideate_outputs
from ideatrace.orchestration.commands.ideate_outputs import Outputs
from ideatrace.report.ideas.shortlist import Entry, citable
from ideatrace.sources.papers.merging import merge
from ideatrace.sources.papers.paper_files import read_papers
from ideatrace.studies.ideation import IdeationRequest
from ideatrace.warehouse.home import Home
from ideatrace.warehouse.records.ideations import Ideation

OWN = r"""@Article{Byron:43a,
  author = {Byron, Ada and G{\"o}del, Kurt}, title = {Notes on the {E}ngine}, year = 1843, month = aug,
  journal = sm # " (London)", pages = {666--731}, file = {C:\papers\notes.pdf}, myrating = {5 of 5}
}"""
BIB = rf"""@preamble{{"\providecommand{{\noopsort}}[1]{{}}"}}
@string{{sm = "Scientific Memoirs"}}
@proceedings{{volume, title = {{Proceedings on Looms}}, year = 1850}}
{OWN}
@inproceedings{{DBLP:conf/looms/Jacquard50+, author = {{Jacquard, Joseph}}, title = {{Cards}}, crossref = {{volume}}}}
@misc{{byron:43A, author = {{Babbage, Charles}}, title = {{On the Economy of Machinery}}, year = 1832, note = {{mine}}}}
@misc{{title = {{Keyless weaving}}, author = {{Doe, Jo}}, year = 2001}}
@misc{{x](javascript:alert(1)), title = {{Bracketed looms}}, author = {{Roe, Al}}, year = 2002}}
@misc{{unnamed, title = {{Never named}}, year = 2003}}
"""
SECOND = {"title": "Second", "author": [{"family": "Li"}]}
ZOTERO = "Key,Item Type,Title,Author"
HOSTILE = "50% of {a} \\input {x} & <b>_y_ @someone ^2^ [z](javascript:1) {onclick=alert(1)}"


class Run:
    """A new command on a library, in which the ideas name the papers that the test chooses."""

    def __init__(self, folder, file, content):
        (path := folder / file).write_text(content, encoding="utf-8")
        papers = merge([read_papers(path, [])], []).papers
        study = SimpleNamespace(name="looms", corpus=SimpleNamespace(sources=[SimpleNamespace(listing=path)]))
        calls, ideation = SimpleNamespace(home=Home(folder / "home")), Ideation(request=IdeationRequest(topic="Looms"))
        self.outputs = Outputs(study, calls, ideation, SimpleNamespace(papers=papers), ["A note."])
        self.page, self.bib = self.outputs.markdown, self.outputs.markdown.with_suffix(".bib")
        self.papers = sorted(citable(papers).values(), key=lambda one: one.title)

    def entry(self, number, *starts, title="An idea"):
        named = [one for one in self.papers if one.title.startswith(starts or "")]
        return Entry(
            f"{number:020x}", "Looms", number, title, {"Gap": title}, {"It was shown": named}, False, named[:1]
        )

    def text(self):
        return self.page.read_bytes().decode(errors="replace")

    def keys(self):
        """By the first word of the title beside them."""
        return dict(re.findall(r"(?m)^- \[(\w+).* \[@\{?(\S+?)\}?\]\r?$", self.text()))

    def entries(self):
        read = bibtexparser.parse_string(self.bib.read_text(encoding="utf-8"))
        assert not read.failed_blocks
        return {entry.key: entry for entry in read.entries}


def bibtex_run(folder):
    run = Run(folder, "mine.bib", BIB)
    run.outputs.save([run.entry(1, "Notes", "Cards", "On the", "Keyless", "Bracketed", title=HOSTILE)])
    return run


def table_run(folder):
    rows = [
        {
            "title": HOSTILE,
            "authors": ["Müller, J.", "Smith J.", "Research and Co"],
            "doi": "10.1000/a{b_c",
            "year": 2020,
        },
        {"title": "The Large Loom", "authors": ["Wei Wang"], "year": 2023, "id": "2301.00001", "venue": "R&D Workshop"},
        {"title": "Large Cards }", "authors": ["Li Wang"], "year": 2023, "id": "2301.00002"},
        {"title": "織機"},
    ]
    run = Run(folder, "mine.jsonl", "\n".join(map(json.dumps, rows)))
    run.outputs.save([run.entry(1)])
    return run


def test_a_bibtex_library_gives_its_keys_and_its_entries_whole(tmp_path):
    run = bibtex_run(tmp_path)
    assert run.keys() == {
        "Notes": "Byron:43a",
        "Cards": "DBLP:conf/looms/Jacquard50+",
        "On": "babbage1832economy",
        "Keyless": "doe2001keyless",
        "Bracketed": "roe2002bracketed",
    }
    assert list(run.entries())[-1] == "volume" and set(run.entries()) == {*run.keys().values(), "volume"}
    text = run.bib.read_text(encoding="utf-8")
    assert OWN.replace('sm # " (London)"', "{Scientific Memoirs (London)}") in text and text.startswith("@preamble")
    assert run.entries()["babbage1832economy"]["note"] == "mine"
    assert not re.search('<b>|href="javascript', MarkdownIt().render(run.text()))


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("a.ris", "TY  - JOUR\nID  - own_1\nTI  - First\nER  - \nTY  - JOUR\nTI  - Second\nAU  - Li, W.\nER  - \n"),
        ("a.json", json.dumps([{"id": "http://x/1", "citation-key": "own_1", "title": "First"}, SECOND])),
        ("b.json", json.dumps([{"id": "own_1", "title": "First"}, SECOND | {"id": "a b"}])),
        ("a.csv", f'{ZOTERO},Extra\nA,,,,bibtex: no\nB,,First,,"PMID: 1\nCitation Key: own_1"\nC,,Second,Li,\n'),
        ("b.csv", f"{ZOTERO},Citation Key\nB2,book,First,,own_1\nC3,book,Second,Li,\n"),
    ],
)
def test_other_formats_give_their_keys(tmp_path, file, content):
    run = Run(tmp_path, file, content)
    run.outputs.save([run.entry(1)])
    assert run.keys() == {"First": "own_1", "Second": "lisecond"}
    assert {key: entry["title"] for key, entry in run.entries().items()} == {"own_1": "{First}", "lisecond": "{Second}"}


def test_a_made_key_is_unique_and_stays_with_its_paper_as_the_library_changes(tmp_path):
    first = table_run(tmp_path)
    keys = {"50": "muller2020input", "The": "wang2023large", "Large": "wang2023large-b", "織機": "anon"}
    assert first.keys() == keys
    rows = ["id,title,authors,year", "2301.00000,Largely new: large,X Wang,2023", "2301.00002,Large Cards,Li Wang,2023"]
    later = Run(tmp_path, "mine.csv", "\n".join([*rows, "2212.00001,A Large Shuttle,Bo Wang,2023"]))
    later.outputs.save([later.entry(2, "A Large", "Large C")])
    assert later.keys() == keys | {"A": "wang2023large-c"} and set(later.entries()) == set(later.keys().values())
    assert later.entries()["wang2023large"]["booktitle"] == r"R\&D Workshop"


def test_remarks_are_safe_and_their_citations_resolve(tmp_path):
    run = Run(tmp_path, "mine.bib", BIB)
    one, two, three = run.entry(1, "Notes"), run.entry(2, "Keyless"), run.entry(3, "Notes")
    run.outputs.save([one, two])
    text = run.page.read_bytes().replace(b"An idea\n", b"An idea\n\nCaf\xe9, as @unnamed says. me@volume\n", 1)
    edited = text.replace(b"[@doe2001keyless]", b"[@doe2001keyless] READ THIS", 1).replace(b"\n", b"\r\n") + b"Last"
    run.page.write_bytes(edited)
    run.outputs.save([one, two])
    assert run.page.read_bytes() == edited and list(run.entries()) == ["unnamed", "Byron:43a", "doe2001keyless"]

    traced = [replace(idea, papers={"Drew on": idea.closest}, attributed=True) for idea in (one, two)]
    run.outputs.save([*traced, three])
    after = run.page.read_bytes()
    first, second, third = after.split(b"\r\n## ")[1:]
    assert b"Caf\xe9, as @unnamed" in first and b"Drew on" in first and b"It was shown" not in first
    assert re.search(rb"(?s)It was shown.*READ THIS.*Drew on.*Last\r\n$", second) and b"It was shown" in third
    assert b"\n" not in after.replace(b"\r\n", b"")
    for again in (traced, [one, two, three]):
        run.outputs.save(again)
        assert run.page.read_bytes() == after
    assert run.outputs.ideation.shown == [idea.idea_id for idea in (one, two, three)]


def test_an_interrupt_between_the_files_leaves_every_key_resolved(tmp_path, monkeypatch):
    run, write = Run(tmp_path, "mine.bib", BIB), ideate_outputs._write
    run.outputs.save([run.entry(1, "Notes")])
    before = run.text()

    def interrupted(path, text):
        if path == run.page:
            raise KeyboardInterrupt
        write(path, text)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ideate_outputs, "_write", interrupted)
        run.outputs.save([run.entry(2, "Keyless")])
    assert run.text() == before and "Byron:43a" in run.entries() and len(run.outputs.ideation.shown) == 1


@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
@pytest.mark.parametrize("begin", [bibtex_run, table_run])
def test_pandoc_resolves_every_key(tmp_path, begin):
    run = begin(tmp_path)
    command = ["pandoc", "--citeproc", "--fail-if-warnings", "--wrap=none", run.page.name]
    page = subprocess.run(command, cwd=run.page.parent, capture_output=True, encoding="utf-8", check=True).stdout
    assert set(re.findall(r'id="ref-([^"]+)"', page)) == set(run.keys().values())
    assert not re.search(r'<b>|<sup>|<\w[^>]* (?:href="javascript|onclick)', page)
    expected = "Proceedings on Looms" if begin is bibtex_run else r"50% of {a} \input {x} &amp;"
    assert expected in page.partition('id="refs"')[2]
