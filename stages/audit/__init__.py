"""Which references a model suggests, and whether they exist."""

from .suggestions import Question, SuggestionPrompt

__all__ = ["Question", "SuggestionPrompt"]
