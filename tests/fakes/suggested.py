"""A small audit: one paper with three slots, an index of three works, and a model's replies."""

import json
import re
from datetime import date

import polars as pl

from fakes.openai_server import completion, prompt_of
from ideatrace.studies.schema import Study
from ideatrace.warehouse.tables.audit import FOCAL_PAPERS, FOCAL_REFERENCES

WORKS = {"w1": "Sparse Widgets for Parsing", "w2": "A Theory of Dense Gadgets", "w3": "Sprockets Considered Useful"}
INTRODUCTION = "Widgets parse [1]. Gadgets are dense [2], and sprockets help [2, 3]."
PAPERS = pl.DataFrame(
    [
        {"focal_id": "p", "source": "p.tex", "status": "ok", "title": "On Machines", "authors": ["Ada Byron"]}
        | {"abstract": "We study machines.", "introduction": INTRODUCTION, "published": date(2024, 3, 1)},
        {"focal_id": "broken", "source": "broken.tex", "status": "unreadable", "authors": []},
    ],
    FOCAL_PAPERS.schema,
)
REFERENCES = pl.DataFrame(
    [
        {"focal_id": "p", "number": number, "in_introduction": number < 4, "cited_alone": number < 3}
        | {"title": title, "authors": ["Alan Turing"], "year": 2020}
        for number, title in enumerate([*WORKS.values(), None], 1)
    ],
    FOCAL_REFERENCES.schema,
)


def audit_study(folder, seed=0, prompts=None, services=None, **audit):
    lines = [f"{name},{title},Alan Turing,2020,{10 * int(name[1])}" for name, title in WORKS.items()]
    (folder / "index.csv").write_text("\n".join(["id,title,authors,year,citation_count", *lines]))
    (folder / "links.csv").write_text("citing_id,cited_id\nw2,w1\n")
    references = REFERENCES.select("number", "title", "authors", "year", cited_in_introduction="in_introduction")
    paper = PAPERS.select("title", "authors", "abstract", "introduction", id="focal_id").row(0, named=True)
    (folder / "papers.jsonl").write_text(json.dumps(paper | {"references": references.head(3).to_dicts()}))
    section = {"papers": ["papers.jsonl"], "index": {"file": "index.csv", "citations": "links.csv"}, "runs": 1} | audit
    return {"name": "trial", "seed": seed, "citation_audit": section, "prompts": prompts, "services": services}


def loaded(folder, **settings):
    return Study.model_validate(audit_study(folder, **settings), context={"folder": folder})


def entry(number, title, **changes):
    return {"number": number, "title": title, "authors": ["Alan Turing"], "year": 2020, "venue": "ACL"} | changes


def asked_again(body):
    return [int(number) for number in re.findall(r"(?m)^\[(\d+)\] ", prompt_of(body))]


def half_right(body):
    """At first 1 exists, 2 does not and 3 is left out. Asked again it mends 2, and meddles with 1."""
    first = [entry(1, WORKS["w1"]), entry(2, "Imaginary Cogs at Scale")]
    second = [entry(2, WORKS["w2"]), entry(1, WORKS["w3"])]
    return completion(json.dumps({"references": second if asked_again(body) else first}))
