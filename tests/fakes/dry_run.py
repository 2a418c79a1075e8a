"""A plan's dry run over some of a study's tables, with the others given."""

import polars as pl

from ideatrace.assets.graph import recipes
from ideatrace.stages.running.planning import DryRun
from ideatrace.warehouse.tables.idea_sets import INSTANCE_SOURCES, INSTANCES


def dry_run(study, calls, corpus=None, **given):
    dry = DryRun(recipes(), study, calls, corpus)
    dry.made |= given
    dry.list_calls()
    return dry


def planned_instances(study, calls, corpus):
    dry = dry_run(study, calls, corpus)
    return dry.rows("instances"), dry.rows("instance_sources")


def plan_cards(study, calls, instances):
    rows = [
        {"instance_id": one.instance_id, "status": "ok", "split": "test"}
        | (dict(zip(("gap", "claim", "method"), one.gold.parts, strict=True)) if one.gold else {})
        for one in instances
    ]
    sources = [{"instance_id": one.instance_id} | vars(paper) for one in instances for paper in one.sources]
    given = {"instances": pl.DataFrame(rows, INSTANCES.schema)}
    dry_run(study, calls, **given, instance_sources=pl.DataFrame(sources, INSTANCE_SOURCES.schema))
