"""What the generators wrote, and how two lists of generators compare."""

from .generation import (
    Draw,
    IdeaPrompt,
    attributed_topics,
    generate_ideas,
    idea_sampling,
    idea_vectors,
    idea_views,
    require_thinking_mode,
    scorer_of,
    with_stand_ins,
    write_ideas,
)
from .importing import NO_TOPIC, default_prompt, load_imports, with_sources
from .shortlist import choose_shortlist

__all__ = [
    "NO_TOPIC",
    "Draw",
    "IdeaPrompt",
    "attributed_topics",
    "choose_shortlist",
    "default_prompt",
    "generate_ideas",
    "idea_sampling",
    "idea_vectors",
    "idea_views",
    "load_imports",
    "require_thinking_mode",
    "scorer_of",
    "with_sources",
    "with_stand_ins",
    "write_ideas",
]
