"""One run of one study: makes tables by their recipes, from fresh inputs only."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import polars as pl

from ...models.calls import Calls
from ...models.served.meter import GRACE_SECONDS
from ...models.study_calls import study_calls
from ...sources.library.answers import Progress
from ...sources.library.snapshot import snapshot_version
from ...studies.errors import IdeatraceError, describe
from ...studies.schema import Study
from ...warehouse.activity import Activity, Task
from ...warehouse.fingerprints import file_stamps
from ...warehouse.freshness import Build, Freshness, Standing
from ...warehouse.home import Home
from ...warehouse.ledger import Ledger
from ...warehouse.pilots import skipped_tables
from ...warehouse.publishing.ratings import require_recorded
from ...warehouse.recipe import Recipe
from ...warehouse.records.ratings import Ratings
from ...warehouse.rows import FrameRows
from ...warehouse.storage.lost_stores import require_stores
from ...warehouse.subjects import IDEATE_PLANS, IDEATE_SEARCHES, Stage
from ...warehouse.tables.judging import CALIBRATION_VERDICTS
from ...warehouse.vectors import holds_vectors
from ...warehouse.working_file import WorkingFile
from ..corpus import frozen_corpus
from .building import MemoryTables, TableOutput, make_table
from .usable_rows import nothing_usable


class StudyRun:
    def __init__(
        self,
        home: Home,
        study: Study,
        recipes: Sequence[Recipe],
        working: WorkingFile,
        ledger: Ledger,
        watch: Callable[[Task | None], None],
        grace_seconds: float = GRACE_SECONDS,
    ) -> None:
        require_stores(home, every_page=True)
        require_recorded(home, study.name)
        self.home, self.study, self.working = home, study, working
        for name in working.builds.keys() & {recipe.name for recipe in recipes if holds_vectors(recipe.table)}:
            # Its vectors are in the ledger, which may have been started anew since.
            if ledger.missing(working.used_keys(name)):
                working.forget(name)
        self.activity = Activity(home.activity(study.name), working.builds, watch)
        self.ledger, self._recipes = ledger, recipes
        self._calls = replace(study_calls(home, study, ledger), activity=self.activity, grace_seconds=grace_seconds)
        self.unload_models = self._calls.unload
        self._ratings = Ratings(home.records, study.name)
        self.look_again()

    def look_again(self) -> None:
        """Go by the study's snapshot and ratings as they now are."""
        home, study = self.home, self.study
        # Taken before the files are hashed: while a stamp holds, what is read is what was fingerprinted.
        self._stamps = {section: file_stamps(value) for section, value in study}
        self.freshness = Freshness(
            self._recipes, study, snapshot_version(home.snapshot(study.name)), self._ratings.version()
        )
        self._corpus = frozen_corpus(home, study, self.progress("papers")) if study.corpus else None

    def progress(self, table: str) -> Progress:
        return lambda doing, done, total: self.activity.begin(Task(table=table, doing=doing, done=done, total=total))

    def calls(self, table: str) -> Calls:
        return replace(self._calls, table=table, problems=[], notes=[])

    def standings(self) -> dict[str, Standing]:
        return self.freshness.standings(self.working.builds)

    def publishable(self) -> dict[str, Standing]:
        """The standings, except that people's ratings are never stale: they are made from whichever inputs stand."""
        standings = self.standings()
        tables = {recipe.name: recipe.table for recipe in self._recipes}
        for recipe in self._recipes:
            if recipe.reads_answers and self.freshness.ratings and standings[recipe.name].build is None:
                lacking = [name for name in recipe.inputs if standings[name].build is None]
                inputs = {name: self.working.rows(name) for name in recipe.inputs}
                inputs |= {name: FrameRows(name, tables[name].schema.to_frame) for name in lacking}
                fingerprint = {} if lacking else standings[recipe.name].fingerprint
                made = make_table(recipe, self.study, inputs.__getitem__, answers=self._ratings.history())
                build = made.store(self.working, fingerprint)
                reason = f"its input {lacking[0]} is not up to date" if lacking else "up to date"
                standings[recipe.name] = Standing("fresh", reason, fingerprint, build, not lacking)
        return standings

    @cached_property
    def skipped(self) -> set[str]:
        """By a pilot. A stale calibration would hold back the pilot's scores, so it is built if that is free."""
        name, free = CALIBRATION_VERDICTS.name, []
        if self.study.pilot and self.study.calibration and name in self.working.builds:
            dry = replace(self.calls(name), estimates={})
            MemoryTables(self._recipes, self.study, dry).rows(name)
            free = [] if dry.estimates or dry.problems else [name]
        return skipped_tables(self._recipes, self.study, free)

    @property
    def missed_ratings(self) -> bool:
        """Whether someone has answered since the run began."""
        return self._ratings.version() != self.freshness.ratings

    @property
    def is_finished(self) -> bool:
        """Whether another run has work only if the study file, a file that it names, or the home has changed."""
        corpus = self.study.corpus
        watched = (corpus and corpus.follow) or self.freshness.data_versions
        return not (watched or self.study.pilot or self.missed_ratings or self.troubles()) and all(
            standing.complete for standing in self.standings().values()
        )

    def build(self, tables: Collection[str], tried: Callable[[Recipe, BaseException | None], None]) -> None:
        """A table that fails stops only those that are made from it. `tried` is told of each, and of its error.

        One whose inputs came out as they were is left as it is.
        """
        for recipe in (recipe for recipe in self._recipes if recipe.name in tables):
            standing = self.standings()[recipe.name]
            if standing.waits_for or (standing.build and not standing.build.problems):
                continue
            try:
                self.store(self.make(recipe))
            except (Exception, pl.exceptions.PanicException) as error:
                if self.standings()[recipe.name].state != "failed" or os.environ.get("IDEATRACE_DEBUG"):
                    raise
                tried(recipe, error)
            else:
                tried(recipe, None)
        self.activity.begin(None)

    def troubles(self) -> dict[str, str]:
        """What is wrong with each table that failed, that lacks calls, or that has nothing to build on."""
        found: dict[str, str] = {}
        standings = self.standings()
        for table, standing in ((recipe.table, standings[recipe.name]) for recipe in self._recipes):
            if standing.has_failed:
                found[table.name] = standing.reason
            elif standing.state == "fresh" and (
                why := nothing_usable(self.study, table, self.working.rows(table.name))
            ):
                found[table.name] = why
        return found

    def make(self, recipe: Recipe) -> TableOutput:
        self.activity.begin(Task(table=recipe.name, doing=""))
        with self._failing(recipe), self.ledger.noting(used := set[str]()):
            self._require_unedited(recipe)
            services: dict[str, object] = {"corpus": self._corpus} if "corpus" in recipe.table.settings else {}
            if recipe.reads_answers:
                services["answers"] = self._ratings.history()
            made = make_table(recipe, self.study, self.working.rows, self.calls(recipe.name), **services)
        return replace(made, used=used)

    def leave_empty(self) -> None:
        """Stores the tables that the study does not ask for, without rows."""
        standings = self.standings()
        unasked = [recipe for recipe in self._recipes if not self.freshness.wanted[recipe.name]]
        for recipe in unasked:
            self.ledger.log.forget(self.study.name, recipe.name)
        self.working.empty([(r.table, standings[r.name].fingerprint) for r in unasked if not standings[r.name].build])

    def store(self, output: TableOutput) -> Build:
        recipe, standings = output.recipe, self.standings()
        with self._failing(recipe), self.ledger.noting(output.used):
            if not isinstance(output.content, str):
                output = replace(output, content=self._as_fingerprinted(recipe, output.content))
            whole = all(standings[name].complete for name in recipe.inputs)
            build = output.store(self.working, standings[recipe.name].fingerprint, whole)
        if whole:
            self.ledger.log.forget(self.study.name, recipe.name, but=output.used)
        return build

    def _as_fingerprinted(self, recipe: Recipe, rows: pl.DataFrame | Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Lazy rows read files until their last part, so the check comes after it and before the commit."""
        yield from [rows] if isinstance(rows, pl.DataFrame) else rows
        self._require_unedited(recipe)

    def _require_unedited(self, recipe: Recipe) -> None:
        for section in recipe.table.settings:
            if edited := self._stamps[section].items() ^ file_stamps(getattr(self.study, section)).items():
                path = min(path for path, _ in edited)
                raise IdeatraceError(f"{path} was changed during the run; run again to read it as it now is")

    @contextmanager
    def _failing(self, recipe: Recipe) -> Iterator[None]:
        try:
            yield
        except (Exception, pl.exceptions.PanicException) as error:
            # DuckDB answers an interrupt with an error of its own, after which the run would go on.
            cause = error.__cause__ or error.__context__
            if cause and not isinstance(cause, Exception | GeneratorExit | SystemExit):
                raise cause from None
            self.working.mark_failed(recipe.name, self.standings()[recipe.name].fingerprint, describe(error))
            self.activity.begin(None)
            raise


def spend_rows(study: Study, ledger: Ledger, recipes: Sequence[Recipe]) -> Iterator[tuple[object, ...]]:
    """The rows of the table `spend`."""
    stages = {recipe.name: recipe.table.stage for recipe in recipes}
    stages |= dict.fromkeys((IDEATE_SEARCHES, IDEATE_PLANS), Stage.ideas)
    for one in ledger.spend(study.name):
        counts = one.calls, one.batched_calls, one.failed_attempts, one.input_tokens, one.output_tokens
        answered_by = "; ".join(sorted(one.answered_by)) or None
        yield stages.get(one.stage, "training"), one.stage, one.model, *counts, one.whole_cost, answered_by
