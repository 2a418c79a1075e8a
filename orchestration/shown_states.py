"""Keeps Dagster told of each study's file, and of which of its tables are out of date. Only changes are sent."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import dagster as dg

from ..assets.dagster_assets import REPORT, STUDY_FILE, UP_TO_DATE, VALID, section_key, sections
from ..stages.running.table_states import TableState
from ..studies.escaping import as_markdown
from ..warehouse.ledger import digest

DATA_VERSION = "dagster/data_version"
Event = dg.AssetObservation | dg.AssetCheckEvaluation


@dataclass
class ShownStates:
    """What the instance has last been told of one study. `save` ends a round of telling."""

    instance: dg.DagsterInstance
    study: str
    send: Callable[[Event], object]

    def __post_init__(self) -> None:
        self._key = f"ideatrace/shown/{self.study}"
        stored = self.instance.daemon_cursor_storage.get_cursor_values({self._key})
        self._shown: dict[str, str] = json.loads(stored.get(self._key, "{}"))

    def save(self) -> None:
        self.instance.daemon_cursor_storage.set_cursor_values({self._key: json.dumps(self._shown)})

    def is_new(self, about: str, value: str) -> bool:
        """Whether `value` differs from the last one, whose place it takes."""
        last, self._shown[about] = self._shown.get(about), value
        return last != value

    def forget(self, tables: Collection[str]) -> None:
        """These are to be told of again, changed or not."""
        self._shown |= {f"table {name}": "" for name in tables}

    def file(self, path: Path, settings: Mapping[str, str]) -> None:
        """`settings` has a hash of each section."""
        if self.is_new("file", digest(str(path), settings)):
            self._observe(dg.AssetKey(STUDY_FILE), digest(settings), {"path": dg.MetadataValue.path(path)})
            self._check(STUDY_FILE, VALID, True, "The file can be run.")
        for section in sections():
            if self.is_new(f"section {section}", settings[section]):
                self._observe(section_key(section), settings[section], {})

    def mistake(self, words: str) -> None:
        """Nothing can then be said to match the file."""
        if self.is_new("file", words):
            self._check(STUDY_FILE, VALID, False, words, dg.AssetCheckSeverity.ERROR)
        for name in [about.removeprefix("table ") for about in self._shown if about.startswith("table ")]:
            self._table(name, TableState("unknown", words))

    def tables(self, states: Mapping[str, TableState], troubles: Collection[str]) -> None:
        """A table that the study has never had is passed over. The report is as current as the worst of them."""
        told = {name: state for name, state in states.items() if f"table {name}" in self._shown or state.rows}
        for name, state in told.items():
            self._table(name, state, name in troubles)
        if f"table {REPORT}" in self._shown:
            unfinished = [(name, state) for name, state in states.items() if not state.complete]
            worst = [TableState("unfinished", f"{name} is {one.state}: {one.reason}") for name, one in unfinished]
            self._table(REPORT, worst[0] if worst else TableState("fresh", "up to date", complete=True))

    def _table(self, name: str, state: TableState, has_failed: bool = False) -> None:
        words = f"{'incomplete' if state.state == 'fresh' and not state.complete else state.state}: {state.reason}"
        if self.is_new(f"table {name}", words):
            severity = dg.AssetCheckSeverity.ERROR if has_failed else dg.AssetCheckSeverity.WARN
            self._check(name, UP_TO_DATE, state.complete, words, severity)

    def _observe(self, key: dg.AssetKey, version: str, metadata: Mapping[str, dg.MetadataValue]) -> None:
        self.send(dg.AssetObservation(key, partition=self.study, metadata=metadata, tags={DATA_VERSION: version[:16]}))

    def _check(
        self,
        asset: str,
        check: str,
        passed: bool,
        words: str,
        severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.WARN,
    ) -> None:
        self.send(evaluation(self.study, asset, check, passed, words, severity))


def evaluation(
    study: str, asset: str, check: str, passed: bool, words: str, severity: dg.AssetCheckSeverity, **counts: int
) -> dg.AssetCheckEvaluation:
    """The UI reads a description as Markdown, and `words` may hold a server's or a user's text."""
    return dg.AssetCheckEvaluation(
        dg.AssetKey(asset),
        check,
        passed,
        counts,
        severity=severity,
        description=as_markdown(f"{study}: {words}"),
        partition=study,
    )
