"""The calls that training would still make: the teacher's, and one step's for each step to come."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from ...models.calls import Calls, Estimate
from ...models.idea_sets.cards import CARD_FIELDS, Card, Instance
from ...models.training.job import last_checkpoint
from ...models.training.monitor import evaluators_of, monitor_sets
from ...models.training.rewards import Rollout, reward_rollouts
from ...studies.schema import Study, required
from ...studies.sections.training import SFT
from ..idea_sets import JSON_FIELD_TOKENS
from .folders import ModelFolder
from .training_data import TEACHER_STAGE, TrainingData, choose_training_data, stage_of, teach


def plan_training(study: Study, calls: Calls, instances: Sequence[Instance]) -> list[Estimate]:
    training_data, to_come = choose_training_data(study, instances), []
    for name, path in required(study.training).folders.items():
        if (folder := ModelFolder(path)).finished:
            continue
        if name == SFT:
            taught: dict[str, Estimate] = {}
            teach(
                study, replace(calls, table=TEACHER_STAGE, estimates=taught), training_data.taught, lambda words: None
            )
            to_come += taught.values()
        else:
            to_come += _objective(study, replace(calls, table=stage_of(name)), training_data, name, folder)
    return to_come


def _objective(
    study: Study, calls: Calls, training_data: TrainingData, objective: str, folder: ModelFolder
) -> list[Estimate]:
    training = required(study.training)
    grpo, numbers = required(training.grpo), count()

    def cards(how_many: int) -> tuple[Card, ...]:
        texts = ([f"{next(numbers)}{' word' * JSON_FIELD_TOKENS}" for _ in CARD_FIELDS] for _ in range(how_many))
        return tuple(Card(gap, claim, method, (1,)) for gap, claim, method in texts)

    size = 1 if objective == "darling" else training.cards
    groups = [
        [Rollout(one, cards(size)) for _ in range(grpo.rollouts)] for one in training_data.rewarded[: grpo.prompts]
    ]
    step: dict[str, Estimate] = {}
    reward_rollouts(objective, training.rewards, evaluators_of(study, replace(calls, estimates=step)).rewarding, groups)
    done, _ = last_checkpoint(folder.work)
    to_come = list(step.values()) * (grpo.steps - done)
    if training.monitor and training_data.monitored:
        look: dict[str, Estimate] = {}
        written = [(one, cards(training.cards)) for one in training_data.monitored]
        monitor_sets(evaluators_of(study, replace(calls, estimates=look)), 0, written)
        looks = {*range(0, grpo.steps, training.monitor.every), grpo.steps}
        to_come += list(look.values()) * sum(at > done or not done for at in looks)
    return to_come
