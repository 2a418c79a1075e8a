"""Whole studies through the command line, against a scripted server."""

import csv
import io
import json
import signal
import stat
import time
from itertools import combinations

import dagster as dg
import duckdb
import numpy as np
import psutil
import pytest
from scipy.spatial.distance import cosine

from fakes.lab import Lab, served_study
from fakes.openai_server import IDEA_KEYS, ScriptedServer, bag_of_words, completion, error, kind_of, prompt_of
from ideatrace.assets.graph import recipes
from ideatrace.orchestration.instance import open_instance
from ideatrace.stages.running.planning import plan
from ideatrace.studies.loading import load_study
from ideatrace.studies.sections.literature import PUBLISHED_STRATEGIES

SECRET = "sk-this-must-reach-no-file"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("finished"), dagster=True)
    lab.environment["OPENAI_API_KEY"] = SECRET
    with ScriptedServer() as server:
        lab.environment["OPENAI_BASE_URL"] = server.url
        study = served_study(
            server,
            generators=[server.model("writer", price={"input": 1000, "output": 5000})],
            retrieval={"sets": 2, "papers": 4, "entities": server.model("extractor")},
            ideas={"per_set": 3},
            attribution={},
            judging={"judges": [server.model("judge")]},
        )
        lab.planned = plan(lab.home, load_study(lab.write(study)), recipes())
        assert server.requests == []
        lab.ended, lab.server, lab.study = lab.run(study), server, study
        yield lab


def test_every_condition_gets_its_ideas_each_from_a_call_of_its_own(finished):
    counts = finished.rows("select strategy, count(distinct title) from ideas where status = 'ok' group by all")
    assert dict(counts) == dict.fromkeys(PUBLISHED_STRATEGIES, 6)
    assert len(finished.server.received("idea")) == 36
    assert finished.unbuilt() == []


def test_a_prompt_shows_its_sets_papers_in_order(finished):
    sets = finished.rows(
        "select list(title order by position) from literature_sets join papers using (paper_id) group by set_id"
    )
    prompts = {prompt_of(body) for body in finished.server.received("idea")}
    assert len(sets) == 10
    for (titles,) in sets:
        assert any(all(f"[{n}] {title}\n" in prompt for n, title in enumerate(titles, 1)) for prompt in prompts)


def test_published_diversity_equals_a_plain_computation_from_the_ideas(finished):
    query = "select strategy, within_set, overall from diversity where view = 'full'"
    assert len(finished.rows(query)) == 6
    for strategy, within, overall in finished.rows(query):
        ideas = finished.rows(
            f"select set_id, concat_ws(' ', {', '.join(IDEA_KEYS)}) from ideas where strategy = ?", strategy
        )
        pairs = [(a[0] == b[0], cosine(bag_of_words(a[1]), bag_of_words(b[1]))) for a, b in combinations(ideas, 2)]
        assert overall == pytest.approx(np.mean([distance for _, distance in pairs]), abs=1e-6)
        assert within == pytest.approx(np.mean([distance for same, distance in pairs if same]), abs=1e-6)


def test_a_closed_generator_is_said_to_be_unattributed(finished):
    assert finished.rows("select status, count(*) from attributed_ideas group by all") == [("closed_weights", 30)]


def test_the_plan_counts_the_calls_that_the_run_makes(finished):
    planned = {one.table: one.calls for one in finished.planned.costs}
    received = finished.server.received
    assert planned["ideas"] == len(received("idea"))
    assert planned["entities"] == len(received("entities")) == finished.value("select count(*) + 1 from papers")
    assert planned["judge_scores"] == len(received("quality")) + len(received("novelty")) == 66
    embedded = sum(count for table, count in planned.items() if table.endswith("embeddings"))
    assert embedded == sum(len(body["input"]) for body in received("embedding"))
    assert "0 calls to come" in finished.command("plan", "trial").out


def test_the_plan_for_a_new_topic_and_judge_is_only_what_is_new(finished):
    judges = {"judges": [finished.server.model("judge"), finished.server.model("second")], "metrics": ["quality"]}
    more = finished.study | {"topics": ["Image recognition", "Language models"], "judging": judges}
    costs = plan(finished.home, load_study(finished.write(more, "more.yaml")), recipes()).costs
    assert {(o.table, o.model[7:]): o.calls for o in costs} == {
        ("topic_embeddings", "embedder"): 1,
        ("entities", "extractor"): 1,
        ("ideas", "writer"): 36,
        ("idea_embeddings", "embedder"): 36 * 7,
        ("judge_scores", "judge"): 36,
        ("judge_scores", "second"): 72,
    }


def test_a_second_run_calls_nothing_imports_no_dagster_and_says_the_same(finished):
    before = len(finished.server.requests)
    out, heavy = finished.heavy_imports("run", "study.yaml")
    assert (out, heavy) == (finished.ended.out, set())
    assert len(finished.server.requests) == before
    assert f"Report: {finished.home.report('trial')}" in out and finished.home.report("trial").exists()


def test_the_key_reaches_the_server_and_no_file(finished):
    assert finished.server.authorizations == {f"Bearer {SECRET}"}
    assert [p for p in finished.home.root.rglob("*") if p.is_file() and SECRET.encode() in p.read_bytes()] == []


def test_the_warehouse_is_read_only_documented_and_open_to_older_duckdb(finished):
    assert stat.S_IMODE(finished.home.warehouse.stat().st_mode) == 0o444
    assert finished.value("select tags['storage_version'] from duckdb_databases() where not internal") == "v1.2.0+"
    tables = finished.rows("select table_name, comment from duckdb_tables()")
    assert {name for name, _ in tables} > {recipe.name for recipe in recipes()}
    assert all(comment.startswith("One row per") for _, comment in tables)
    with_study = finished.rows("select table_name from duckdb_columns() where column_name = 'study'")
    assert {name for (name,) in with_study} == {name for (name,) in finished.rows("show tables")} - {"catalog"}


def test_a_command_line_run_shows_in_dagster_with_row_counts_and_checks(finished):
    with open_instance(finished.home) as instance:
        [run] = instance.get_runs()
        event = instance.get_latest_materialization_event(dg.AssetKey("ideas")).asset_materialization
        checks = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    assert run.is_success and (event.partition, event.metadata["dagster/partition_row_count"].value) == ("trial", 36)
    states = finished.states()
    names = {(one.asset_key.path[0], one.check_name) for one in (e.asset_check_evaluation for e in checks)}
    assert names > {(r.name, check.name) for r in recipes() if states[r.name] == "fresh" for check in r.table.checks}


def test_status_shows_stages_and_spend(finished):
    lines = [line.split() for line in finished.command("status").out.splitlines()]
    assert ["ideas", "ideas", "fresh", "36", "up", "to", "date"] in lines
    # 36 calls of 100 tokens in at 0.001 and 20 out at 0.005.
    assert ["ideas", "openai/writer", "36", "3,600", "720", "7.20"] in lines


def test_report_is_written_again_from_the_warehouse(finished):
    finished.home.report("trial").unlink()
    assert finished.command("report", "trial").out.strip() == str(finished.home.report("trial"))
    assert finished.home.report("trial").exists()
    assert 'did you mean "trial"?' in finished.command("report", "trail").err


def test_ctrl_c_ends_a_long_query(finished):
    process = finished.start("sql", "select sum(hash(range)) from range(1000000000000)")
    try:
        while process.poll() is None and psutil.Process(process.pid).cpu_times().user < 2:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30) == ("", "")
        assert process.returncode == -signal.SIGINT
    finally:
        process.kill()


def test_sql_imports_neither_dagster_nor_torch(finished):
    out, heavy = finished.heavy_imports("sql", "select count(*) as n from ideas", "--format", "json")
    assert (json.loads(out), heavy) == ([{"n": 36}], set())


def test_sql_keeps_text_as_text_in_every_format(finished):
    query = (
        "select '=1+1' as a, -2 as b, '[red]x' || chr(27) as c, 'nan'::double as d, date '2020-01-02' as e, ['é'] as f"
    )
    as_json, as_csv, as_table = (
        finished.command("sql", query, "--format", form).out for form in ("json", "csv", "table")
    )
    assert json.loads(as_json) == [{"a": "=1+1", "b": -2, "c": "[red]x\x1b", "d": None, "e": "2020-01-02", "f": ["é"]}]
    assert list(csv.reader(io.StringIO(as_csv)))[1] == ["'=1+1", "-2", "[red]x\x1b", "nan", "2020-01-02", '["é"]']
    assert "[red]x\\x1b" in as_table
    assert json.loads(finished.command("sql", "from ideas where false", "--format", "json").out) == []


@pytest.mark.parametrize(
    "query",
    [
        "delete from ideas",
        "copy ideas to '{}'",
        "select 1; select 2",
        "from idaes",
        "",
        "explain analyze copy ideas to '{}'",
    ],
)
def test_sql_refuses_what_is_not_one_query(finished, query):
    ended = finished.command("sql", query.format(finished.folder / "copy.csv"))
    assert ended.code == 1 and ended.err.startswith("error: ") and not (finished.folder / "copy.csv").exists()


@pytest.mark.dagster
def test_undoing_an_edit_makes_the_kept_rows_fresh_again_at_no_cost(lab, server):
    study = served_study(server, judging={"judges": [server.model("judge")]})
    lab.run(study)
    ideas = lab.rows("from ideas order by all")
    paid = len(server.requests)

    edited = study | {"ideas": {"per_set": 2, "temperature": 0.5}}
    lab.write(edited)
    assert "`ideas` in the study file changed" in lab.command("status").out
    lab.run(edited, "--until", "literature")
    states = lab.states()
    assert (states["literature_sets"], states["ideas"], states["diversity"]) == ("fresh", "outdated", "outdated")

    lab.run(served_study(server))
    assert lab.rows("from ideas order by all") == ideas and lab.unbuilt() == []
    assert (lab.states()["judge_scores"], lab.rows("from judge_scores")) == ("not asked for", [])
    assert len(server.requests) == paid


@pytest.mark.dagster
def test_an_edited_corpus_file_is_read_again_and_a_broken_one_replaces_nothing(lab):
    papers, study = lab.folder / "papers.csv", {"name": "trial", "corpus": {"sources": [{"file": "papers.csv"}]}}
    for title in ("Old", "New"):
        papers.write_text(f"arxiv_id,title,abstract\n1706.10000,{title},Text.\n")
        lab.run(study)
        assert lab.rows("select paper_id, title from papers") == [("1706.10000", title)]
    papers.write_text("colour,size\nred,1\n")
    ended = lab.command("run", "trial")
    assert ended.code == 1 and "papers.csv" in ended.err and "Traceback" not in ended.err
    assert (lab.states()["papers"], lab.rows("select title from papers")) == ("outdated", [("New",)])


@pytest.mark.dagster
def test_a_corpus_without_citations_is_refused_before_any_spending(lab, server):
    rows = "".join(f"2001.{n:05},Title {n},Abstract {n}.\n" for n in range(1, 60))
    (lab.folder / "papers.csv").write_text("arxiv_id,title,abstract\n" + rows)
    retrieval = {"strategies": ["none", "chain"], "sets": 2}
    path = lab.write(served_study(server, corpus={"sources": [{"file": "papers.csv"}]}, retrieval=retrieval))
    for command in ("plan", "run"):
        ended = lab.command(command, path)
        assert ended.code == 1 and "citations" in ended.err and "chain" in ended.err
    assert server.requests == []


@pytest.mark.dagster
def test_one_models_outage_gives_rows_and_a_failing_exit_and_a_rerun_pays_only_for_it(lab, server):
    def script(body):
        if body["model"] == "down":
            return error(503, "Overloaded")
        return completion("No JSON.") if kind_of(body) == "idea" and "[1]" not in prompt_of(body) else None

    server.script = script
    study = served_study(server, generators=[server.model("down", retries=0), server.model("writer")])
    ended = lab.command("run", lab.write(study))
    assert ended.code == 1 and "openai/down: 8 of 8 calls ended as unavailable" in ended.err
    outcomes = "select generator, status, count(*) from ideas group by all order by all"
    assert lab.rows(outcomes) == [
        ("openai/down", "unavailable", 8),
        ("openai/writer", "malformed", 4),
        ("openai/writer", "ok", 4),
    ]
    assert lab.value("select count(overall) from diversity where view = 'full'") == 1
    assert not lab.value("select complete from stages where table_name = 'diversity'")

    server.script, server.requests = lambda body: None, []
    lab.run(study)
    assert [body["model"] for body in server.received("idea")] == ["down"] * 8
    assert lab.value("select count(overall) from diversity where view = 'full'") == 3
    assert lab.value("select bool_and(complete) from stages")


def test_a_second_file_cannot_take_a_studys_name(finished):
    ended = finished.command("run", finished.write({"name": "trial"}, "second.yaml"))
    assert ended.code == 1 and "already belongs to" in ended.err
    with duckdb.connect(finished.home.warehouse, read_only=True) as warehouse:
        assert warehouse.execute("select count(*) from ideas").fetchall() == [(36,)]


@pytest.mark.parametrize("template", ["starter", "paper", "api"])
def test_init_writes_a_commented_study_and_never_overwrites(lab, template):
    path = lab.folder / "study.yaml"
    assert lab.command("init", path, "--template", template).code == 0
    assert load_study(path).name == f"my-{template}" and path.read_text(encoding="utf-8").startswith("# ")
    path.write_text("mine")
    assert lab.command("init", path).code == 1 and path.read_text() == "mine"
