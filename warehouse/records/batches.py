"""The batches that were handed to a provider and not yet collected. They are paid for, so they are records."""

from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..ledger import Account
from .studies import connect


class Batch(BaseModel, frozen=True):
    """`batch_id` is None from the upload of its file until the provider's word that it has begun.

    `identity` hashes the model, and `most_cost` is what it costs if every reply fills its cap.
    `prompt_tokens` has an estimate for each call, by its key, and `limits` the most tokens in and out.
    `left_out` are the optional parameters that the server had refused.
    """

    file_id: str
    batch_id: str | None = None
    identity: str
    account: Account
    submitted_at: float
    most_cost: float
    prompt_tokens: dict[str, int]
    limits: dict[str, tuple[int, int | None]] = {}
    left_out: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return self.batch_id or self.file_id


class Batches:
    def __init__(self, records: Path) -> None:
        self._path = records

    def open(self, study: str | None = None) -> list[Batch]:
        found = self._run("select batch from batches where study = coalesce(?, study) order by rowid", study)
        return [Batch.model_validate_json(batch) for (batch,) in found]

    def save(self, batch: Batch) -> None:
        row = batch.file_id, batch.account.study, batch.model_dump_json()
        self._run("insert or replace into batches values (?, ?, ?)", *row)

    def close(self, batch: Batch) -> None:
        self._run("delete from batches where file_id = ?", batch.file_id)

    def _run(self, statement: str, *parameters: str | None) -> list[Any]:
        with closing(connect(self._path)) as connection, connection:
            return connection.execute(statement, parameters).fetchall()
