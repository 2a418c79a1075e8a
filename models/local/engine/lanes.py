"""Two pieces of work at once, each on half of a CPU's threads.

Threads that share one operation wait for each other at its end, thousands of times a pass. Lanes do not.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import torch

from .architecture import device_of_inputs, is_tested

Item = TypeVar("Item")
Result = TypeVar("Result")


def lanes_for(model: Any) -> int:
    """One, unless the model's forward is known to keep no state: offloading and hooks may."""
    hooked = any(m._forward_hooks or m._forward_pre_hooks or hasattr(m, "_hf_hook") for m in model.modules())
    on_cpu = device_of_inputs(model).type == "cpu"
    return 2 if on_cpu and is_tested(model) and not hooked and torch.get_num_threads() % 2 == 0 else 1


def in_lanes(lanes: int, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Items start in order, so one may wait for an earlier one."""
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
