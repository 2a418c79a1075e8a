"""Makes each study file a partition."""

from pathlib import Path

import dagster as dg

from ..assets.table_asset import STUDIES
from ..studies.errors import IdeatraceError
from ..studies.loading import declared_name
from ..warehouse.home import Home
from ..warehouse.records import Records
from .study_files import open_study, starter_file


def study_sensor(home: Home, folder: Path) -> dg.SensorDefinition:
    @dg.sensor(
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description=f"Adds a partition for the starter and for each study file in {folder}. It starts no run.",
    )
    def register_studies(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        refused = []
        files = [path for path in sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")]) if declared_name(path)]
        for path in (starter_file(home), *files):
            try:
                open_study(home, path)
            except IdeatraceError as error:
                refused.append(str(error))
        present = context.instance.get_dynamic_partitions(str(STUDIES.name))
        new = [name for name in Records(home.records).studies() if name not in present]
        return dg.SensorResult(
            dynamic_partitions_requests=[STUDIES.build_add_request(new)] if new else [],
            skip_reason="\n".join(refused) or (None if new else "Every study file is registered."),
        )

    return register_studies
