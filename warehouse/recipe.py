"""How a table is made, as far as storage needs to know."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..studies.schema import Study
from .declaration import Table

# In the order that `run --until` follows. `analysis` calls no model, and runs as far as its inputs allow.
STAGES = (
    "corpus",
    "literature",
    "ideas",
    "attribution",
    "judging",
    "audit",
    "instances",
    "cards",
    "evaluation",
    "execution",
)
ANALYSIS = "analysis"


@dataclass(frozen=True)
class Recipe:
    """`make` is a SELECT or a function. `settings` are the study's sections that it may read.

    Without `wanted`, a study asks for the table when it asks for all of its inputs but the `optional` ones.
    `edition` hashes what it reads besides settings and tables.
    """

    table: Table
    make: str | Callable[..., Any]
    inputs: tuple[str, ...]
    stage: str = ANALYSIS
    settings: tuple[str, ...] = ()
    wanted: Callable[[Study], bool] | None = None
    optional: tuple[str, ...] = ()
    edition: Callable[[Study], str] | None = None

    @property
    def name(self) -> str:
        return self.table.name

    @cached_property
    def reads_answers(self) -> bool:
        """Whether it is made from people's answers. A study asks for such a table once it has any."""
        return callable(self.make) and "answers" in inspect.signature(self.make).parameters
