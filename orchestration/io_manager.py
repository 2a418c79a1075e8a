"""The IO manager: stores each asset as a table of the study's working file."""

from collections.abc import Iterator
from typing import Any, cast

import dagster as dg

from ..stages.running.building import TableOutput
from ..stages.running.refreshing import follows, take_new_state
from ..stages.running.study_run import StudyRun
from ..warehouse.declaration import Table, identifier
from ..warehouse.home import Home
from ..warehouse.records.studies import Records
from ..warehouse.rows import Rows
from .running import running
from .study_files import runnable_study

PARTITION_TAG = "dagster/partition"
CORPUS_TAG = "ideatrace/corpus"
PREVIEW_ROWS = 8
PREVIEW_CHARACTERS = 60


class TableIOManager(dg.IOManager):
    def __init__(self, run: StudyRun) -> None:
        self.run = run

    def load_input(self, context: dg.InputContext) -> Rows:
        return self.run.input(context.asset_key.path[-1], reader=context.op_def.name)

    def handle_output(self, context: dg.OutputContext, obj: TableOutput) -> None:
        build = self.run.store(obj)
        standing = self.run.standings()[obj.recipe.name]
        context.add_output_metadata(
            {
                "dagster/row_count": build.rows,
                "dagster/partition_row_count": build.rows,
                "state": f"{standing.state}: {standing.reason}",
                "preview": self._preview(obj.recipe.table),
            }
            | ({"notes": " ".join(build.notes)} if build.notes else {})
        )

    def _preview(self, table: Table) -> dg.TableMetadataValue:
        """A table of plain strings, since Markdown would give models' text a meaning."""
        names = [column.name for column in table.own_columns]
        cells = ", ".join(f"left({identifier(name)}::varchar, {PREVIEW_CHARACTERS})" for name in names)
        rows = self.run.working.connection.execute(f"select {cells} from (from {table.name} limit {PREVIEW_ROWS})")
        records = [dg.TableRecord(dict(zip(names, row, strict=True))) for row in rows.fetchall()]
        return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in names]))


def io_manager_for(home: Home) -> dg.IOManagerDefinition:

    def tables(context: dg.InitResourceContext) -> Iterator[TableIOManager]:
        name = context.run.tags.get(PARTITION_TAG) if context.run else None
        if name is None or context.log is None:
            raise dg.Failure("Choose one study as the partition.")
        path = Records(home.records).file_of(name)
        study = runnable_study(home, path)
        with running(home, study, path, context.log.info) as run:
            if (asked := context.run and context.run.tags.get(CORPUS_TAG)) is not None:
                if asked not in ("refresh", "follow") or (asked == "follow" and not follows(home, study)):
                    raise dg.Failure(f"The tag {CORPUS_TAG} takes `refresh`, or `follow` for a study that follows.")
                take_new_state(run, within_budget=asked == "follow")
            yield TableIOManager(run)

    # Dagster takes a generator here, as for any resource, though its annotation omits that.
    description = "Locks the study at set-up, and publishes it at teardown."
    return dg.IOManagerDefinition(cast(Any, tables), description=description)
