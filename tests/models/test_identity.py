import shutil

from ideatrace.models import identity
from ideatrace.models.identity import Identities
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.warehouse.records import Records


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
