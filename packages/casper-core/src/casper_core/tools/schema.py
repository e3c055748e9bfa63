"""A Lua table as JSON that a strict reader accepts, and as the schema on a card."""

from __future__ import annotations

from casper_core.system.jsontext import loads, plain_data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LISTS = ("required", "enum", "examples")
_LISTS_OF_SCHEMAS = ("anyOf", "oneOf", "allOf", "prefixItems")
_MAPS_OF_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_SCHEMAS = ("items", "additionalProperties", "not")
_LEADING = {"type": 0, "description": 1, "properties": 2, "required": 3}


def card_schema(parameters: object) -> dict[str, Any]:
    """A declaration's `parameters` as a JSON Schema."""
    schema: dict[str, Any] = _shaped({"type": "object"} | (plain_data(parameters) or {}))
    return schema


def verbatim_schema(parameters: object) -> dict[str, Any]:
    """The `parameters` of a `verbatim` tool, which are JSON text."""
    schema = loads(parameters) if isinstance(parameters, str) else None
    if not isinstance(schema, dict) or schema.get("type") != "object":
        raise ValueError("with `verbatim`, it is the text of a schema of type object")
    return schema


def _shaped(schema: Any) -> Any:
    """`schema` with its keys in a fixed order, and empty tables as their keyword takes them: `required = {}` is a list.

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
