"""What SFT and GRPO share: the trainer's arguments, its checkpoints and its curves."""

import logging
import math
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import datasets
import torch
from transformers import PrinterCallback, TrainerCallback
from trl.trainer import utils as trl_utils

from ...studies.errors import IdeatraceError
from ...studies.sections.training import Grpo, Sft
from ..local.loading import device_of
from .curves import Point, collapses, read_curves, write_curves
from .job import WHOLE, Reporter, TrainingJob, last_checkpoint
from .weights import on_cpu, save_trained, shard_on_loading

_HOURS_FOR_A_JUDGE = 6
_CPU_TILE = 1024


def arguments(job: TrainingJob, settings: Sft | Grpo, batch: int) -> dict[str, Any]:
    """For updates on `batch` replies, however many processes there are."""
    datasets.disable_progress_bars()
    logging.getLogger("trl").setLevel(logging.ERROR)
    device = device_of(job.start)
    if device.type == "cuda" and job.training.processes == 1 and torch.cuda.device_count() > 1:
        raise IdeatraceError("several GPUs are visible; set training.processes, or show one with CUDA_VISIBLE_DEVICES")
    if on_cpu(job):
        # TRL's tiles of logits are sized for a GPU. These fit a CPU's cache, which makes the loss four times as fast.
        trl_utils._CHUNKED_LOGPROB_CHUNK_SIZE = _CPU_TILE
    own = batch // job.training.processes
    micro_batch = max(size for size in range(1, min(settings.micro_batch, own) + 1) if own % size == 0)
    return {
        "output_dir": str(job.work / "checkpoints"),
        "seed": job.study.seed % 2**32,
        "learning_rate": settings.learning_rate,
        "lr_scheduler_type": settings.schedule,
        "per_device_train_batch_size": micro_batch,
        "gradient_accumulation_steps": own // micro_batch,
        "use_cpu": on_cpu(job),
        "bf16": device.type == "cuda",
        # The trainer refuses to do it where FSDP already does.
        "activation_checkpointing": not on_cpu(job) and os.environ.get("FSDP_ACTIVATION_CHECKPOINTING") != "true",
        "dataloader_pin_memory": device.type == "cuda",
        # The other processes wait while the first asks the judge.
        "ddp_timeout": _HOURS_FOR_A_JUDGE * 3600,
        "ddp_find_unused_parameters": False,
        "save_strategy": "no",
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
        "report_to": "none",
        "disable_tqdm": True,
    }


class Recorder(TrainerCallback):
    """Saves checkpoints and curves. What was measured after the last whole checkpoint is measured again."""

    def __init__(self, job: TrainingJob, reporter: Reporter, checkpoint_every: int, logged: Mapping[str, str]) -> None:
        """`logged` leads from a measure to its name in the trainer's log."""
        self._job, self._reporter, self._every, self._logged = job, reporter, checkpoint_every, logged
        self.resumed, self._checkpoint = last_checkpoint(job.work)
        self._points = [point for point in read_curves(job.work) if self.resumed and point.step <= self.resumed]
        self._warned: set[str] = set()

    def train(self, trainer: Any) -> None:
        self._accelerator = trainer.accelerator
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(self)
        if self._accelerator.is_main_process:
            self._keep_only(self._checkpoint)
            if self.resumed:
                self._reporter.say(f"{self._job.objective}: going on from the checkpoint at step {self.resumed:,}.")
        if self._checkpoint and trainer.is_fsdp_enabled:
            shard_on_loading(trainer.model)
        trainer.train(resume_from_checkpoint=self._checkpoint and str(self._checkpoint))
        save_trained(trainer, self._job.trained)

    def add(self, points: Iterable[Point]) -> None:
        """In the first process only."""
        self._points += points
        write_curves(self._job.work, self._points)
        monitor = self._job.training.monitor
        for collapse in collapses(self._points, monitor.tolerance if monitor else None, self._job.training.looks):
            if collapse.measure not in self._warned:
                self._warned.add(collapse.measure)
                self._reporter.say(f"Warning: {self._job.objective}, step {collapse.step:,}: {collapse.message}")

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.is_world_process_zero:
            self._reporter.progress(self._job.objective, 0, state.max_steps)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        control.should_save = state.global_step % self._every == 0 and state.global_step < state.max_steps

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if "loss" not in logs:
            return
        step = state.global_step
        if not math.isfinite(logs["loss"] + logs.get("grad_norm", 0)):
            raise IdeatraceError(f"{self._job.objective}: the loss is no number at step {step}; lower learning_rate")
        if state.is_world_process_zero:
            self.add(Point(step, measure, logs[name]) for measure, name in self._logged.items() if name in logs)
            name, value = next((p.measure, p.value) for p in self._points[::-1] if p.measure in ("reward", "loss"))
            words = self._job.objective + ("" if value is None else f", {name} {value:.3f}")
            self._reporter.progress(words, step, state.max_steps)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._accelerator.wait_for_everyone()
        if state.is_world_process_zero:
            checkpoint = Path(args.output_dir, f"checkpoint-{state.global_step}")
            (checkpoint / WHOLE).touch()
            self._keep_only(checkpoint)

    def _keep_only(self, checkpoint: Path | None) -> None:
        for other in self._job.work.glob("checkpoints/checkpoint-*"):
            if other != checkpoint:
                shutil.rmtree(other)
