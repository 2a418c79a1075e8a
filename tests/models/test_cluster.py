import socket
from unittest.mock import Mock

import pytest

from ideatrace.models.cluster.actors import shape_of
from ideatrace.models.cluster.connection import Cluster
from ideatrace.models.identity import Identities
from ideatrace.studies.compute import Compute
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.warehouse.records.studies import Records

GPU_NODES = [{"CPU": 4}, {"CPU": 32, "GPU": 4}, {"CPU": 32, "GPU": 4}]


@pytest.mark.parametrize(
    ("compute", "model", "nodes", "shape"),
    [
        ({"ray": "local"}, {"model": "hf/a/b"}, [{"CPU": 8}], (2, 4, 0)),
        ({"gpus": 0}, {"model": "hf/a/b"}, [{"CPU": 8}] * 3, (3, 8, 0)),
        ({"workers": 4}, {"model": "hf/a/b", "device": "cpu"}, [{"CPU": 8}], (4, 2, 0)),
        ({}, {"model": "hf/a/b"}, GPU_NODES, (8, 8, 1)),
        ({}, {"model": "vllm/a/b", "tensor_parallel_size": 2}, GPU_NODES, (4, 16, 2)),
        ({}, {"model": "hf/a/b", "device_map": "auto"}, GPU_NODES, (2, 32, 4)),
        ({"cpus": 16}, {"model": "hf/a/b", "device": "cpu"}, GPU_NODES, (4, 16, 0)),
    ],
)
def test_workers_fill_the_cluster(compute, model, nodes, shape):
    assert shape_of(Compute(**{"ray": "auto"} | compute), ModelSpec(**model), nodes) == shape


def test_a_worker_that_fits_no_node_is_refused():
    with pytest.raises(IdeatraceError, match="needs 1 CPUs and 8 GPUs"):
        shape_of(Compute(ray="auto"), ModelSpec(model="vllm/a/b", tensor_parallel_size=8), GPU_NODES)


@pytest.mark.parametrize(
    ("compute", "model", "shape"),
    [
        ({}, {"model": "vllm/a/b", "tensor_parallel_size": 2}, (1, 1, 2)),
        ({}, {"model": "hf/a/b", "device": "cuda"}, (1, 1, 1)),
        ({"gpus": 1, "workers": 8, "cpus": 6}, {"model": "hf/a/b"}, (8, 6, 1)),
    ],
)
def test_a_cluster_with_no_gpu_yet_is_asked_for_them(compute, model, shape):
    assert shape_of(Compute(ray="auto", **compute), ModelSpec(**model), [{"CPU": 4}]) == shape


def test_a_cluster_with_no_gpu_yet_is_not_taken_for_one_of_cpus():
    with pytest.raises(IdeatraceError, match=r"no GPU now.*compute\.gpus"):
        shape_of(Compute(ray="auto"), ModelSpec(model="hf/a/b"), [{"CPU": 4}])


def test_a_cluster_with_no_gpu_yet_pins_no_precision(lab, monkeypatch):
    ray = Mock(nodes=lambda: [{"Alive": True, "Resources": {"CPU": 4}}])
    monkeypatch.setattr(Cluster, "_connect", lambda self: ray)
    records = Records(lab.home.records)
    identities = Identities(records, "trial", accelerated=Cluster(Compute(ray="auto")).accelerated)
    with pytest.raises(IdeatraceError, match="no GPU now"):
        identities.of(ModelSpec(model=f"hf/{lab.folder}"))
    assert records.dtypes("trial") == {}


@pytest.mark.parametrize("scheme", ["", "ray://"])
def test_a_cluster_that_only_the_study_names_is_sent_nothing(monkeypatch, scheme):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"{scheme}127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(IdeatraceError, match=f"If you trust it, set RAY_ADDRESS={address}$"):
            Cluster(Compute(ray=address)).model(ModelSpec(model="hf/a/b"), None, None)
