"""Which papers an idea drew on, and how far that can be trusted."""

from .controls import footprint_of
from .groups import IdeaGroup, Member, each_alone, without_reasoning
from .scoring import attribute_ideas, kept_scores
from .steering import feedback_on, plan_steering
from .tracing import Trace

__all__ = [
    "IdeaGroup",
    "Member",
    "Trace",
    "attribute_ideas",
    "each_alone",
    "feedback_on",
    "footprint_of",
    "kept_scores",
    "plan_steering",
    "without_reasoning",
]
