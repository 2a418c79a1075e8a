"""GRPO on one objective, watched by the monitor."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from accelerate.utils import broadcast_object_list, gather_object
from datasets import Dataset
from transformers import TrainerCallback
from trl.trainer.grpo_config import GRPOConfig

from ...studies.errors import IdeatraceError
from ..calls import Calls
from ..idea_sets.cards import Instance
from ..local.loading import device_of
from .card_tokens import CardTokens
from .curves import mean_point
from .job import Job, Reporter
from .monitor import monitor_sets, panel_of
from .rewards import OrderWatch, reward_rollouts
from .rollouts import CardTrainer
from .trainer_run import Recorder, arguments
from .weights import adapter, load_start, room

_LOGGED = {
    "entropy": "entropy",
    "kl": "kl",
    "importance_ratio": "sampling/importance_sampling_ratio/mean",
    "logprob_gap": "sampling/sampling_logp_difference/mean",
}


class GrpoRun(TrainerCallback):
    """Only the first process calls judges, so a prompt's rollouts are scored together and `concurrency` holds."""

    def __init__(self, job: Job, calls: Calls, reporter: Reporter) -> None:
        training, settings = job.training, job.training.grpo
        assert settings
        self._job, self._settings, self._calls, self._voice = job, settings, calls, reporter
        self._panel = panel_of(job.study, calls)
        self._orders = OrderWatch()
        self._recorder = Recorder(job, reporter, settings.checkpoint_every, _LOGGED)
        model, tokenizer = load_start(job)
        self._cards = 1 if job.objective == "darling" else training.cards
        self._tokens = CardTokens(tokenizer, job.start, job.study.prompts, self._cards)
        self._instances = {instance.instance_id: instance for instance in (*job.instances, *job.monitored)}
        prompts = {name: self._tokens.prompt(instance) for name, instance in self._instances.items()}
        prompts = {
            name: ids for name, ids in prompts.items() if len(ids) + settings.completion_tokens <= room(job, model)
        }
        trained = [one.instance_id for one in job.instances if one.instance_id in prompts]
        self._monitored = [one for one in job.monitored if one.instance_id in prompts]
        if len(prompts) < len(self._instances):
            left_out = (
                f"{job.objective}: {len(self._instances) - len(prompts):,} of {len(self._instances):,} prompts leave "
                f"no room for {settings.completion_tokens:,} completion_tokens in the model's context"
            )
            if len(trained) < settings.prompts or (job.monitored and not self._monitored):
                raise IdeatraceError(f"{left_out}; lower training.grpo.completion_tokens")
            reporter.say(f"{left_out}, and are left out.")
        config = GRPOConfig(
            **arguments(job, settings, settings.prompts * settings.rollouts),
            max_steps=settings.steps,
            num_generations=settings.rollouts,
            max_completion_length=settings.completion_tokens,
            temperature=settings.temperature,
            beta=settings.beta,
            scale_rewards="none" if job.objective == "darling" else "group",
            disable_dropout=True,
            pad_to_multiple_of=None,
            use_vllm=uses_vllm(job),
            vllm_mode="colocate",
            # TRL's default multiplies the ratios of a rollout's tokens, which takes a long one's weight towards 0.
            vllm_importance_sampling_mode="token_truncate",
            vllm_gpu_memory_utilization=settings.vllm_memory,
            vllm_max_model_length=max(map(len, prompts.values())) + settings.completion_tokens,
        )
        # One function: TRL would count a None beside another function's number as 0.
        self._trainer = CardTrainer(
            model,
            self.reward,
            config,
            Dataset.from_dict({"prompt": trained}),
            processing_class=tokenizer,
            callbacks=[self],
            peft_config=adapter(training.lora, model),
        )
        self._trainer.prompt_tokens = prompts

    def train(self) -> None:
        self._recorder.train(self._trainer)

    def reward(self, prompts: list[str], completion_ids: list[list[int]], **_: Any) -> list[float | None]:
        accelerator = self._trainer.accelerator
        replies = gather_object(list(zip(prompts, completion_ids, strict=True)))
        [rewards] = broadcast_object_list([self._reward_step(replies) if accelerator.is_main_process else []])
        return rewards[accelerator.process_index * len(prompts) :][: len(prompts)]

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if not self._recorder.resumed:
            self._monitor(0)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        monitor = self._job.training.monitor
        if monitor and (state.global_step % monitor.every == 0 or state.global_step == state.max_steps):
            self._monitor(state.global_step)

    def _reward_step(self, replies: Sequence[tuple[str, list[int]]]) -> list[float | None]:
        objective, settings, size = self._job.objective, self._job.training.rewards, self._settings.rollouts
        rollouts = [self._tokens.read(self._instances[name], ids, self._trainer.eos_token_ids) for name, ids in replies]
        groups = [rollouts[start : start + size] for start in range(0, len(rollouts), size)]
        rewards, scores = reward_rollouts(objective, settings, self._panel.rewarding, groups)
        problems = self._take_problems()
        if problems and self._calls.budget and self._calls.budget.refusal:
            raise IdeatraceError(f"{objective}: {' '.join(problems)}")
        formed = [reward for reward, one in zip(rewards, rollouts, strict=True) if one.cards]
        # Unusable verdicts are kept, so stopping for a stray one would stop every later run at this step.
        if (problems or len(formed) >= size) and all(reward is None for reward in formed):
            cause = " ".join(problems) or "The judge's replies were truncated, refused or malformed."
            raise IdeatraceError(f"{objective}: no rollout of a step could be scored. {cause}")
        if self._orders.decides(scores):
            raise IdeatraceError(
                f"{objective}: the order in which two cards are shown decides the judge's verdicts on impact, so its "
                "rewards say nothing of quality. Name another training.rewards.judge."
            )
        measures = {
            "reward": rewards,
            "quality": [value for one in scores for value in one.quality],
            "tokens": [len(ids) for _, ids in replies],
            "malformed": [not rollout.cards for rollout in rollouts],
            "unscored": [reward is None for reward in rewards],
        }
        if "distance" in settings.terms(objective):
            measures["distance"] = [value for one in scores for value in one.pairwise]
        step = self._trainer.state.global_step + 1
        self._recorder.add(mean_point(step, measure, values) for measure, values in measures.items())
        return rewards

    def _monitor(self, step: int) -> None:
        if not self._monitored:
            return
        trainer, each = self._trainer, self._job.training.cards // self._cards
        prompts = [trainer.prompt_tokens[one.instance_id] for one in self._monitored for _ in range(each)]
        replies = iter(trainer.sample(prompts, "monitor"))
        if not trainer.accelerator.is_main_process:
            return

        def written(instance: Instance) -> tuple[Instance, list]:
            parts = [self._tokens.read(instance, next(replies), trainer.eos_token_ids).cards for _ in range(each)]
            return instance, [card for part in parts for card in part] if all(parts) else []

        self._recorder.add(monitor_sets(self._panel, step, list(map(written, self._monitored))))
        for problem in self._take_problems():
            self._voice.say(f"{self._job.objective}, the monitor at step {step:,}: {problem}")

    def _take_problems(self) -> list[str]:
        problems = list(self._calls.problems)
        self._calls.problems.clear()
        return problems


def uses_vllm(job: Job) -> bool:
    assert job.training.grpo
    possible = device_of(job.start).type == "cuda" and find_spec("vllm") is not None
    if job.training.grpo.vllm and not possible:
        raise IdeatraceError("training.grpo.vllm: needs a CUDA GPU and the `vllm` extra; leave the setting out")
    return possible and job.training.grpo.vllm is not False
