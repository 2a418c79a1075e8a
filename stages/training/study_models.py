"""Trains the models of a study that are not done yet."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from importlib.util import find_spec

import polars as pl
from filelock import FileLock
from pydantic import TypeAdapter

from ...models.calls import Calls
from ...models.idea_sets.cards import Instance
from ...models.training.job import Reporter, TaughtSet, TrainingJob
from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ...studies.sections.training import SFT, Training
from ...studies.shared_files import in_turn
from ...warehouse.provenance import Provenance
from ..idea_sets import instances_of
from .folders import ModelFolder, settings_of
from .training_data import TEACHER_STAGE, choose_training_data, teach
from .worker import require_launchable, run_job

_TAUGHT = TypeAdapter(tuple[TaughtSet, ...])


def require_trainable(study: Study) -> Training:
    if study.training is None:
        raise IdeatraceError(
            f"{study.name} has no `training` section; `ideatrace init --template idea-sets-paper` has one"
        )
    if absent := [name for name in ("trl", "peft", "datasets") if find_spec(name) is None]:
        raise IdeatraceError(f"training needs {', '.join(absent)}: install ideatrace with its `train` extra")
    return study.training


def require_trained(study: Study) -> None:
    if untrained := study.untrained:
        raise IdeatraceError(
            f"{', '.join(spec.title for spec in untrained)}: not trained yet; run `ideatrace train` on this study first"
        )


def train_models(
    study: Study, calls: Calls, instances: pl.DataFrame, sources: pl.DataFrame, reporter: Reporter
) -> None:
    """`instances` and `sources` are the study's tables, once they have passed their checks for leakage."""
    training = require_trainable(study)
    training_data = choose_training_data(study, instances_of(instances, sources))
    settings = settings_of(study, calls.identities, training_data)
    folders = {name: ModelFolder(path) for name, path in training.folders.items()}
    for name, folder in folders.items():
        folder.require_own(settings[name])
    for note in training_data.notes:
        reporter.say(note)
    start = training.base
    for name, folder in folders.items():
        with _locked(folder, reporter):
            folder.require_own(settings[name])
            if folder.finished:
                reporter.say(f"{name}: already trained.")
            else:
                require_launchable(training)
                folder.begin(settings[name])
                job = TrainingJob(calls.home, study, name, start, calls.identities.commit(start), folder.work)
                if name == SFT:
                    job = replace(job, taught=_taught(job, calls, training_data.taught, reporter))
                else:
                    job = replace(job, instances=training_data.rewarded, monitored=training_data.monitored)
                calls.unload()
                run_job(job, reporter)
                _finish(job, folder, instances)
        if name == SFT:
            start = training.base.model_copy(update={"model": f"hf/{folder.path}", "revision": None})
            start._folder = folder.path


def _locked(folder: ModelFolder, reporter: Reporter) -> AbstractContextManager[object]:
    """Beside the folder, since studies of different homes may name it."""
    lock = FileLock(folder.path.with_name(f".{folder.path.name}.lock"))
    return in_turn(lock, lambda: reporter.say(f"Waiting for another run that is training {folder.path}."))


def _taught(
    job: TrainingJob, calls: Calls, instances: tuple[Instance, ...], reporter: Reporter
) -> tuple[TaughtSet, ...]:
    """Kept with the checkpoints: a call that only succeeds on a later run must not change a begun epoch."""
    file = job.work / "sets.json"
    if not file.exists():
        sets = teach(job.study, replace(calls, table=TEACHER_STAGE), instances, reporter.say)
        for note in dict.fromkeys(calls.notes):
            reporter.say(f"Note: {note}")
        file.write_bytes(_TAUGHT.dump_json(tuple(sets)))
    return _TAUGHT.validate_json(file.read_bytes())


def _finish(job: TrainingJob, folder: ModelFolder, instances: pl.DataFrame) -> None:
    from ...models.local.engine.devices import release
    from ...models.training.weights import export

    release()
    with folder.finishing() as model:
        export(job, model)
        _provenance(job, instances).write(model)


def _provenance(job: TrainingJob, instances: pl.DataFrame) -> Provenance:
    names = [one.instance_id for one in (*job.instances, *(taught.instance for taught in job.taught))]
    seen = instances.filter(pl.col("instance_id").is_in(names))
    rewards = job.training.rewards
    terms = () if job.objective == SFT else rewards.terms(job.objective)
    rewarding: list[ModelSpec | None] = [rewards.judge if rewards.judged(t) else job.study.embedder for t in terms]
    before = Provenance.of(job.start) or Provenance(study="", base="", objective="")

    def union(earlier: Iterable[str], own: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted({*earlier, *own}))

    return Provenance(
        study=job.study.name,
        base=job.start.model,
        objective=job.objective,
        reward_models=union(before.reward_models, (spec.name for spec in rewarding if spec)),
        targets=union(before.targets, seen["target_id"]),
        target_titles=union(before.target_titles, seen["title"].drop_nulls()),
        latest_target=max(filter(None, [before.latest_target, *seen["published"]]), default=None),
    )
