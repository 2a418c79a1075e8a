"""A study's ratings exactly as the records hold them, to carry to another home."""

from contextlib import closing
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from .records import connect

_ANSWER = "rater, code, question, value, way, given_at"


class RatingRows(BaseModel):
    samples: list[tuple[str, str]]
    pages: list[tuple[str, str, str]]
    answers: list[tuple[str, str, str, str, str, str]]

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
                merged = sorted([*own, *new], key=lambda answer: answer[-1]) if own else new
                connection.execute("delete from answers where study = ?", [study])
                insert = f"insert into answers (study, {_ANSWER}) values (?, ?, ?, ?, ?, ?, ?)"
                connection.executemany(insert, [(study, *answer) for answer in merged])
