"""What this machine has to run a model on, and how the engines divide its memory and its threads."""

import gc
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil
import torch

from ....studies.errors import IdeatraceError
from .architecture import activation_bytes_per_token, cache_bytes_per_token, device_of_inputs, is_tested
from .int8 import precision_of

DEFAULT_GB = 2.0
_MOST_HALVINGS = 8
# The logits of both distributions, their logarithms, their mixture and what the head leaves behind.
_LOGIT_COPIES = 8
Item = TypeVar("Item")
Result = TypeVar("Result")


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    require_usable_gpu()
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def require_usable_gpu() -> None:
    """torch counts the visible GPUs through the driver's own library, so it sees them even where CUDA cannot start."""
    if not torch.cuda.is_available() and torch.cuda.device_count():
        raise IdeatraceError(
            f"this machine has a GPU that torch cannot use. This torch is built for CUDA {torch.version.cuda}, and "
            "`nvidia-smi` shows the newest CUDA that the driver supports. Update the driver, or install a torch "
            'built for it; to run on the CPU, set CUDA_VISIBLE_DEVICES=""'
        )


def lacks_bfloat16() -> bool:
    """Whether its GPU is older than Ampere, where vLLM refuses bfloat16."""
    return torch.cuda.is_available() and torch.cuda.get_device_capability() < (8, 0)


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + unused
    return min([psutil.virtual_memory().available, *room_in_cgroups(Path("/"))])


def room_in_cgroups(root: Path) -> Iterator[int]:
    """What each limit of a container or a cluster job leaves. The system's own figure is the whole machine's."""
    with suppress(OSError):
        for own in re.findall(r"^0::/(.*)", (root / "proc/self/cgroup").read_text(), re.MULTILINE):
            for group in (root / "sys/fs/cgroup" / part for part in (Path(own), *Path(own).parents)):
                if (group / "memory.max").exists() and (limit := (group / "memory.max").read_text().strip()) != "max":
                    held = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())["anon"]
                    yield max(0, int(limit) - int(held))


def out_of_memory(error: BaseException) -> bool:
    """Only CUDA has an error class for it."""
    said = re.search("out of memory|can't allocate memory|not enough memory|bad_alloc", str(error))
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or (isinstance(error, RuntimeError) and bool(said))


def release() -> None:
    """Hands back what freed tensors still hold of an accelerator."""
    gc.collect()
    if torch.accelerator.is_available():
        torch.accelerator.empty_cache()


class MemoryBudget:
    """The working memory beside the weights and one prompt's cache.

    Half may hold packed weights. An eighth each goes to activations, recent prompts, hidden states and logits.
    With no limit given, those four take their default sizes, and packed weights and samples take what is free.
    """

    def __init__(self, model: Any, gigabytes: float | None, widened: bool = False) -> None:
        if gigabytes is not None and not gigabytes > 0:
            raise ValueError(f"memory_gb must be above 0, not {gigabytes}")
        self.halvings = 0
        self.widened = widened
        self.dtype: torch.dtype = torch.float32 if widened else model.dtype
        # The precision of the keys and values that writing reads, where that is not the model's.
        self.narrow_cache = torch.float16 if precision_of(model) == "int8" and not widened else None
        self.lanes = lanes_for(model)
        self._given = None if gigabytes is None else int(gigabytes * 1e9)
        self._device = device_of_inputs(model)
        self._eighth = int((gigabytes or DEFAULT_GB) * 1e9) // 8
        self._on_cpu = self._device.type == "cpu"
        self._vocabulary, width = model.get_input_embeddings().weight.shape
        self._state_bytes = width * self.dtype.itemsize
        self._cache_bytes = cache_bytes_per_token(model, self.dtype)
        self._activation_bytes = activation_bytes_per_token(model, self.dtype)

    def halve(self) -> bool:
        """False once nothing is left to halve."""
        self.halvings += 1
        return self.halvings <= _MOST_HALVINGS

    def halved(self, size: int) -> int:
        return max(1, size >> self.halvings)

    @property
    def spare_bytes(self) -> int:
        free = free_bytes(self._device)
        return min(free, self._given or free) // 2

    @property
    def sample_tokens(self) -> int:
        """Of the samples being written, and their prompts."""
        return self.halved(self.spare_bytes // self._cache_bytes * (2 if self.narrow_cache else 1))

    @property
    def pass_tokens(self) -> int:
        """Enough rows for matmuls at full rate, and on a CPU few enough that activations stay in its cache."""
        # A pass takes whole segments, and so may run to twice this.
        return self.halved(
            min(512 if self._on_cpu else 2048, self._eighth // (2 * self.lanes * self._activation_bytes))
        )

    @property
    def reading_tokens(self) -> int:
        """Read in one go: so many passes that a lane idle at the end matters little."""
        return min(self.pass_tokens * (24 if self.lanes > 1 else 1), max(1, self.state_tokens // 4))

    @property
    def prefix_tokens(self) -> int:
        return self.halved(self._eighth // self._cache_bytes)

    @property
    def state_tokens(self) -> int:
        return self.halved(self._eighth // self._state_bytes)

    @property
    def logit_rows(self) -> int:
        return self.halved(self._eighth // (4 * _LOGIT_COPIES * self.lanes * self._vocabulary))


def lanes_for(model: Any) -> int:
    """One, unless the model's forward is known to keep no state: offloading and hooks may."""
    hooked = any(m._forward_hooks or m._forward_pre_hooks or hasattr(m, "_hf_hook") for m in model.modules())
    on_cpu = device_of_inputs(model).type == "cpu"
    return 2 if on_cpu and is_tested(model) and not hooked and torch.get_num_threads() % 2 == 0 else 1


def in_lanes(lanes: int, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Each lane has its share of a CPU's threads. Items start in order, so one may wait for an earlier one.

    Threads that share one operation wait for each other at its end, thousands of times a pass. Lanes do not.
    """
    if lanes == 1 or len(items) < 2:
        return [work(item) for item in items]
    threads = torch.get_num_threads()

    def narrow() -> None:
        # A thread takes the process's count when first asked, so it must be asked before it gets its own.
        torch.get_num_threads()
        torch.set_num_threads(max(1, threads // lanes))

    pool = ThreadPoolExecutor(lanes, initializer=narrow)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
