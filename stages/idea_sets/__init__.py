"""Whether a set of ideas is both good and varied."""

from .cards.measures import embedded_verdicts
from .cards.planning import JSON_FIELD_TOKENS
from .execution.agent_verdict import FAILURES
from .impact_checks import ORDER_DECIDES, both_orders
from .instances.building import check_instance_prompts, instances_of
from .prompt_checks import check_card_prompts

__all__ = [
    "FAILURES",
    "JSON_FIELD_TOKENS",
    "ORDER_DECIDES",
    "both_orders",
    "check_card_prompts",
    "check_instance_prompts",
    "embedded_verdicts",
    "instances_of",
]
