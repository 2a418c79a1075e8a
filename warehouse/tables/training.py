"""The tables of the subject `training` that Python builds."""

from functools import partial

from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ..declaration import Column, Table

table = partial(Table, subject="training")


def _trains(study: Study) -> bool:
    return study.training is not None


def _trainers(study: Study) -> list[ModelSpec | None]:
    """`ideatrace train` calls them, and leaves the curves behind."""
    assert study.training
    return [*study.training.models, study.embedder if study.training.grpo else None]


_OBJECTIVE = Column("objective", "VARCHAR", "The model's folder: `sft`, `set_reward`, `quality` or `darling`.")

TRAINING_CURVES = table(
    "training_curves",
    "One row per trained model, step and measure. A resumed run has each step once.",
    (
        _OBJECTIVE,
        Column("phase", "VARCHAR", "`sft` or `grpo`."),
        Column("step", "INTEGER", "The update, from 1. The monitor's step 0 is the model before the first."),
        Column(
            "measure",
            "VARCHAR",
            "In SFT: `loss`. On each GRPO step's rollouts: `reward`, `quality`, `distance`, `tokens`, `entropy`, `kl`, "
            "and the shares `malformed` and `unscored` (a judge's call failed). With vLLM: `importance_ratio`, "
            "the weight of a rollout's token in the update, which should be near 1, and `logprob_gap`, how far its "
            "log-probability in vLLM is from the trainer's. From the monitor, on validation "
            "instances: `grounding`, `length` (words a card), `cross_prompt_diversity`, `validation_quality`, "
            "`validation_distance`, `validation_utility`, `held_out_quality`, `held_out_utility`, and the shares "
            "`validation_malformed` and `validation_unscored` of the sets that these leave out. "
            "`validation_order_decides` and `held_out_order_decides` stand, as 1, at the steps where the order of the "
            "cards decided that judge's verdicts, which then give no quality or utility.",
        ),
        Column("value", "DOUBLE", "The mean. Null where every reply was malformed or unscored.", nullable=True),
    ),
    key=("objective", "step", "measure"),
    tier="result",
    settings=("training",),
    models=_trainers,
    wanted=_trains,
)

TRAINING_WARNINGS = table(
    "training_warnings",
    "One row per trained model and measure that collapsed, at the first step that shows it.",
    (
        _OBJECTIVE,
        Column("step", "INTEGER", "The update after which it was seen."),
        Column("measure", "VARCHAR", "As in `training_curves`."),
        Column("message", "VARCHAR", "What changed, and by how much."),
    ),
    key=("objective", "measure"),
    settings=("training",),
    wanted=_trains,
)
