"""A Lua table as JSON that a strict reader accepts, and as the schema on a card."""

from __future__ import annotations

from casper_core.lua.values import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LISTS = ("required", "enum", "examples")
_LISTS_OF_SCHEMAS = ("anyOf", "oneOf", "allOf", "prefixItems")
_MAPS_OF_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_SCHEMAS = ("items", "additionalProperties", "not")
_LEADING = {"type": 0, "description": 1, "properties": 2, "required": 3}


def plain_data(value: object) -> Any:
    """Keys sorted, whole floats as integers, text valid. A ValueError names what JSON cannot hold."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return [plain_data(item) for item in value]
    if isinstance(value, dict):
        if not all(isinstance(key, (str, int, float)) for key in value):
            raise ValueError("a table's keys must be text")
        return {clean(str(key)): plain_data(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, float):
        if value - value != 0:
            raise ValueError(f"{value} is not a number that JSON can hold")
        return int(value) if value.is_integer() and abs(value) < 1 << 53 else value
    if value is None or isinstance(value, int):
        return value
    raise ValueError("a function cannot be JSON")


def card_schema(parameters: object) -> dict[str, Any]:
    schema: dict[str, Any] = _shaped({"type": "object"} | (plain_data(parameters) or {}))
    return schema


def _shaped(schema: Any) -> Any:
    """Empty tables as the kind that their keyword takes, in an order that is the same on every call.

    Lua's own order varies between processes, which would defeat a provider's prompt cache.
    """
    if not isinstance(schema, dict):
        return {} if schema == [] else schema
    shaped = {}
    for key in sorted(schema, key=lambda key: _LEADING.get(key, len(_LEADING))):
        value = schema[key]
        if key in _LISTS or (key == "default" and schema.get("type") == "array"):
            value = [] if value == {} else [value] if isinstance(value, str) else value
        elif key in _LISTS_OF_SCHEMAS and isinstance(value, (list, dict)):
            value = [_shaped(item) for item in value]
        elif key in _MAPS_OF_SCHEMAS and isinstance(value, (list, dict)):
            value = {name: _shaped(item) for name, item in value.items()} if isinstance(value, dict) else {}
        elif key in _SCHEMAS:
            value = _shaped(value)
        shaped[key] = value
    properties, required = shaped.get("properties"), shaped.get("required")
    if isinstance(properties, dict) and isinstance(required, list):
        first = {name: properties[name] for name in required if isinstance(name, str) and name in properties}
        shaped["properties"] = first | properties
    return shaped
