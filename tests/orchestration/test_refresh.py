"""Frozen studies, the library's schedule, and the two ways to take its new state."""

import threading
import time
from datetime import date

import dagster as dg
import pytest

from fakes.lab import running, served_study
from fakes.loopback import Answer
from fakes.openai_server import prompt_of
from fakes.processes import free_port
from ideatrace.orchestration.definitions import build_definitions
from ideatrace.orchestration.instance import open_instance
from ideatrace.orchestration.study_files import open_study
from ideatrace.stages.running.refreshing import take_new_state
from ideatrace.studies.errors import IdeatraceError

TOPICS = {"Parsing grammar": "parsing grammar syntax", "Speech audio": "speech audio acoustic"}
pytestmark = pytest.mark.no_report


@pytest.fixture
def study(live, server):
    """Two topics with six papers each. A topic's sets come from its four nearest, and each call costs 1."""
    for group, words in enumerate(TOPICS.values()):
        for number in range(6):
            abstract = f"{words} " * (7 - number) + "general remarks follow"
            live.add(f"2601.{group}000{number}", citations=number, title=f"Part {group}{number}", abstract=abstract)
    return served_study(
        server,
        topics=list(TOPICS),
        embedder=server.model("embedder", price={}),
        generators=[server.model("writer", price={"output": 50_000})],
        retrieval={"strategies": ["semantic"], "sets": 1, "papers": 4, "candidates": 4},
        ideas={"per_set": 2, "max_tokens": 20},
        **live.study(),
    )


def announce(live):
    """A paper that enters the set of one topic only, and a new count."""
    live.arxiv.today = date(2026, 8, 5)
    live.add("2608.00001", "2026-08-04", title="Speech audio", abstract="speech audio")
    live.scholar.change("2601.00000", citations=50)


def state(lab):
    return lab.rows("select count(*), max(citation_count), (select count(*) from ideas) from papers")[0]


def execute(lab, job, **options):
    with open_instance(lab.home) as instance:
        instance.add_dynamic_partitions("study", ["trial"])
        found = build_definitions(lab.home, lab.folder).resolve_job_def(job)
        return found.execute_in_process(instance=instance, raise_on_error=False, **options)


def requested(lab):
    sensor = build_definitions(lab.home, lab.folder).resolve_sensor_def("follow_library")
    found = sensor(dg.build_sensor_context())
    return found if isinstance(found, list) else []


def test_a_study_stays_frozen_until_it_is_refreshed_and_then_pays_only_for_the_change(lab, live, server, study):
    schedule = build_definitions(lab.home, lab.folder).resolve_schedule_def("daily_refresh")
    assert isinstance(schedule(dg.build_schedule_context()), dg.SkipReason)
    lab.run(study)
    assert state(lab) == (12, 5, 4) and not lab.unbuilt()
    kept = lab.rows("select idea_id from ideas where topic = 'Parsing grammar' order by 1")
    announce(live)
    server.requests.clear()

    assert isinstance(schedule(dg.build_schedule_context()), dg.RunRequest)
    assert execute(lab, schedule.job_name).success and requested(lab) == []
    assert "13 papers from arXiv" in lab.command("status").out
    lab.run(study)
    assert state(lab) == (12, 5, 4) and server.requests == []
    assert "0 calls to come" in lab.command("plan", "trial").out
    assert "paper_embeddings" in lab.command("plan", "trial", "--refresh-corpus").out
    lab.run(study)
    assert state(lab) == (12, 5, 4) and server.requests == []

    live.scholar.change("2601.00000", citations=51)
    lab.run(study, "--refresh-corpus")
    assert state(lab) == (13, 51, 4) and not lab.unbuilt()
    assert ["Speech audio" in prompt_of(body) for body in server.received("idea")] == [True, True]
    assert server.received("embedding")[0]["input"] == ["Speech audio\n\nspeech audio"]
    assert lab.rows("select idea_id from ideas where topic = 'Parsing grammar' order by 1") == kept


def test_a_refresh_that_fails_leaves_the_study_whole(lab, live, study):
    lab.run(study)
    announce(live)
    live.scholar.before = lambda asked: Answer("Unavailable", 503)
    ended = lab.command("run", "trial", "--refresh-corpus")
    assert ended.code == 1 and "trial keeps its corpus: Semantic Scholar" in ended.err
    assert state(lab) == (12, 5, 4) and not lab.unbuilt()
    assert lab.command("refresh").code == 1 and not execute(lab, "refresh_library").success


def test_following_takes_each_update_that_the_budget_covers(lab, live, server, study):
    # Four ideas are paid for, and the update needs two more.
    study["corpus"] |= {"follow": True, "budget": 5.9}
    lab.run(study, "--until", "corpus")
    assert lab.command("refresh").code == 0 and requested(lab) == []
    lab.run(study)
    announce(live)
    assert lab.command("refresh").code == 0
    [request] = requested(lab)
    assert not execute(lab, "study", partition_key=request.partition_key, tags=request.tags).success
    ended = lab.command("run", "trial")
    assert ended.code == 1 and "would cost about 2 on top of 4 spent, and corpus.budget is 5.9" in ended.err
    assert state(lab) == (12, 5, 4) and len(server.received("idea")) == 4

    lab.write(study | {"generators": [server.model("other", price={"output": 50_000})]})
    path, refused = lab.folder / "study.yaml", pytest.raises(IdeatraceError, match="about 4 on top of 4 spent")
    with running(lab, open_study(lab.home, path), path) as run, refused:
        take_new_state(run, within_budget=True)

    study["corpus"]["budget"] = 6
    lab.write(study)
    assert execute(lab, "study", partition_key=request.partition_key, tags=request.tags).success
    assert state(lab) == (13, 50, 4) and len(server.received("idea")) == 6
    assert [again.run_key for again in requested(lab)] == [request.run_key]
    lab.command("refresh")
    assert requested(lab)[0].run_key != request.run_key


def test_following_needs_the_price_of_every_served_model(lab, server, study):
    study["corpus"] |= {"follow": True, "budget": 5}
    ended = lab.command("run", lab.write(study | {"embedder": server.model("embedder")}))
    assert ended.code == 1 and "without a `price` for openai/embedder" in ended.err


def test_a_killed_harvest_goes_on_from_its_last_page(lab, live):
    ids = [f"2601.{number:05}" for number in range(1, 31)]
    for name in ids:
        live.add(name)
    live.arxiv.page_size, waiting = 5, threading.Event()

    def stall(asked):
        if len(live.arxiv.requests) == 4:
            waiting.set()
            return Answer(delay=60)

    live.arxiv.before = stall
    process = lab.start("run", lab.write(live.study()))
    assert waiting.wait(120)
    process.kill()
    process.communicate()
    lab.run(live.study())
    assert [name for (name,) in lab.rows("select paper_id from papers order by 1")] == ids
    assert len(live.arxiv.requests) == 7


def test_without_a_network_the_message_says_so_with_no_backoff(lab, live, monkeypatch):
    waits = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": waits.append, "time": time.time}))
    closed = {"arxiv": {"base_url": f"http://127.0.0.1:{free_port()}/oai"}}
    ended = lab.command("run", lab.write(live.study() | {"services": closed}))
    assert ended.code == 1 and "cannot be reached" in ended.err and "check the network" in ended.err
    assert waits == []


def test_papers_without_an_abstract_join_sets_only_where_allowed(lab, server):
    rows = "".join(f"Language models {word},\n" for word in ("count", "dream", "sleep", "speak"))
    (lab.folder / "shelf.csv").write_text(f"title,abstract\n{rows}")
    study = served_study(server, corpus={"sources": [{"file": "shelf.csv"}]}, judging={"judges": [server.model("j")]})
    ended = lab.command("run", lab.write(study))
    assert ended.code == 1 and "0 of its 4 papers have an abstract" in ended.err and server.requests == []
    study["retrieval"] |= {"without_abstracts": True, "strategies": ["semantic", "entity_cocitation"]}
    assert "0 calls" not in lab.command("plan", lab.write(study)).out
    lab.report = True
    assert "show a title alone" in lab.run(study).out
    assert lab.value("select count(*) from papers where abstract is null") == 4 and not lab.unbuilt()
    prompts = [prompt_of(body) for body in server.received("idea") + server.received("novelty")]
    assert prompts and all("[3] Language models" in prompt and "None" not in prompt for prompt in prompts)
    assert "0 calls to come" in lab.command("plan", "trial").out


def test_a_mistake_in_a_study_file_makes_its_refresh_fail_and_names_it(lab, live, study):
    lab.run(study, "--until", "corpus")
    lab.write(study | {"sede": 1})
    schedule = build_definitions(lab.home, lab.folder).resolve_schedule_def("daily_refresh")
    assert isinstance(schedule(dg.build_schedule_context()), dg.RunRequest)
    [failed] = execute(lab, "refresh_library").get_step_failure_events()
    assert 'did you mean "seed"' in failed.step_failure_data.error.message and lab.command("refresh").code == 1
