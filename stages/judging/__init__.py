"""How good and how new the ideas are."""

from .scores import verdict_request

__all__ = ["verdict_request"]
