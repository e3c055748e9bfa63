"""A tool's name and schema in a form that every model provider takes, since one bad tool fails a whole request.

Only the listing changes. A call is still checked against the schema as it was declared.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LONGEST_NAME = 64
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_OTHER_TYPE_NAMES = {
    "str": "string",
    "text": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
    "table": "object",
}
_TYPE_OF_VALUE = {str: "string", int: "number", float: "number", bool: "boolean"}
_NOT_A_LIST = [{"type": kind} for kind in ("string", "number", "boolean", "object")]
_ANYTHING = {"anyOf": [*_NOT_A_LIST, {"type": "array", "items": {"anyOf": _NOT_A_LIST}}]}


def listed_names(names: list[str]) -> dict[str, str]:
    """The name that each tool is listed under, as `my_tool` for `my.tool`. One that can have none is absent."""
    listed = {}
    taken = set(names)
    for name in names:
        mended = _plain(name)
        if mended == name or (mended.strip("_") and mended not in taken):
            listed[name] = mended
            taken.add(mended)
    return listed


def _plain(name: str, marks: str = "_-") -> str:
    return "".join(c if (c.isascii() and c.isalnum()) or c in marks else "_" for c in name[:_LONGEST_NAME])


class Mended:
    """A copy of a tool's schema. `mends` says what was changed in it, and `flaws` what could not be."""

    def __init__(self, declared: dict[str, Any]) -> None:
        self.mends: list[str] = []
        self.flaws: list[str] = []
        self.schema = self._copy(declared, "", needs_type=False)

    def _copy(self, declared: Any, path: str, needs_type: bool) -> Any:
        if not isinstance(declared, dict):
            return declared
        schema, what = dict(declared), f"the argument `{path}`" if path else "the schema"
        if "type" in schema:
            schema["type"] = self._type(schema["type"], what)
        elif needs_type and not schema.keys() & {"anyOf", "oneOf", "allOf", "$ref"}:
            kind = _implied_type(schema)
            self.mends.append(f"{what} has no type, and is listed as {kind or 'any value'}")
            schema |= {"type": kind} if kind else _ANYTHING
        kinds = schema.get("type")
        if "array" in (kinds if isinstance(kinds, list) else [kinds]) and not schema.get("items"):
            self.mends.append(f"{what} is an array without `items`, and is listed as one of any values")
            schema["items"] = _ANYTHING
        if schema.get("enum") == []:
            self.flaws.append(f"{what} has an empty `enum`")
        self._mend_properties(schema, what)

        for key, value in schema.items():
            if key in ("properties", "$defs", "definitions") and isinstance(value, dict):
                within = f"{path}." if path else ""
                schema[key] = {name: self._copy(item, within + name, needs_type=True) for name, item in value.items()}
            elif key in ("anyOf", "oneOf", "allOf", "prefixItems") and isinstance(value, list):
                schema[key] = [self._copy(item, path, needs_type=False) for item in value]
            elif key in ("items", "additionalProperties"):
                schema[key] = self._copy(value, f"{path}[]" if key == "items" else path, needs_type=key == "items")
        return schema

    def _type(self, declared: object, what: str) -> object:
        if isinstance(declared, list) and declared:
            return [self._type(kind, what) for kind in declared]
        word = str(declared).lower()
        kind = _OTHER_TYPE_NAMES.get(word, word)
        if kind not in _TYPES:
            self.flaws.append(f"{what} has the type `{declared}`, which is none of {', '.join(_TYPES)}")
        elif kind != declared:
            self.mends.append(f"{what} has the type `{declared}`, and is listed as {kind}")
        return kind

    def _mend_properties(self, schema: dict[str, Any], what: str) -> None:
        """Make `required` a list of the names in `properties`, as for `path = {type = "string", required = true}`."""
        if isinstance(schema.get("required"), bool):
            self.mends.append(f"{what} has a `required` flag in place of a name in the list")
            del schema["required"]
        if not isinstance(properties := schema.get("properties"), dict):
            return
        required = listed if isinstance(listed := schema.get("required"), list) else []
        unknown = [name for name in required if not isinstance(name, str) or name not in properties]
        for name in unknown:
            self.mends.append(f"{what} requires `{name}` without describing it, and is listed with it as any value")
            properties = schema["properties"] = properties | {str(name): _ANYTHING}
        for name, declared in properties.items():
            if not name or _plain(name, "_-.") != name:
                self.flaws.append(f"the argument name `{name}` is not up to 64 letters, digits, `_`, `-` and `.`")
            if isinstance(declared, dict) and declared.get("required") is True and name not in required:
                required = schema["required"] = [*required, name]


def _implied_type(schema: dict[str, Any]) -> str | None:
    """The type that the other keywords leave no doubt of, as `enum = {"a", "b"}` does of string."""
    if "properties" in schema:
        return "object"
    if "items" in schema:
        return "array"
    choices = schema.get("enum")
    kinds = {_TYPE_OF_VALUE.get(type(choice)) for choice in choices} if isinstance(choices, list) else set()
    return kinds.pop() if len(kinds) == 1 else None
