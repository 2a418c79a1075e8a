"""Which instances a model is trained and monitored on, and the sets that its teacher writes for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

from ...models.asking import PLANNED, ask
from ...models.calls import Calls
from ...models.idea_sets.cards import CardPrompt, Instance, card_sampling, cards_of
from ...models.interface import Request
from ...models.replies.reasoning import REASONING_MARKUP
from ...models.training.job import TaughtSet
from ...studies.errors import IdeatraceError
from ...studies.schema import Study, required
from ...warehouse.ledger import digest

# The stages under which the ledger books the teacher's calls, and an objective's.
TEACHER_STAGE = "training_sets"
MOST_HELD_BACK = 64


def stage_of(objective: str) -> str:
    return f"training_{objective}"


@dataclass(frozen=True)
class TrainingData:
    """Rewards and the monitor compare with the gold card, so `rewarded` and `monitored` all have one."""

    taught: tuple[Instance, ...]
    rewarded: tuple[Instance, ...]
    monitored: tuple[Instance, ...]
    notes: tuple[str, ...]


def choose_training_data(study: Study, instances: Sequence[Instance]) -> TrainingData:
    """Without validation instances the latest tenth of the training ones stands in, whatever the study trains."""
    training = required(study.training)
    train = [one for one in instances if one.split == "train"]
    validation = [one for one in instances if one.split == "validation" and one.gold]
    notes = []
    if not train:
        raise IdeatraceError("training: no usable instance is in the `train` split; see the table `instances`")
    if not validation:
        by_date = sorted((one for one in train if one.gold), key=lambda one: one.published or date.min, reverse=True)
        validation = by_date[: min(max(2, len(by_date) // 10), MOST_HELD_BACK, len(by_date) // 2)]
        notes.append(f"No instance is for validation, so the latest {len(validation):,} training ones are held back.")
        held_back = {one.instance_id for one in validation}
        train = [one for one in train if one.instance_id not in held_back]
    rewarded = tuple(one for one in train if one.gold)
    if training.grpo and len(rewarded) < training.grpo.prompts:
        raise IdeatraceError(
            f"training.grpo.prompts: a step takes {training.grpo.prompts} instances, "
            f"and only {len(rewarded)} with a gold card are left to train on"
        )
    if training.grpo and len(rewarded) < len(train):
        notes.append(f"GRPO leaves out {len(train) - len(rewarded):,} of {len(train):,} instances, for no gold card.")

    def drawn(among: Sequence[Instance], count: int | None) -> tuple[Instance, ...]:
        return tuple(sorted(among, key=lambda one: digest(study.seed, one.instance_id))[:count])

    taught = drawn(train, training.sft.instances) if training.sft else ()
    monitored = drawn(validation, training.monitor.instances) if training.monitor else ()
    return TrainingData(taught, rewarded, monitored, tuple(notes))


def teach(study: Study, calls: Calls, instances: Sequence[Instance], say: Callable[[str], None]) -> list[TaughtSet]:
    """The teacher's usable sets. It is shown the sources alone, as any generator is."""
    training = required(study.training)
    assert training.sft
    teacher = training.sft.teacher
    prompt, sampling = CardPrompt(study.prompts, teacher, training.cards), card_sampling(teacher, training)
    draws = [(instance, number) for instance in instances for number in range(1, training.sft.sets + 1)]
    requests = [
        Request(prompt.showing(one.sources), prompt.form(one), sampling, ("teacher", one.instance_id, number))
        for one, number in draws
    ]
    outcomes = ask(calls, teacher, requests, training.attempts)
    if any(outcome.status in ("unavailable", "no_memory", "over_budget") for outcome in outcomes):
        raise IdeatraceError(f"SFT waits for all of the teacher's sets. {' '.join(calls.problems)}")
    sets, causes = [], []
    for (instance, _), outcome in zip(draws, outcomes, strict=True):
        cards = tuple(cards_of(outcome.answer)) if outcome.answer else ()
        thought = REASONING_MARKUP.sub("", (outcome.reply and outcome.reply.reasoning) or "").strip()
        if not cards:
            causes.append(f"{outcome.status}: {outcome.detail}")
        elif any(card.inspiration is None for card in cards):
            causes.append("a card has no valid list of sources")
        elif training.base.thinks and not thought:
            causes.append("the reply shows no reasoning to learn from")
        else:
            sets.append(TaughtSet(instance, cards, thought))
    if causes and not any(outcome.status == PLANNED for outcome in outcomes):
        left_out = f"{len(causes):,} of the teacher's {len(draws):,} sets cannot be used (the first: {causes[0]})"
        if not sets:
            raise IdeatraceError(f"training.sft: {left_out}")
        say(f"sft: {left_out}, and are left out.")
    return sets
