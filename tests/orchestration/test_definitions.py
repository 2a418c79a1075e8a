"""The assets as the UI runs them: the IO manager locks and publishes."""

from dataclasses import replace

import dagster as dg
import pytest

from fakes.lab import served_study
from ideatrace.assets.graph import recipes
from ideatrace.orchestration import definitions
from ideatrace.orchestration.definitions import build_definitions
from ideatrace.orchestration.instance import open_instance
from ideatrace.orchestration.running import running
from ideatrace.orchestration.study_files import open_study


def materialize(lab, *tables):
    open_study(lab.home, lab.folder / "study.yaml")
    job = build_definitions(lab.home, lab.folder).resolve_job_def("study")
    with open_instance(lab.home) as instance:
        keys = [dg.AssetKey(name) for name in tables]
        return job.execute_in_process(
            instance=instance, partition_key="trial", asset_selection=keys, raise_on_error=False
        )


def test_a_single_asset_publishes_and_refuses_a_stale_input(lab, server):
    lab.write(served_study(server))
    assert materialize(lab, "papers", "citations", "paper_embeddings", "topic_embeddings").success
    assert materialize(lab, "papers").success
    assert lab.states()["topic_embeddings"] == "fresh" and lab.home.report("trial").exists()

    lab.write(served_study(server, topics=["Another topic"]))
    result = materialize(lab, "topic_pools")
    [failure] = result.get_step_failure_events()
    assert "topic_pools needs topic_embeddings, which is stale" in failure.step_failure_data.error.to_string()
    assert lab.rows("from topic_embeddings") == lab.rows("from topic_pools") == []


def test_a_failed_check_blocks_what_follows_and_publishes_no_rows(lab, server, monkeypatch):
    papers = recipes()[0]

    def doubled(study, notes, corpus):
        return [*papers.make(study, notes, corpus)] * 2

    monkeypatch.setattr(definitions, "recipes", lambda: (replace(papers, make=doubled), *recipes()[1:]))
    lab.write(served_study(server))
    result = materialize(lab, "papers", "citations", "paper_embeddings")
    assert [(check.check_name, check.passed) for check in result.get_asset_check_evaluations()] == [
        ("key_is_unique", False),
        ("counts_are_not_negative", True),
    ]
    assert (lab.states()["papers"], lab.states()["citations"]) == ("failed", "stale")
    assert "key_is_unique" in lab.value("select reason from stages where table_name = 'papers'")
    assert lab.rows("from papers") == server.requests == []


def test_an_asset_cannot_read_a_setting_outside_its_fingerprint(lab, server):
    path = lab.write(served_study(server))
    with running(lab.home, open_study(lab.home, path), path, print) as run, pytest.raises(AttributeError, match="seed"):
        run.make(replace(recipes()[0], make=lambda study: study.seed), {})


def test_the_sensor_registers_study_files_and_names_the_broken_ones(lab):
    lab.write({"name": "good"}, "good.yaml")
    lab.write({"name": "bad", "topcs": []}, "bad.yml")
    lab.write({"load_from": []}, "workspace.yaml")
    sensor = build_definitions(lab.home, lab.folder).resolve_sensor_def("register_studies")
    with dg.DagsterInstance.ephemeral() as instance:
        result = sensor(dg.build_sensor_context(instance=instance))
    assert result.dynamic_partitions_requests[0].partition_keys == ["good", "starter"]
    assert 'did you mean "topics"' in result.skip_reason.skip_message and not result.run_requests
