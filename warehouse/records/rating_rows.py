"""A study's ratings exactly as the records hold them, to carry to another home."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from .ratings import Answer
from .studies import connect

_ANSWER = "rater, code, question, value, way, given_at"
_Row = tuple[str, str, str, str, str, str]


class RatingRows(BaseModel):
    samples: list[tuple[str, str]]
    pages: list[tuple[str, str, str]]
    answers: list[_Row]

    @classmethod
    def of(cls, records: Path, study: str) -> Self:
        with closing(connect(records)) as connection:
            # Answers first, so that each has its page.
            answers, samples, pages = (
                connection.execute(f"select {columns} from {table} where study = ? order by rowid", [study]).fetchall()
                for table, columns in (
                    ("answers", _ANSWER),
                    ("rating_samples", "basis, ideas"),
                    ("rating_pages", "code, idea_id, content"),
                )
            )
        return cls(samples=samples, pages=pages, answers=answers)

    @classmethod
    def holding(cls, answers: Sequence[Answer]) -> Self:
        pages = {answer.page.code: answer.page for answer in answers}
        return cls(
            samples=[],
            pages=[(code, page.idea_id, page.model_dump_json()) for code, page in pages.items()],
            answers=sorted((answer.row() for answer in answers), key=lambda row: row[-1]),
        )

    def merge_into(self, records: Path, study: str) -> None:
        """Beside any that the study already has there. The latest answer still comes last."""
        with closing(connect(records)) as connection, connection:
            connection.execute("begin immediate")
            for table, rows in (
                ("rating_samples values (?, ?, ?)", self.samples),
                ("rating_pages values (?, ?, ?, ?)", self.pages),
            ):
                connection.executemany(f"insert or ignore into {table}", [(study, *row) for row in rows])
            own = connection.execute(
                f"select {_ANSWER} from answers where study = ? order by number", [study]
            ).fetchall()
            known = set(own)
            if new := [answer for answer in self.answers if answer not in known]:
                merged = _in_order([*own, *new]) if own else new
                connection.execute("delete from answers where study = ?", [study])
                insert = f"insert into answers (study, {_ANSWER}) values (?, ?, ?, ?, ?, ?, ?)"
                connection.executemany(insert, [(study, *answer) for answer in merged])


def _in_order(answers: list[_Row]) -> list[_Row]:
    """By time. A sheet that both homes imported counts from the first time, so the second undoes no correction."""
    first: dict[tuple[str, ...], str] = {}
    placed = []
    for answer in sorted(answers, key=lambda answer: answer[-1]):
        rater, code, question, value, way, at = answer
        placed.append(
            (first.setdefault((rater.casefold(), code, question, value), at) if way == "sheet" else at, answer)
        )
    return [answer for _, answer in sorted(placed, key=lambda one: one[0])]
