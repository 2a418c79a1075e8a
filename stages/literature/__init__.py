"""Which papers a model is shown."""

from .needs import require_servable
from .pools import admitted, paper_texts, pool_topics
from .sets import EmbeddedCorpus, draw_name, set_for, set_number
from .shown_sets import ShownPaper, shown_papers
from .steering import Feedback, SteeredSet

__all__ = [
    "EmbeddedCorpus",
    "Feedback",
    "ShownPaper",
    "SteeredSet",
    "admitted",
    "draw_name",
    "paper_texts",
    "pool_topics",
    "require_servable",
    "set_for",
    "set_number",
    "shown_papers",
]
