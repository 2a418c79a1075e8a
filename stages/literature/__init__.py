"""Which papers a model is shown."""

from .entities import extract_entities
from .needs import require_servable
from .pools import admitted, paper_texts, pool_topics
from .sets import EmbeddedCorpus, draw_name, draw_sets, set_id
from .shown_sets import ShownPaper, shown_papers
from .steering import Feedback, SteeredSet, steer_sets

__all__ = [
    "EmbeddedCorpus",
    "Feedback",
    "ShownPaper",
    "SteeredSet",
    "admitted",
    "draw_name",
    "draw_sets",
    "extract_entities",
    "paper_texts",
    "pool_topics",
    "require_servable",
    "set_id",
    "shown_papers",
    "steer_sets",
]
