"""Whether a model can be trained to write such sets: teacher-written sets, SFT, then GRPO for each objective."""

from .planning import plan_training
from .study_models import require_trainable, train_models
from .training_data import TEACHER_STAGE

__all__ = ["TEACHER_STAGE", "plan_training", "require_trainable", "train_models"]
