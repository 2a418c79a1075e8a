from datetime import date

import pytest

from fakes.instance_corpus import Built, write_lines, yearly
from ideatrace.stages.idea_sets.instances.leakage import cutoff_notes, require_unseen
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.warehouse.provenance import Provenance

CLAIM = "Routing tokens by a fixed hash matches a learned router at scale."
SOURCE = {"id": "s", "title": "Experts", "abstract": "Experts share the work.", "published": "2017"}
TRAIN = {"id": "old", "split": "train", "title": "Old work", "published": "2020", "sources": [SOURCE]}
TEST = {"id": "2401.00001", "title": "Hash routing", "published": "2024-01", "sources": [SOURCE], "gold": CLAIM}


def imported(calls, tmp_path, *lines, sections=None, **settings):
    return Built(calls, {"files": [write_lines(tmp_path / "bench.jsonl", *lines)], **settings}, **sections or {})


def source(**changes):
    return {"sources": [SOURCE | changes]}


@pytest.mark.parametrize(
    ("train", "test", "check"),
    [
        ({"target_id": "arXiv:2401.00001v2"}, {}, "no_test_target_in_training"),
        ({"title": "HASH-Róuting!"}, {}, "no_test_target_in_training"),
        ({"title": "Hash routing", "split": "validation"}, {}, "no_test_target_in_training"),
        (source(id="2401.00001"), {}, "no_test_target_in_training"),
        (source(title="Hash routing."), {}, "no_test_target_in_training"),
        ({"published": "2024-01-01"}, {}, "test_follows_training"),
        ({}, source(published="2024-01-02"), "no_source_after_its_target"),
        ({}, source(title="hash routing"), "no_target_among_its_sources"),
        ({}, source(id="2401.00001"), "no_target_among_its_sources"),
        ({}, source(abstract="So: by a FIXED hash,\nmatches a learned router."), "no_gold_in_a_prompt"),
        ({}, source(title=CLAIM), "no_gold_in_a_prompt"),
        (
            {},
            {"gold": "Hashes route just as well."} | source(abstract="Hashes route just as well"),
            "no_gold_in_a_prompt",
        ),
    ],
)
def test_each_kind_of_leak_fails_its_own_check_and_can_be_dropped(calls, tmp_path, train, test, check):
    lines = TRAIN | train, TEST | test
    message, _ = imported(calls, tmp_path, *lines).leaking
    assert message.startswith(f"{check} fails for 1 instance: 2401.00001.")
    dropped = imported(calls, tmp_path, *lines, drop_leaks=True)
    assert (dropped.column("status"), dropped.leaking) == ({"2401.00001": "leaks", "old": "ok"}, [])


def test_what_only_resembles_a_leak_passes(calls, tmp_path):
    seven_words = source(abstract="A fixed hash matches a learned router.", published="2024-01")
    assert not imported(calls, tmp_path, TRAIN, TEST | seven_words).leaking
    assert imported(calls, tmp_path, TRAIN, TEST | seven_words, leak_words=7).leaking
    assert not imported(calls, tmp_path, TEST | source(abstract=f"Hidden. {CLAIM}"), source_words=1).leaking
    numbered = [{"id": n, "split": s, "sources": [{"id": 1, "text": "Seed."}]} for n, s in enumerate(["train", "test"])]
    assert not imported(calls, tmp_path, *numbered).leaking
    assert "2 imported targets and 2 sources have no date" in calls.notes[-1]


def test_gold_text_in_the_card_template_leaks_for_built_instances_too(calls, tmp_path):
    papers, links = yearly()
    (file := tmp_path / "cards.j2").write_text(f"{{% if cards == 5 %}}{papers[29]['abstract']}{{% endif %}}")
    message, _ = Built(calls, {}, papers, links, prompts={"cards": file}).leaking
    assert message.startswith("no_gold_in_a_prompt fails for 1 instance: p29.")
    assert message.endswith('" in prompts.cards.')


def test_an_imported_test_target_within_the_cutoff_is_left_out(calls, tmp_path):
    assert imported(calls, tmp_path, TRAIN, TEST, cutoff="2024-01").column("status")[TEST["id"]] == "before_cutoff"
    instances = imported(calls, tmp_path, TRAIN, TEST, cutoff=2023).instances
    models = [ModelSpec(model=f"openai/{year}", cutoff=year) for year in (2023, 2024)]
    [note] = cutoff_notes(models, instances)
    assert note.startswith("1 of 1 test targets are not later than the cut-off of openai/2024")


@pytest.mark.parametrize(
    ("seen", "complaint"),
    [
        ({"targets": ("2401.00001",)}, "on the targets of 1 test instance: 2401.00001"),
        ({"target_titles": ("Hash  Routing.",)}, "on the targets of 1 test instance"),
        ({"latest_target": date(2024, 1, 1)}, "Set instances.cutoff to 2024-01-01"),
    ],
)
def test_a_generator_that_was_trained_on_the_test_is_refused(calls, tmp_path, seen, complaint):
    instances = imported(calls, tmp_path, TRAIN, TEST).instances
    (tmp_path / "config.json").write_text("{}")
    generators = [ModelSpec(model="openai/other"), ModelSpec(model=f"hf/{tmp_path}")]
    fair = {"targets": ("old",), "target_titles": ("Old work",), "latest_target": date(2023, 12, 31)}
    Provenance(study="earlier", base="base", objective="sft", **fair).write(tmp_path)
    require_unseen(generators, instances)
    Provenance(study="earlier", base="base", objective="sft", **fair | seen).write(tmp_path)
    with pytest.raises(IdeatraceError, match=complaint):
        require_unseen(generators, instances)


def test_a_leak_blocks_the_run_until_the_file_is_mended(lab):
    file = write_lines(lab.folder / "bench.jsonl", TRAIN, TEST | source(published="2025"))
    path = lab.write({"name": "trial", "instances": {"files": "bench.jsonl"}})
    for command in (["plan", path], ["run", path, "--until", "instances"]):
        ended = lab.command(*command)
        assert ended.code == 1
        assert "no_source_after_its_target fails for 1 instance: 2401.00001" in " ".join(ended.err.split())
    assert (lab.states()["instance_sources"], lab.value("select count(*) from instance_sources")) == ("failed", 0)
    write_lines(file, TRAIN, TEST)
    assert lab.command("run", path, "--until", "instances").code == 0
    assert lab.rows("select instance_id, title from instance_sources order by 1") == [
        ("2401.00001", "Experts"),
        ("old", "Experts"),
    ]
