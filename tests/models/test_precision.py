import math

import pytest
import torch
from pydantic import ValidationError

from fakes.tiny_model import training_text
from ideatrace.models import precision
from ideatrace.models.cluster.actors import shape_of
from ideatrace.models.downloads import hub_download_bytes
from ideatrace.models.hf import LocalModel
from ideatrace.models.identity import Identities
from ideatrace.models.interface import Request, Response, Sampling
from ideatrace.models.local import perplexity
from ideatrace.models.local.embedder import LocalEmbedder
from ideatrace.models.local.footprint import Footprint
from ideatrace.models.local.loading import load_causal_model
from ideatrace.models.precision import fastest_precision
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.studies.compute import Compute
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.studies.schema import Study
from ideatrace.warehouse.records.studies import Records

TEXTS = [line for line in training_text() if len(line) > 90][:40]


@pytest.fixture
def spec(tiny_writer):
    return ModelSpec(model=f"hf/{tiny_writer}", device="cpu")


def in_dtype(spec, dtype):
    return spec.model_copy(update={"dtype": dtype})


@torch.no_grad()
def test_the_ratio_is_that_of_transformers_own_loss(spec):
    def loss(dtype):
        model, tokenizer = load_causal_model(in_dtype(spec, dtype), None)
        opening, total, count = tokenizer.encode("<|im_start|>user\n"), 0, 0
        for text in TEXTS[:3]:
            own = tokenizer.encode(text, add_special_tokens=False)
            labels = torch.tensor([[-100] * (len(opening) + 1) + own[1:]])
            total += model(torch.tensor([opening + own]), labels=labels).loss * (len(own) - 1)
            count += len(own) - 1
        return total / count

    [(name, ratio)] = perplexity.perplexity_ratios(spec, None, TEXTS[:3], ["int8"])
    assert (name, ratio) == ("int8", pytest.approx(math.exp(loss("int8") - loss("float32")), abs=1e-3))


@pytest.mark.parametrize(
    ("ratios", "chosen"), [((1.01, 1.0), "int8"), ((1.03, 1.01), "bfloat16"), ((math.nan, 1.03), "float32")]
)
def test_the_first_precision_within_two_percent_is_chosen_once_a_processor(spec, tmp_path, monkeypatch, ratios, chosen):
    monkeypatch.setattr(perplexity, "perplexity_ratios", lambda *_: zip(("int8", "bfloat16"), ratios, strict=True))
    assert fastest_precision(spec, None, TEXTS, tmp_path / "new") == chosen
    monkeypatch.setattr(precision, "MOST_PERPLEXITY", 0)
    assert fastest_precision(spec, None, TEXTS, tmp_path / "new") == chosen
    monkeypatch.setattr(perplexity, "processor", lambda: {"cpu_name": "another"})
    assert fastest_precision(spec, None, TEXTS, tmp_path / "new") == "float32"


def test_too_little_text_is_not_remembered_and_a_given_dtype_is_kept(spec, tmp_path):
    assert fastest_precision(spec, None, ["", "Title"], tmp_path) == "float32"
    fastest_precision(spec, None, TEXTS[:1], tmp_path)
    assert fastest_precision(in_dtype(spec, "float16"), None, TEXTS, tmp_path) == "float16"
    assert not list(tmp_path.glob("*.json"))


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"model": "vllm/a/b"}, "is for hf models"),
        ({"device": "cuda"}, "only on a CPU"),
        ({"device_map": "auto"}, "CPU"),
    ],
)
def test_int8_is_refused_off_the_cpu(settings, said):
    with pytest.raises(ValidationError, match=said):
        ModelSpec(**{"model": "hf/a/b", "dtype": "int8"} | settings)


def test_int8_is_refused_for_an_embedder(spec):
    with pytest.raises(IdeatraceError, match="cannot embed in int8"):
        LocalEmbedder(in_dtype(spec, "int8"), None)


def test_an_int8_model_shows_its_replies_as_they_grow_and_names_its_precision(spec):
    model, seen, replies = LocalModel(in_dtype(spec, "int8"), None), {"a": [], "b": []}, {}
    sampling = Sampling(sentences=1, field_tokens=40)
    requests = {"a": Request("Propose an idea.", IDEA_FORM, sampling), "b": Request("Hi", (), Sampling(max_tokens=9))}
    model.answer(requests, replies.__setitem__, lambda key, text: seen[key].append(text))
    assert {key: texts[-1] for key, texts in seen.items()} == {key: reply.text for key, reply in replies.items()}
    assert len(seen["a"]) == len(set(seen["a"])) > 5
    [scores] = model.attribute("Propose an idea on images.", ["Propose an idea."], [Response("Attention to images.")])
    assert scores.dtype == "int8"


def test_a_plan_counts_a_byte_for_each_weight_in_int8(spec):
    small, full = (Footprint(in_dtype(spec, dtype), None) for dtype in ("int8", "float32"))
    model, _ = load_causal_model(spec, None)
    linear = sum(module.weight.numel() for module in model.modules() if isinstance(module, torch.nn.Linear))
    assert small.dtype == "int8"
    assert full.bytes_needed(100) - small.bytes_needed(100) == pytest.approx(3 * linear, rel=0.01)
    assert small.seconds(1000, 100, 500) > 0


def test_a_folder_and_a_cached_model_have_nothing_to_download(spec, tmp_path, monkeypatch):
    from huggingface_hub import constants

    commit = "0" * 40
    (snapshot := tmp_path / "models--a--b" / "snapshots" / commit).mkdir(parents=True)
    (snapshot / "model.safetensors.index.json").write_text('{"weight_map": {"w": "model-1.safetensors"}}')
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    lacking = [type("File", (), {"file_size": size, "will_download": size > 1}) for size in (1, 20, 300)]
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: lacking)
    assert hub_download_bytes(ModelSpec(model="hf/a/b"), commit) == 320
    (snapshot / "model-1.safetensors").touch()
    assert hub_download_bytes(ModelSpec(model="hf/a/b"), commit) == hub_download_bytes(spec) == 0


@pytest.mark.skipif("avx2" not in perplexity.processor(), reason="needs an Intel or AMD CPU")
def test_int8_on_cpu_yields_to_an_accelerator_and_to_what_a_study_has_pinned(spec, tmp_path):
    records, asking = Records(tmp_path / "records.sqlite"), spec.model_copy(update={"int8_on_cpu": True})
    before = Identities(records, "old").of(spec)
    assert Identities(records, "old").of(asking) == before
    assert Identities(records, "new").of(asking) == before | {"dtype": "int8"}
    assert Identities(records, "on a gpu", accelerated=lambda _: True).of(asking) == before


def test_a_study_refuses_int8_for_its_embedder():
    with pytest.raises(ValidationError, match="int8 is for language models"):
        Study(name="a", embedder={"model": "hf/a/b", "int8_on_cpu": True})


def test_a_worker_in_int8_takes_no_gpu():
    assert shape_of(Compute(ray="auto"), ModelSpec(model="hf/a/b", dtype="int8"), [{"CPU": 8, "GPU": 2}])[2] == 0
