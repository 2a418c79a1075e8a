"""The `training` section of the study file. Omitted numbers are the idea-set paper's."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from ..model_spec import Model, ModelSpec, able_to_judge
from ..section import Count, File, Listed, Section, Text, beside_study, distinct, one_of
from .idea_sets import CardWriting, Instances, Mode, Share

SFT = "sft"
Objective = Literal["set_reward", "quality", "darling"]
Term = Literal["quality", "distance", "grounding"]
Measurer = Annotated[Literal["judge", "embedding"], one_of("judge", "embedding")]
Schedule = Annotated[Literal["constant", "linear", "cosine"], one_of("constant", "linear", "cosine")]
Judge = Annotated[Model, AfterValidator(able_to_judge)]
Names = Annotated[tuple[Text, ...], Listed, Field(min_length=1)]


def _switched(value: Any) -> Any:
    """A bare heading, or true, asks for a part with its defaults."""
    return {} if value is None or value is True else None if value is False else value


class Lora(Section):
    rank: Count = 16
    """The rank of the adapters."""
    alpha: Count = 32
    """The adapters' update is scaled by this over `rank`."""
    modules: Names | None = None
    """The linear layers that get adapters, by name, such as `q_proj`. If unset, all but the output head."""
    last_layers: Count | None = None
    """Adapts only this many of the model's last blocks. If unset, all."""


class Sft(Section):
    teacher: Model
    """The model that writes the sets to learn from. It sees the sources, and never the gold card."""
    sets: Count = Field(default=1, le=100)
    """The sets that the teacher writes for each instance."""
    instances: Count | None = None
    """How many training instances the teacher writes for. If unset, all."""
    modes: Annotated[tuple[Annotated[Mode, one_of(*get_args(Mode))], ...], Listed, AfterValidator(distinct)] = ()
    """What is taught: `set` for whole sets, `sampled` for single cards. If empty, what the objectives need."""
    learning_rate: float = Field(default=5e-6, gt=0, le=1)
    """The learning rate at the start."""
    schedule: Schedule = "linear"
    """How the learning rate falls over the steps."""
    batch: Count = 64
    """The examples in one update, over all processes. It must be a multiple of `training.processes`."""
    epochs: Count = 1
    """The passes over the teacher's sets."""
    micro_batch: Count = 4
    """The most examples in one pass through the model. Lower it to save memory."""
    checkpoint_every: Count = 25
    """The steps between two checkpoints."""


class Grpo(Section):
    objectives: Annotated[
        tuple[Annotated[Objective, one_of(*get_args(Objective))], ...], Listed, AfterValidator(distinct)
    ] = Field(default=("set_reward",), min_length=1)
    """One model is trained for each. `set_reward` rewards cards that are good and differ from those before them,
    `quality` only good cards, and `darling` a single card that differs from the other rollouts."""
    learning_rate: float = Field(default=1e-6, gt=0, le=1)
    """The learning rate at the start."""
    schedule: Schedule = "constant"
    """How the learning rate falls over the steps."""
    prompts: Count = 12
    """The instances in one step, over all processes. It must be a multiple of `training.processes`."""
    rollouts: int = Field(default=4, ge=2, strict=True)
    """The replies that are sampled for each of those."""
    steps: Count = 600
    """The number of updates, each on `prompts` × `rollouts` replies."""
    completion_tokens: Count = 4096
    """The cap on a rollout, its thinking included."""
    temperature: float = Field(default=1.0, gt=0, le=2)
    """The temperature at which rollouts are sampled."""
    beta: float = Field(default=0, ge=0)
    """The weight of the KL term, which keeps the model near the one that it started from."""
    micro_batch: Count = 4
    """The most rollouts in one pass through the model. Lower it to save memory."""
    checkpoint_every: Count = 25
    """The steps between two checkpoints."""
    vllm: bool | None = None
    """Samples the rollouts through vLLM. If unset, true where vLLM is installed and there is a CUDA GPU."""
    vllm_memory: float = Field(default=0.3, gt=0, lt=1)
    """vLLM's share of each GPU's memory."""


class Rewards(Section):
    judge: Judge | None = None
    """Measures the three terms below, as in `idea_sets`. If unset, the study's embedder measures them."""
    quality: Measurer | None = None
    """What measures quality. By `embedding` it is the cosine to the gold card, which says nothing of impact."""
    distance: Measurer | None = None
    """What measures the distance between two cards."""
    grounding: Measurer | None = None
    """What measures whether a card's claim rests on the sources that it declares."""
    grounding_weight: Share = 0
    """With this weight w and a grounding g, a card's quality q counts as q · (1 − w(1 − g))."""
    same_within: Share = 0.25
    """For `darling`: a card joins the first class of meaning whose first card is no farther from it than this."""

    def judged(self, term: Term) -> bool:
        return self.judge is not None and getattr(self, term) != "embedding"

    def terms(self, objective: str) -> tuple[Term, ...]:
        """Those that an objective's reward is made of."""
        used: dict[Term, object] = {
            "quality": True,
            "distance": objective != "quality",
            "grounding": self.grounding_weight,
        }
        return tuple(term for term, counts in used.items() if counts)

    @model_validator(mode="after")
    def _has_its_judge(self) -> Self:
        for term in get_args(Term):
            if getattr(self, term) == "judge" and self.judge is None:
                raise ValueError(f"`{term}: judge` needs a `judge`")
        return self


class Monitor(Section):
    every: Count = 25
    """The steps between two measurements. It also measures at step 0 and at the end."""
    instances: Count = 32
    """The validation instances that the model writes for each time."""
    judge: Judge | None = None
    """A held-out judge for those sets. The one that gives the reward is refused."""
    embedder: Model | None = None
    """A held-out embedder for those sets. One that gives a reward is refused."""
    tolerance: float = Field(default=0.25, gt=0, lt=1)
    """It warns when a measure loses more than this share of its first value, or malformed sets rise by more."""


class Training(CardWriting):
    base: Model
    """The `hf` model to train. With `reasoning: on` it learns to think, and needs a teacher whose thinking shows."""
    output: Text = "trained"
    """The folder for the trained models. It gets `sft`, and a folder for each objective."""
    cards: int = Field(default=3, ge=2, le=10, strict=True)
    """K, the number of cards in a set."""
    lora: Annotated[Lora | None, BeforeValidator(_switched)] = None
    """Trains LoRA adapters; `lora: true` takes the defaults. If unset, all weights are trained."""
    sft: Sft | None = None
    """Supervised fine-tuning on a teacher's sets, which comes first. If unset, it is skipped."""
    grpo: Annotated[Grpo | None, BeforeValidator(_switched)] = None
    """Reinforcement learning with GRPO; `grpo: true` takes the defaults. If unset, it is skipped."""
    rewards: Annotated[Rewards, BeforeValidator(_switched)] = Rewards()
    """How GRPO's rollouts are measured."""
    monitor: Annotated[Monitor | None, BeforeValidator(_switched)] = Monitor()
    """Watches GRPO for a collapse that its reward does not show. `monitor: false` turns it off."""
    processes: Count = Field(default=1, le=64)
    """The processes that accelerate starts, one for each GPU."""
    accelerate_config: File | None = None
    """A file from `accelerate config`, such as one that shards the weights with FSDP. DeepSpeed is refused."""

    _output: Path = Path()

    @property
    def looks(self) -> int:
        """How often the monitor measures after step 0."""
        return -(-self.grpo.steps // self.monitor.every) if self.grpo and self.monitor else 1

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        held_out = (self.monitor.judge, self.monitor.embedder) if self.monitor else ()
        return tuple(filter(None, (self.sft and self.sft.teacher, self.rewards.judge, *held_out)))

    @property
    def objectives(self) -> tuple[Objective, ...]:
        return self.grpo.objectives if self.grpo else ()

    @property
    def folders(self) -> dict[str, Path]:
        """The models that training writes, in its order: `sft`, and one per objective."""
        return {name: self._output / name for name in (*[SFT] * bool(self.sft), *self.objectives)}

    @property
    def sft_modes(self) -> tuple[Mode, ...]:
        """What SFT teaches: sets, single cards or both, by default as the objectives will ask for them."""
        needed = {"sampled" if objective == "darling" else "set" for objective in self.objectives}
        asked = (self.sft and self.sft.modes) or needed or {"set"}
        return tuple(mode for mode in get_args(Mode) if mode in asked)

    @model_validator(mode="after")
    def _parts_agree(self, info: ValidationInfo) -> Self:
        self._output = beside_study(Path(self.output), info)
        if not self.base.provider.opens_weights:
            raise ValueError(f'`base` needs open weights: name an hf/ model, not "{self.base.model}"')
        if not self.folders:
            raise ValueError("nothing to train; add `sft`, `grpo` or both")
        if info.context is not None:
            # The sections that follow may name these folders before they exist.
            info.context["to_train"] = tuple(self.folders.values())
        if self.base.folder in self.folders.values():
            raise ValueError(f"`base` is a folder that this training writes, {self.base.folder}; change `output`")
        if self.sft and self.base.thinks and not self.sft.teacher.thinks:
            raise ValueError(
                "`base` thinks, and SFT on answers alone would teach it not to; give the teacher `reasoning`"
            )
        if self.sft and self.base.thinks and self.sft.teacher.is_served and not self.sft.teacher.server.shows_reasoning:
            raise ValueError("`base` thinks, and the teacher's API hides its models' thinking; name another teacher")
        if self.sft and "darling" in self.objectives and "sampled" not in self.sft_modes:
            raise ValueError("darling writes single cards; add `sampled` to sft.modes")
        if self.sft and self.sft.batch % self.processes:
            raise ValueError(f"sft.batch must be a multiple of `processes`, {self.processes}")
        if self.grpo and self.grpo.prompts % self.processes:
            raise ValueError(f"grpo.prompts must be a multiple of `processes`, {self.processes}")
        return self

    def require_fit(self, instances: Instances | None, embedder: ModelSpec | None) -> None:
        if instances is None:
            raise ValueError("instances: training needs them; add the section")
        for role, spec in (("base", self.base), ("monitor.embedder", self.monitor and self.monitor.embedder)):
            if spec and spec.may_be_int8:
                raise ValueError(f"training.{role}: int8 is only for models that write, judge or attribute; remove it")
        embedded = [term for term in get_args(Term) if not self.rewards.judged(term)]
        rewarded = [term for name in self.objectives for term in self.rewards.terms(name) if term in embedded]
        if self.grpo and embedder is None and (rewarded or self.monitor):
            use = f"the {rewarded[0]} in training's reward" if rewarded else "training's monitor"
            raise ValueError(f"embedder: needed for {use}")
        for role, rewarding in (("judge", self.rewards.judge), ("embedder", embedder if rewarded else None)):
            held_out = self.monitor and getattr(self.monitor, role)
            if held_out and rewarding and (held_out.folder or held_out.name) == (rewarding.folder or rewarding.name):
                raise ValueError(f"training.monitor.{role}: {held_out.title} gives the reward, so it is not held out")
