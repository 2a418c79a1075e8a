"""What the generators wrote."""

from .closest_papers import CLOSEST, find_closest
from .generation import (
    Draw,
    attributed_topics,
    generators_version,
    idea_sampling,
    idea_vectors,
    idea_views,
    require_thinking_mode,
    scorer_of,
    with_stand_ins,
    write_ideas,
)
from .idea_prompt import IdeaPrompt
from .importing import NO_TOPIC, default_prompt, load_imports, with_sources
from .own_generators import LastCall
from .pilot import as_pilot, defer_ideas, set_lots
from .shortlist import first_sentence, in_brief

__all__ = [
    "CLOSEST",
    "NO_TOPIC",
    "Draw",
    "IdeaPrompt",
    "LastCall",
    "as_pilot",
    "attributed_topics",
    "default_prompt",
    "defer_ideas",
    "find_closest",
    "first_sentence",
    "generators_version",
    "idea_sampling",
    "idea_vectors",
    "idea_views",
    "in_brief",
    "load_imports",
    "require_thinking_mode",
    "scorer_of",
    "set_lots",
    "with_sources",
    "with_stand_ins",
    "write_ideas",
]
