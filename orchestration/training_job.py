"""The job that trains a study's models. No schedule or sensor starts it."""

from collections.abc import Callable

import dagster as dg

from ..assets.dagster_assets import STUDIES
from ..stages.running.training import train_study

TRAIN = "train"


def training_job(say: Callable[[str], None] | None = None) -> dg.JobDefinition:
    """`say` also gets what goes to the run's log."""

    @dg.op(required_resource_keys={"io_manager"}, out=dg.Out(dg.Nothing))
    def train_models(context: dg.OpExecutionContext) -> None:
        def log(words: str) -> None:
            (context.log.warning if words.startswith("Warning") else context.log.info)(words)
            if say:
                say(words)

        def built(table: str) -> None:
            context.log_event(dg.AssetMaterialization(table, partition=context.partition_key))

        train_study(context.resources.io_manager.run, log, built)

    @dg.job(
        name=TRAIN,
        description="SFT, then GRPO, as the study's `training` section says. It goes on from the last checkpoint.",
        partitions_def=STUDIES,
    )
    def train() -> None:
        train_models()

    return train
