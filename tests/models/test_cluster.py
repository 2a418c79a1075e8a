import pytest

from ideatrace.models.cluster.actors import shape_of
from ideatrace.studies.compute import Compute
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.model_spec import ModelSpec

GPU_NODES = [{"CPU": 4}, {"CPU": 32, "GPU": 4}, {"CPU": 32, "GPU": 4}]


@pytest.mark.parametrize(
    ("compute", "model", "nodes", "shape"),
    [
        ({}, {"model": "hf/a/b"}, [{"CPU": 8}], (2, 4, 0)),
        ({}, {"model": "hf/a/b"}, [{"CPU": 8}] * 3, (3, 8, 0)),
        ({"workers": 4}, {"model": "hf/a/b"}, [{"CPU": 8}], (4, 2, 0)),
        ({}, {"model": "hf/a/b"}, GPU_NODES, (8, 8, 1)),
        ({}, {"model": "vllm/a/b", "tensor_parallel_size": 2}, GPU_NODES, (4, 16, 2)),
        ({}, {"model": "hf/a/b", "device_map": "auto"}, GPU_NODES, (2, 32, 4)),
        ({"cpus": 16}, {"model": "hf/a/b", "device": "cpu"}, GPU_NODES, (4, 16, 0)),
    ],
)
def test_workers_fill_the_cluster(compute, model, nodes, shape):
    assert shape_of(Compute(ray="auto", **compute), ModelSpec(**model), nodes) == shape


def test_a_worker_that_fits_no_node_is_refused():
    with pytest.raises(IdeatraceError, match="needs 1 CPUs and 8 GPUs"):
        shape_of(Compute(ray="auto"), ModelSpec(model="vllm/a/b", tensor_parallel_size=8), GPU_NODES)
