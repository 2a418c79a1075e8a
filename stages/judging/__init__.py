"""How good and how new the ideas are."""

from .prior_work.indexed import index_works
from .prior_work.queries import keyword_queries
from .prior_work.searches import work_names
from .scores import VerdictPrompt, shown_idea

__all__ = ["VerdictPrompt", "index_works", "keyword_queries", "shown_idea", "work_names"]
