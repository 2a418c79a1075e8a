"""Shows new ratings in the warehouse and the report."""

from ..assets.graph import recipes
from ..report.page import write_report
from ..stages.running.republishing import republish_ratings
from ..studies.schema import Study
from ..warehouse.home import Home
from ..warehouse.storage import duckdb_files


def publish_ratings(home: Home, study: Study) -> bool:
    """False where they must wait for the study's next run."""
    if published := republish_ratings(home, study, recipes()):
        with duckdb_files.reading(home.warehouse) as warehouse:
            write_report(warehouse, study.name, home.report(study.name), home)
    return published
