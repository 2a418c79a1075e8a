import json
import shutil
from dataclasses import replace
from unittest.mock import Mock

import pytest

from ideatrace.models import identity
from ideatrace.models.identity import Identities, folder_hash
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.warehouse.records.studies import Records, format_1_pins


def test_a_study_keeps_the_commit_of_its_first_run(lab, monkeypatch):
    records, spec = Records(lab.home.records), ModelSpec(model="hf/someone/model")
    monkeypatch.setattr(identity, "_hub_commit", lambda spec: "old")
    Identities(records, "first").of(spec)
    Identities(records, "only-planned", pin=False).of(spec)
    monkeypatch.setattr(identity, "_hub_commit", lambda spec: "new")
    commits = [Identities(records, name).of(spec)["revision"] for name in ("first", "only-planned", "second")]
    assert commits == ["old", "new", "new"]


def test_a_folder_is_known_by_its_content(lab):
    def of(name):
        return Identities(Records(lab.home.records), "trial").of(ModelSpec(model=f"hf/{lab.folder / name}"))

    (lab.folder / "a").mkdir()
    (lab.folder / "a" / "weights").write_text("1")
    shutil.copytree(lab.folder / "a", lab.folder / "b")
    assert of("a") == of("b")
    (lab.folder / "b" / "weights").write_text("2")
    assert of("a") != of("b")


def test_making_a_model_fit_or_scoring_it_in_float32_keeps_its_replies(calls, tiny_writer):
    def identity(provider, **settings):
        return calls.identities.of(ModelSpec(model=f"{provider}/{tiny_writer}", **settings))

    assert identity("hf") == identity("hf", weights={"model": f"hf/{tiny_writer}", "dtype": "float32"})
    assert identity("vllm") == identity("vllm", engine_args={"max_num_seqs": 8}, tensor_parallel_size=2)
    assert identity("hf") != identity("vllm") != identity("vllm", engine_args={"quantization": "fp8"})


def checkpoint(lab, provider="hf", dtype="bfloat16"):
    (lab.folder / "model").mkdir(exist_ok=True)
    (lab.folder / "model" / "config.json").write_text(json.dumps({"torch_dtype": dtype}))
    return ModelSpec(model=f"{provider}/{lab.folder / 'model'}")


def on(device, lab, study, pin=True):
    return Identities(Records(lab.home.records), study, pin, lambda spec: device == "gpu")


def test_precisions_share_no_key_and_a_study_keeps_its_first_on_any_device(lab):
    spec = checkpoint(lab)
    on("gpu", lab, "laptop", pin=False).of(spec)
    small, large = on("cpu", lab, "laptop").of(spec), on("gpu", lab, "server").of(spec)
    assert (small["dtype"], large["dtype"]) == ("float32", "bfloat16")
    assert (on("gpu", lab, "laptop").of(spec), on("cpu", lab, "server").of(spec)) == (small, large)
    assert on("gpu", lab, "server").of(spec.model_copy(update={"dtype": "float32"})) == small


@pytest.mark.parametrize("role", ["writer", "scorer", "embedder", "workers"])
def test_every_role_is_loaded_in_the_pinned_precision(lab, calls, role):
    spec, loader = checkpoint(lab), Mock()
    on("gpu", lab, "trial").of(spec)
    place = {"cluster" if role == "workers" else "loaded": loader}
    getattr(replace(calls, identities=on("cpu", lab, "trial"), **place), role)(spec)
    [loaded] = loader.mock_calls
    assert loaded.args[0].dtype == "bfloat16"


@pytest.mark.parametrize(("stored", "run"), [("float32", "bfloat16"), ("float16", "float16")])
def test_vllm_is_told_the_half_precision_that_its_key_names(lab, stored, run):
    spec, identities = checkpoint(lab, "vllm", stored), on("gpu", lab, "trial")
    assert identities.of(spec)["dtype"] == identities.resolved(spec).dtype == run


def test_keys_of_the_first_format_are_found_and_gain_results_of_one_precision(lab):
    spec, records = checkpoint(lab), Records(lab.home.records)
    for study in ("one", "other"):
        records.keep_pins(study, format_1_pins())
    assert Identities(records, "one", accelerated=None).of(spec) == {"folder": identity.folder_hash(spec.folder)}
    assert on("cpu", lab, "one").resolved(spec).dtype == on("gpu", lab, "other").resolved(spec).dtype == "float32"


def test_folders_that_are_still_to_be_trained_are_different_models(tmp_path):
    assert folder_hash(tmp_path / "sft") != folder_hash(tmp_path / "quality")
