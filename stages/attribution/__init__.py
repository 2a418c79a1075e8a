"""Which papers an idea drew on, and how far that can be trusted."""

from .controls import footprint_of
from .groups import IdeaGroup, Member
from .scoring import attribute_ideas, components_of, kept_scores
from .steering import feedback_on, plan_steering

__all__ = [
    "IdeaGroup",
    "Member",
    "attribute_ideas",
    "components_of",
    "feedback_on",
    "footprint_of",
    "kept_scores",
    "plan_steering",
]
