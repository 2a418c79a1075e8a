import csv
import gzip
import json
from datetime import date

import pytest

from fakes.arxiv_source_server import ArxivSourceServer, tarred
from fakes.loopback import Answer
from ideatrace.sources.library import preprint_sources
from ideatrace.stages.audit.focal_papers import read_focal
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.loading import load_study
from ideatrace.studies.schema import Study
from ideatrace.warehouse.fingerprints import settings_hash

FILES = {
    "main.tex": r"\documentclass{article}\title{T}\begin{document}\input{parts/one}\bibliography{r}\end{document}",
    "parts/one.tex": r"\section{Introduction}\cite{b} and \cite{a,b}\section{End}\cite{c}",
    "r.bib": "@book{a,title={A},doi={10.1000/X}}\n@book{b,title={B},eprint={1706.03762v2}}\n@book{c,title={C}}",
}
ALONE = (
    r"\documentclass{article}\begin{document}\section{Introduction}\cite{a}"
    r"\begin{thebibliography}{1}\bibitem{a} A. Bee. Own work. Mind, 2001.\end{thebibliography}\end{document}"
)


@pytest.fixture
def folder(lab):
    for name, text in FILES.items():
        (path := lab.folder / "paper" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return lab.folder / "paper"


@pytest.fixture
def arxiv():
    with ArxivSourceServer() as server:
        yield server


def study(lab, papers, **more):
    return load_study(lab.write({"name": "trial", "citation_audit": {"papers": papers}} | more))


def test_a_file_a_folder_and_an_archive_are_one_paper(lab, calls, folder):
    (lab.folder / "p.tgz").write_bytes(tarred(FILES))
    dated = {"path": "p.tgz", "venue": "ICML", "published": "2024-05-01"}
    audit = study(lab, ["paper/main.tex", "paper", dated])
    papers, references = read_focal(audit, calls)
    assert papers.select("focal_id", "status", "introduction", "venue", "published").rows() == [
        ("paper/main.tex", "ok", "[1] and [1, 2]", "ICML", date(2024, 5, 1))
    ]
    assert references.select("number", "title", "in_introduction", "cited_alone", "arxiv_id", "doi").rows() == [
        (1, "B", True, True, "1706.03762", None),
        (2, "A", True, False, None, "10.1000/x"),
        (3, "C", False, False, None, None),
    ]
    assert Study.model_validate_json(audit.model_dump_json(exclude_unset=True)).citation_audit == audit.citation_audit


@pytest.mark.parametrize("listed", ["paper", "paper/main.tex"])
def test_editing_any_file_of_a_paper_makes_it_stale(lab, folder, listed):
    audit = study(lab, [listed]).citation_audit
    hashes = {settings_hash(audit)}
    for name, text in FILES.items():
        (folder / name).write_text(text + "\n", encoding="utf-8")
        hashes.add(settings_hash(audit))
    (folder / "main.log").write_text("compiled", encoding="utf-8")
    assert len(hashes) == 4 and settings_hash(audit) in hashes


def test_an_input_cannot_leave_its_folder(lab, calls, folder):
    (outside := lab.folder / "private.tex").write_text("PRIVATE", encoding="utf-8")
    (folder / "link.tex").symlink_to(outside)
    (folder / "up").symlink_to(lab.folder)
    inputs = "".join(rf"\input{{{name}}}" for name in ("../private", outside, "link", "up/private"))
    (folder / "parts/one.tex").write_text(r"\section{Introduction}\cite{a}" + inputs, encoding="utf-8")
    papers, _ = read_focal(study(lab, ["paper/main.tex"]), calls)
    assert papers["introduction"][0] == "[1]" and papers["detail"][0].count("Left out") == 4


def test_a_paper_that_cannot_be_read_is_a_row_and_the_rest_go_on(lab, calls, folder):
    good = {
        "id": "p",
        "introduction": r"See [1]–[2] \cite{bee01}.",
        "references": ["A. Bee. Own work. Mind, 2001.", "x"],
    }
    lines = ["{", json.dumps({"title": "No text"}), json.dumps(good), json.dumps(good)]
    (lab.folder / "i.jsonl").write_text("\n".join(lines), encoding="utf-8")
    (lab.folder / "a.pdf").write_bytes(b"%PDF-1.5")
    (folder / "r.bib").unlink()
    papers, references = read_focal(study(lab, ["a.pdf", "paper", "i.jsonl"]), calls)
    assert papers["status"].to_list() == ["unreadable", "no_bibliography", "unreadable", "unreadable", "ok"]
    assert "line 2: introduction" in papers["detail"][3] and papers["introduction"][4] == "See [1, 2] [citation]."
    assert references.select("focal_id", "title", "year").row(0) == ("p", "Own work", 2001)
    assert not calls.problems


def test_a_doubtful_day_is_refused_but_a_reference_may_be_undated(lab, calls):
    paper = {"introduction": "See [1].", "references": [{"title": "Own work", "year": "in press"}]}
    lines = [json.dumps(paper | {"published": day}) for day in ("01/02/2024", "2024-02")]
    (lab.folder / "i.jsonl").write_text("\ufeff" + "\r\n".join(lines), encoding="utf-8")
    papers, references = read_focal(study(lab, ["i.jsonl"]), calls)
    assert papers.select("status", "published").rows() == [("unreadable", None), ("ok", date(2024, 2, 1))]
    assert "2026-07-23" in papers["detail"][0] and references.select("title", "year").rows() == [("Own work", None)]


@pytest.mark.parametrize("wrong", ["nowhere.tex", "arxiv:12", 2212.1186, {"arxiv": {"venue": "ICML"}}])
def test_a_mistaken_item_is_named_before_any_work(lab, wrong):
    with pytest.raises(IdeatraceError, match=r"citation_audit.papers\[1\]"):
        study(lab, [wrong])


def test_arxiv_is_asked_once_and_an_outage_again(lab, calls, arxiv):
    encoded = Answer(gzip.compress(ALONE.encode()), headers={"content-encoding": "gzip"})
    sources = [tarred(FILES), encoded, b"%PDF-1.4", Answer("", 403), Answer("", 404), Answer("", 500)]
    for at, source in enumerate(sources):
        arxiv.add(f"2601.0000{at}")
        arxiv.sources[f"2601.0000{at}"] = source
    audit = study(lab, [f"arXiv:2601.0000{at}" for at in range(7)], services=arxiv.services())
    papers, _ = read_focal(audit, calls)
    assert papers["status"].to_list() == ["ok", "ok", *["no_source"] * 3, "unavailable", "not_found"]
    assert papers.select("title", "published").row(0) == ("Paper 2601.00000", date(2026, 1, 15))
    assert len(calls.problems) == 1 and "HTTP 500" in calls.problems[0]

    arxiv.sources["2601.00005"] = tarred(FILES)
    arxiv.change("2601.00000", title="Revised", version=2)
    arxiv.requests.clear()
    assert read_focal(audit, calls, ask=False)[0]["status"][5] == "unavailable"
    mended, references = read_focal(audit, calls)
    assert mended["status"][5] == "ok" and mended[:5].equals(papers[:5])
    lab.home.library.unlink()
    assert read_focal(audit, calls)[1].equals(references)
    assert [asked.path for asked in arxiv.requests] == ["/src/2601.00005v1"]


def test_a_download_past_the_limit_is_refused(lab, calls, arxiv, monkeypatch):
    monkeypatch.setattr(preprint_sources, "MOST_PACKED", 10)
    arxiv.add("2601.00001")
    arxiv.sources["2601.00001"] = tarred(FILES)
    papers, _ = read_focal(study(lab, ["arxiv:2601.00001"], services=arxiv.services()), calls)
    assert papers["status"][0] == "unreadable" and "limit" in papers["detail"][0]


def test_a_selection_takes_the_venues_papers_and_stays_as_it_was(lab, calls, arxiv):
    said = [
        "Submitted to ICML 2026",
        "9 pages. Accepted at icml2026",
        "ICML 2026 workshop",
        "ICMLA 2026",
        "",
        "ICML 2026",
    ]
    for at, comment in enumerate(said):
        arxiv.add(name := f"2601.0000{at}", journal_ref="Proc. ICML 2026" if at == 4 else "")
        arxiv.sources[name], arxiv.comments[name] = tarred(FILES), comment
    wanted = {"categories": "cs.CL", "from": "2026-01-01", "venue": "ICML 2026", "limit": 2}
    audit = study(lab, [{"arxiv": wanted}], services=arxiv.services())
    papers, _ = read_focal(audit, calls)
    assert papers.select("focal_id", "venue").rows() == [("2601.00001", "ICML 2026"), ("2601.00004", "ICML 2026")]
    arxiv.requests.clear()
    assert read_focal(audit, calls)[0].equals(papers) and not arxiv.requests


def test_real_sources_give_every_cited_key(lab, calls, shared_data):
    root = shared_data / "latex" / "sources"
    manifest = list(csv.DictReader((root / "MANIFEST.csv").read_text(encoding="utf-8").splitlines()))
    papers, references = read_focal(study(lab, [str(root / row["name"] / row["main"]) for row in manifest]), calls)
    assert papers["status"].to_list() == ["ok"] * 6
    counts = references.group_by("focal_id", maintain_order=True).len()["len"]
    assert counts.to_list() == [int(row["cited_keys"]) for row in manifest]
    assert not papers["introduction"].str.contains(r"\\cite|Goodman|GW10|[\ue000-\ue002]").any()


def test_real_introductions_cite_what_their_publishers_marked(lab, calls, shared_data):
    path = shared_data / "latex" / "introductions.jsonl"
    papers, references = read_focal(study(lab, [str(path)]), calls)
    assert papers["status"].to_list() == ["ok"] * 133 and not papers["introduction"].str.contains(r"\\cite").any()
    given = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    marked = {(p["id"], r["number"]) for p in given for r in p["references"] if r["cited_in_introduction"]}
    slots = set(references.filter("in_introduction").select("focal_id", "number").rows())
    # The marks miss the inside of one range, "[8] - [21]".
    assert slots == marked | {("arXiv:2212.11807", number) for number in range(9, 21)}
