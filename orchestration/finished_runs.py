"""Tells that a run has nothing to do, without loading the code that would do it."""

from contextlib import closing, suppress
from pathlib import Path

import duckdb
from pydantic import BaseModel, ValidationError

from ..studies.errors import IdeatraceError
from ..studies.schema import Study
from ..studies.shared_files import replacing
from ..warehouse.code_versions import product_version
from ..warehouse.fingerprints import file_stamps, section_hashes
from ..warehouse.home import Home
from ..warehouse.ledger import Ledger, digest
from ..warehouse.records.ratings import Ratings
from ..warehouse.records.studies import Records
from ..warehouse.storage.lost_stores import published_rows, require_snapshot, require_stores
from .locks import is_running


class _Finished(BaseModel):
    state: str
    summary: list[str]


def note_finished(home: Home, study: Study, path: Path, settings: dict[str, str], summary: list[str]) -> None:
    """After a run that left nothing to do, with its working file closed. `settings` are the hashes that it went by."""
    with replacing(home.finished_run(study.name), durable=False) as draft:
        draft.write_text(
            _Finished(state=_state(home, study, path, settings), summary=summary).model_dump_json(), "utf-8"
        )


def finished_summary(home: Home, path: Path) -> tuple[Study, list[str]] | None:
    """The study and its last summary, if nothing has changed since a run finished it."""
    with suppress(IdeatraceError, OSError, ValidationError, duckdb.Error):
        study = Records(home.records).read(path)
        last = _Finished.model_validate_json(home.finished_run(study.name).read_bytes())
        settings = section_hashes(study)
        if not is_running(home, study.name) and last.state == _state(home, study, path, settings):
            require_stores(home, every_page=True)
            require_snapshot(home, study.name)
            return study, last.summary
    return None


def _state(home: Home, study: Study, path: Path, settings: dict[str, str]) -> str:
    name = study.name
    with closing(Ledger(home.ledger)) as ledger:
        spent = [(one.calls, one.failed_attempts, one.cost) for one in ledger.spend(name)]
    files = (home.working_file(name), home.report(name), home.snapshot(name))
    return digest(
        product_version(),
        [str(path.resolve()), str(Records(home.records).studies().get(name)), study.model_dump_json(), settings],
        [list(file_stamps(files).values()), Ratings(home.records, name).version(), spent],
        published_rows(home, "select published_at::varchar from studies where study = ?", name),
    )
