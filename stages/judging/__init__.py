"""How good and how new the ideas are."""

from .scores import VerdictPrompt

__all__ = ["VerdictPrompt"]
