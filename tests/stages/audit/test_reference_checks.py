import json

import polars as pl

from fakes.openai_server import completion
from fakes.suggested import PAPERS, REFERENCES, WORKS, asked_again, entry, loaded
from ideatrace.stages.audit.index import AuditIndex
from ideatrace.stages.audit.reference_checks import resolve
from ideatrace.stages.audit.suggestions import suggest

FOCAL = "Counting Engines and Their Limits"


def test_the_focal_title_and_a_short_one_by_strangers_do_not_exist_and_are_asked_again(tmp_path, calls, server):
    (index_file := tmp_path / "works.csv").write_text(
        f"id,title,authors\nf,{FOCAL},Ada Byron\nd,Deep Learning,Yann LeCun\nw1,{WORKS['w1']},Alan Turing\n"
    )
    entries = [entry(1, FOCAL, authors=["John Doe"]), entry(2, "Deep Learning", authors=["John Doe"])]
    server.script = lambda body: completion(json.dumps({"references": [*entries, entry(3, WORKS["w1"])]}))
    study = loaded(tmp_path, models=[server.model("m")], runs=1, iterative=True, index={"file": index_file.name})
    papers, index = PAPERS.with_columns(title=pl.lit(FOCAL)), AuditIndex(study, calls, None)
    suggestions = suggest(study, calls, index, papers, REFERENCES)
    checks = resolve(calls, index, papers, REFERENCES, suggestions).checks.filter(rule="strict")
    assert checks.filter(variant="vanilla")["work_id"].to_list() == [None, None, "w1"]
    assert checks.filter(kind="focal")["work_id"].to_list() == ["f"]
    assert [asked_again(body) for body in server.requests] == [[], [1, 2]]
