"""Keeps Dagster told of each study's file, and of which of its tables are out of date. Only changes are sent.

Dagster keeps one result per partition for a check that no run made. So these two checks speak for all studies at once.
"""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import BaseModel

from ..assets.dagster_assets import REPORT, STUDIES, STUDY_FILE, UP_TO_DATE, VALID, section_key, sections
from ..stages.running.table_states import TableState
from ..studies.escaping import as_markdown
from ..warehouse.ledger import digest

DATA_VERSION = "dagster/data_version"
# Takes an observation or the result of a check. The annotation of a run's `log_event` omits the latter.
Send = Callable[[Any], object]


class _Complaint(BaseModel, frozen=True):
    words: str
    is_error: bool = False


class _Shown(BaseModel):
    """`complaints` has each asset that the study has had, with what is wrong with it."""

    versions: dict[str, str] = {}
    complaints: dict[str, _Complaint | None] = {}


class ShownStates:
    """What the instance has been told of one study. `tell` sends the checks that have changed."""

    def __init__(self, instance: dg.DagsterInstance, study: str, send: Send) -> None:
        self._instance, self._study, self._send = instance, study, send
        self._shown = _stored(instance, [study])[study]
        self._changed: set[str] = set()

    def is_new(self, about: str, version: str) -> bool:
        """Whether `version` differs from the last one, whose place it takes."""
        last, self._shown.versions[about] = self._shown.versions.get(about), version
        return last != version

    def built(self, asset: str) -> None:
        self._shown.complaints.setdefault(asset, None)
        self._changed.add(asset)

    def file(self, path: Path, settings: Mapping[str, str]) -> None:
        """`settings` has a hash of each section."""
        if self.is_new(STUDY_FILE, version := digest(str(path), settings)):
            self._observe(dg.AssetKey(STUDY_FILE), version, {"path": dg.MetadataValue.path(path)})
        for section in sections():
            if self.is_new(section, settings[section]):
                self._observe(section_key(section), settings[section], {})
        self._complain(STUDY_FILE, None)

    def mistake(self, words: str) -> None:
        """Nothing can then be said to match the file."""
        for asset in {*self._shown.complaints, STUDY_FILE}:
            self._complain(asset, _Complaint(words=words, is_error=asset == STUDY_FILE))

    def tables(self, states: Mapping[str, TableState], failed: Collection[str]) -> None:
        """A table that the study has never had is passed over. The report is as current as the worst of them."""
        unfinished = {name: state.in_words for name, state in states.items() if not state.complete}
        for name, state in states.items():
            if name in self._shown.complaints or state.rows:
                self._complain(
                    name, _Complaint(words=unfinished[name], is_error=name in failed) if name in unfinished else None
                )
        if REPORT in self._shown.complaints:
            self._complain(
                REPORT, next((_Complaint(words=f"{name} is {why}") for name, why in unfinished.items()), None)
            )

    def withdraw(self) -> None:
        """For a study that is no partition any more."""
        self._shown.versions.clear()
        for asset in self._shown.complaints:
            self._complain(asset, None)
        self.tell()

    def tell(self) -> None:
        self._instance.daemon_cursor_storage.set_cursor_values({_key(self._study): self._shown.model_dump_json()})
        if self._changed:
            send_checks(self._instance, self._send, self._changed)
        self._changed.clear()

    def _complain(self, asset: str, complaint: _Complaint | None) -> None:
        if asset not in self._shown.complaints or self._shown.complaints[asset] != complaint:
            self._shown.complaints[asset] = complaint
            self._changed.add(asset)

    def _observe(self, key: dg.AssetKey, version: str, metadata: Mapping[str, dg.MetadataValue]) -> None:
        self._send(
            dg.AssetObservation(key, partition=self._study, metadata=metadata, tags={DATA_VERSION: version[:16]})
        )


def send_checks(instance: dg.DagsterInstance, send: Send, assets: Collection[str]) -> None:
    studies = _stored(instance, instance.get_dynamic_partitions(str(STUDIES.name)))
    for asset in sorted(assets):
        found = {name: one for name, shown in sorted(studies.items()) if (one := shown.complaints.get(asset))}
        words = "\n\n".join(as_markdown(f"{name}: {one.words}") for name, one in found.items()) or "In every study."
        severity = dg.AssetCheckSeverity("ERROR" if any(one.is_error for one in found.values()) else "WARN")
        check = VALID if asset == STUDY_FILE else UP_TO_DATE
        send(dg.AssetCheckEvaluation(dg.AssetKey(asset), check, not found, severity=severity, description=words))


def drop_partition(instance: dg.DagsterInstance, study: str) -> None:
    instance.delete_dynamic_partition(str(STUDIES.name), study)
    ShownStates(instance, study, instance.report_runless_asset_event).withdraw()


def _stored(instance: dg.DagsterInstance, studies: Collection[str]) -> dict[str, _Shown]:
    stored = instance.daemon_cursor_storage.get_cursor_values(set(map(_key, studies))) if studies else {}
    return {study: _Shown.model_validate_json(stored.get(_key(study), "{}")) for study in studies}


def _key(study: str) -> str:
    return f"ideatrace/shown/{study}"
