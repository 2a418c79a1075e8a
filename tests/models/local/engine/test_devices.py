import pytest
import torch

from ideatrace.models.local.loading import device_of
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.model_spec import ModelSpec


def test_a_gpu_that_torch_cannot_use_is_not_passed_over_in_silence(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    with pytest.raises(IdeatraceError, match=r"built for CUDA 13\.0.*Update the driver.*CUDA_VISIBLE_DEVICES"):
        device_of(ModelSpec(model="hf/a/b"))
    assert device_of(ModelSpec(model="hf/a/b", device="cpu")).type == "cpu"
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert device_of(ModelSpec(model="hf/a/b")).type in ("cpu", "mps")
