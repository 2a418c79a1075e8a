"""Which papers a model is shown."""

from .entities import extract_entities
from .sets import PaperIndex, admitted, draw_name, draw_sets, paper_texts, require_servable, set_id
from .shown_sets import ShownPaper, shown_papers

__all__ = [
    "PaperIndex",
    "ShownPaper",
    "admitted",
    "draw_name",
    "draw_sets",
    "extract_entities",
    "paper_texts",
    "require_servable",
    "set_id",
    "shown_papers",
]
