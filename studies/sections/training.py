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
    """Without `modules`, every linear layer but the head. Without `last_layers`, in every block."""

    rank: Count = 16
    alpha: Count = 32
    modules: Names | None = None
    last_layers: Count | None = None


class Sft(Section):
    """`batch` counts the examples of one update, over all processes; `micro_batch` is the most in one pass."""

    teacher: Model
    sets: Count = Field(default=1, le=100)
    instances: Count | None = None
    modes: Annotated[tuple[Annotated[Mode, one_of(*get_args(Mode))], ...], Listed, AfterValidator(distinct)] = ()
    learning_rate: float = Field(default=5e-6, gt=0, le=1)
    schedule: Schedule = "linear"
    batch: Count = 64
    epochs: Count = 1
    micro_batch: Count = 4
    checkpoint_every: Count = 25


class Grpo(Section):
    objectives: Annotated[
        tuple[Annotated[Objective, one_of(*get_args(Objective))], ...], Listed, AfterValidator(distinct)
    ] = Field(default=("set_reward",), min_length=1)
    learning_rate: float = Field(default=1e-6, gt=0, le=1)
    schedule: Schedule = "constant"
    prompts: Count = 12
    rollouts: Count = Field(default=4, ge=2)
    steps: Count = 600
    completion_tokens: Count = 4096
    temperature: float = Field(default=1.0, gt=0, le=2)
    beta: float = Field(default=0, ge=0)
    micro_batch: Count = 4
    checkpoint_every: Count = 25
    # None takes vLLM where it is installed and there is a GPU.
    vllm: bool | None = None
    vllm_memory: float = Field(default=0.3, gt=0, lt=1)


class Rewards(Section):
    """A term that is left out is measured by the judge if there is one, and else by the study's embedder."""

    judge: Judge | None = None
    quality: Measurer | None = None
    distance: Measurer | None = None
    grounding: Measurer | None = None
    grounding_weight: Share = 0
    same_within: Share = 0.25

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
    """`judge` and `embedder` are held out: no reward comes from them."""

    every: Count = 25
    instances: Count = Field(default=32, ge=2)
    judge: Judge | None = None
    embedder: Model | None = None
    tolerance: float = Field(default=0.25, gt=0, lt=1)


class Training(CardWriting):
    """The settings of `CardWriting` are the teacher's. The model thinks if `base` has `reasoning`."""

    base: Model
    output: Text = "trained"
    cards: Count = Field(default=3, ge=2, le=10)
    lora: Annotated[Lora | None, BeforeValidator(_switched)] = None
    sft: Sft | None = None
    grpo: Annotated[Grpo | None, BeforeValidator(_switched)] = None
    rewards: Annotated[Rewards, BeforeValidator(_switched)] = Rewards()
    monitor: Annotated[Monitor | None, BeforeValidator(_switched)] = Monitor()
    processes: Count = Field(default=1, le=64)
    accelerate_config: File | None = None

    _beside: Path = Path()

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
        root = (self._beside / Path(self.output).expanduser()).resolve()
        return {name: root / name for name in (*[SFT] * bool(self.sft), *self.objectives)}

    @property
    def sft_modes(self) -> tuple[Mode, ...]:
        """What SFT teaches: sets, single cards or both, by default as the objectives will ask for them."""
        needed = {"sampled" if objective == "darling" else "set" for objective in self.objectives}
        asked = (self.sft and self.sft.modes) or needed or {"set"}
        return tuple(mode for mode in get_args(Mode) if mode in asked)

    @model_validator(mode="after")
    def _parts_agree(self, info: ValidationInfo) -> Self:
        self._beside = beside_study(Path(), info)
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
        embedded = [term for term in get_args(Term) if not self.rewards.judged(term)]
        rewarded = [term for name in self.objectives for term in self.rewards.terms(name) if term in embedded]
        if self.grpo and embedder is None and (rewarded or self.monitor):
            use = f"the {rewarded[0]} in training's reward" if rewarded else "training's monitor"
            raise ValueError(f"embedder: needed for {use}")
        for role, rewarding in (("judge", self.rewards.judge), ("embedder", embedder if rewarded else None)):
            held_out = self.monitor and getattr(self.monitor, role)
            if held_out and rewarding and (held_out.folder or held_out.name) == (rewarding.folder or rewarding.name):
                raise ValueError(f"training.monitor.{role}: {held_out.title} gives the reward, so it is not held out")
