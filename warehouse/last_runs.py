"""Whether ideatrace has changed since a study last ran."""

from ..studies.schema import Study
from ..studies.section import as_written
from .fingerprints import code_version
from .home import Home
from .records import LastRun, Records


def may_cost_more(home: Home, study: Study) -> bool:
    """Whether it calls a served model or a coding agent, and last ran under other code."""
    last = Records(home.records).last_run(study.name)
    return bool((study.served_models or study.execution) and last and last.code != code_version())


def note_run(home: Home, study: Study) -> None:
    """From here on, the study's calls under this code are made without asking."""
    Records(home.records).note_run(study.name, LastRun(code=code_version(), settings=as_written(study)))
