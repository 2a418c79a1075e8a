import polars as pl

from fakes.lab import served_study
from fakes.openai_server import completion, kind_of, prompt_of
from ideatrace.stages.generation import generate_ideas
from ideatrace.stages.judging import ideas_to_judge, judge_ideas
from ideatrace.studies.schema import Study
from ideatrace.warehouse.tables.corpus import PAPERS
from ideatrace.warehouse.tables.literature import LITERATURE_SETS


def cell(strategy="semantic", sets=4, per_set=3):
    rows = [
        {"generator": "g", "topic": "t", "strategy": strategy, "set_id": f"{strategy}/{s}", "sample": n}
        for s in range(sets)
        for n in range(1, per_set + 1)
    ]
    return pl.DataFrame(rows).with_columns(status=pl.lit("ok"), top_up=False)


def chosen(ideas, per_cell, metric="quality"):
    return set(ideas_to_judge(ideas, metric, per_cell, 0).select("set_id", "sample").rows())


def with_status(ideas, draw, status):
    hit = (pl.col("set_id") == draw[0]) & (pl.col("sample") == draw[1])
    return ideas.with_columns(status=pl.when(hit).then(pl.lit(status)).otherwise("status"))


def test_a_sample_is_spread_over_the_sets_of_each_cell():
    sample = ideas_to_judge(pl.concat([cell(), cell("none")]), "quality", 5, 0)
    assert sorted(sample.group_by("set_id").len()["len"]) == [1] * 6 + [2] * 2
    assert chosen(cell(), 3) < chosen(cell().reverse(), 5)


def test_a_failed_idea_is_replaced_but_one_still_to_come_keeps_its_place():
    [first, *others] = sorted(chosen(cell(), 3))
    assert chosen(with_status(cell(), first, "malformed"), 3) == {(first[0], 2), *others}
    assert chosen(with_status(cell(), first, "unavailable"), 3) == set(others)


def test_top_ups_are_not_judged_nor_is_local_novelty_without_papers():
    assert len(chosen(cell().with_columns(top_up=pl.col("sample") > 1), None)) == 4
    assert chosen(cell("none"), None, "local_novelty") == set()


def test_an_unusable_verdict_is_unscored_and_the_judge_is_blind(calls, server):
    settings = {"retrieval": {"strategies": ["none"], "sets": 1}, "judging": {"judges": [server.model("judge")]}}
    study = Study.model_validate(served_study(server, **settings))
    nothing = pl.DataFrame(schema=PAPERS.schema), pl.DataFrame(schema=LITERATURE_SETS.schema)
    ideas = generate_ideas(study, calls, *nothing)
    good = completion('{"rationale": "Why.", "validity": 2, "feasibility": 3, "significance": 5, "clarity": 9}')
    bad = completion('{"rationale": "Why.", "validity": 11, "feasibility": 3, "significance": 5, "clarity": 9}')
    server.script = lambda body: good if ideas["title"][0] in prompt_of(body) else bad
    scores = judge_ideas(study, calls, *nothing, ideas)
    assert scores["metric"].to_list() == ["validity", "feasibility", "significance", "clarity", "quality"] * 2
    assert scores["score"].to_list() == [2, 3, 5, 9, 4.75] + [None] * 5
    assert scores["status"].to_list() == ["ok"] * 5 + ["malformed"] * 5
    prompts = [prompt_of(body) for body in server.requests if kind_of(body) == "quality"]
    assert len(prompts) == 4 and not any("writer" in prompt or "none" in prompt for prompt in prompts)
