"""What would let a generator know a test instance's answer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import duckdb
import polars as pl

from ....methods.matching.titles import title_key, title_keys
from ....models.idea_sets.cards import Card
from ....studies.errors import IdeatraceError, counted, first_few
from ....studies.model_spec import ModelSpec
from ....warehouse.declaration import Check
from ....warehouse.provenance import Provenance
from ....warehouse.storage import duckdb_files
from ....warehouse.tables.idea_sets import LEAKAGE

# A whole field that is shorter than a run counts too, from this length.
LEAST_FIELD_WORDS = 5
_named = partial(first_few, most=5)


def plain(text: str) -> str:
    """Its words in lower case, with a space on both sides of each. A hyphenated term is one word."""
    return " " + " ".join(re.findall(r"[^\W_]+(?:[-'][^\W_]+)*", text.casefold().replace("’", "'"))) + " "


def gold_runs(gold: Card | None, length: int) -> list[str]:
    """Every run of so many words within one field, as `plain` spells it."""
    fields = [plain(part).split() for part in gold.parts] if gold else []
    return [
        f" {' '.join(words[start : start + length])} "
        for words in fields
        if len(words) >= min(length, LEAST_FIELD_WORDS)
        for start in range(max(1, len(words) - length + 1))
    ]


def first_run_in(runs: Iterable[str], plain_text: str) -> str | None:
    return next((run.strip() for run in runs if run in plain_text), None)


def leaks(instances: pl.DataFrame, instance_sources: pl.DataFrame) -> dict[Check, list[str]]:
    """The checks of `instance_sources` that these rows would fail, each with the instances that break it."""
    with duckdb.connect(config=duckdb_files.OFFLINE) as connection:
        connection.register("instances", instances.to_arrow())
        connection.register("instance_sources", instance_sources.to_arrow())
        found = {check: sorted(name for (name,) in connection.sql(check.offenders).fetchall()) for check in LEAKAGE}
    return {check: names for check, names in found.items() if names}


def leak_messages(instances: pl.DataFrame, found: dict[Check, list[str]]) -> Iterator[str]:
    for check, names in found.items():
        shown = instances.filter(instance_id=names[0])["gold_shown"][0] if check is LEAKAGE[-1] else None
        example = f" The first has {shown}." if shown else ""
        yield f"{check.name} fails for {counted(len(names), 'instance')}: {_named(names)}.{example}"
    if found:
        yield "Remove the cause, or set instances.drop_leaks to leave those instances out."


def require_unseen(generators: Sequence[ModelSpec], instances: pl.DataFrame) -> None:
    """Refuses a generator that ideatrace trained on a test target, or on any target that is not earlier than one."""
    tested = instances.filter(split="test", status="ok").sort("instance_id")
    for generator in generators:
        if (trained := Provenance.of(generator)) is None:
            continue
        titles = [title_key(title) for title in trained.target_titles]
        seen = tested.filter(pl.col("target_id").is_in(trained.targets) | title_keys(pl.col("title")).is_in(titles))
        if seen.height:
            raise IdeatraceError(
                f"{generator.title} was trained, in the study {trained.study}, on the targets of "
                f"{counted(seen.height, 'test instance')}: {_named(seen['instance_id'].to_list())}. Test it on others"
            )
        if trained.latest_target and (early := tested.filter(pl.col("published") <= trained.latest_target)).height:
            raise IdeatraceError(
                f"{generator.title} was trained, in the study {trained.study}, on targets up to "
                f"{trained.latest_target}, which is not before those of {counted(early.height, 'test instance')}: "
                f"{_named(early['instance_id'].to_list())}. Set instances.cutoff to {trained.latest_target} or later"
            )


def cutoff_notes(generators: Sequence[ModelSpec], instances: pl.DataFrame) -> Iterator[str]:
    """Warns of each generator whose own `cutoff` does not precede the test targets."""
    tested = instances.filter(split="test", status="ok")
    for generator in generators:
        if generator.cutoff and (early := (tested["published"] <= generator.cutoff).sum()):
            yield (
                f"{early:,} of {tested.height:,} test targets are not later than the cut-off of {generator.title}, "
                f"{generator.cutoff}, so it may have read them; set instances.cutoff."
            )
