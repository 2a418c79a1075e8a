"""The registry of strategies. A new one is a file here and a line below; reports list them in this order."""

# ruff: noqa: F401, I001
from collections.abc import Iterable

from ..strategy import NONE, Need, Strategy
from .semantic import SEMANTIC
from .most_cited import MOST_CITED
from .entity_cocitation import ENTITY_COCITATION
from .core_references import CORE_REFERENCES
from .chain import CHAIN
from .subtopics import SUBTOPICS
from .spread import SPREAD
from .guided import GUIDED_SIMILARITY, GUIDED

STRATEGIES = {one.name: one for one in globals().values() if isinstance(one, Strategy)}


def needing(need: Need, names: Iterable[str] = STRATEGIES) -> list[str]:
    """Those of the names whose strategy has that need. An import's label has none."""
    return [name for name in names if name in STRATEGIES and need in STRATEGIES[name].needs]
