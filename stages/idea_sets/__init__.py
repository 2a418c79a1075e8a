"""Whether a set of ideas is both good and varied."""

from .cards.measures import embedded_verdicts
from .cards.writing import JSON_FIELD_TOKENS
from .execution.agent import TaskPrompt
from .execution.agent_verdict import FAILURES
from .impact_checks import ORDER_DECIDES, both_orders
from .instances.building import instances_of
from .instances.drafts import Paper
from .instances.gold_cards import GOLD_FORM
from .instances.roles import ROLE_FORM

__all__ = [
    "FAILURES",
    "GOLD_FORM",
    "JSON_FIELD_TOKENS",
    "ORDER_DECIDES",
    "ROLE_FORM",
    "Paper",
    "TaskPrompt",
    "both_orders",
    "embedded_verdicts",
    "instances_of",
]
