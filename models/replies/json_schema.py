"""The JSON schema of a reply, within what OpenAI's strict mode and vLLM's grammars both take."""

from collections.abc import Sequence
from typing import Any

from ..interface import Field

_REFERENCE = {
    "number": {"type": "integer"},
    "title": {"type": "string"},
    "authors": {"type": "array", "items": {"type": "string"}},
    "author_count": {"type": ["integer", "null"]},
    "year": {"type": ["integer", "null"]},
    "venue": {"type": "string"},
}


def json_schema(fields: Sequence[Field]) -> dict[str, Any]:
    return _object({field.name: _value(field) for field in fields})


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _value(field: Field) -> dict[str, Any]:
    if field.kind == "references":
        return {"type": "array", "items": _object(_REFERENCE)}
    number = {"type": "integer", "enum": list(range(field.low, field.high + 1))}
    item = number if field.kind in ("score", "numbers") else {"type": "string"}
    return {"type": "array", "items": item} if field.kind in ("list", "numbers") else item
