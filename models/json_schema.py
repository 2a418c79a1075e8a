"""The JSON schema of a reply, within what OpenAI's strict mode and vLLM's grammars both take."""

from collections.abc import Sequence
from typing import Any

from .interface import Field


def json_schema(fields: Sequence[Field]) -> dict[str, Any]:
    properties = {field.name: _value(field) for field in fields}
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _value(field: Field) -> dict[str, Any]:
    number = {"type": "integer", "enum": list(range(field.low, field.high + 1))}
    item = number if field.kind in ("score", "numbers") else {"type": "string"}
    return {"type": "array", "items": item} if field.kind in ("list", "numbers") else item
