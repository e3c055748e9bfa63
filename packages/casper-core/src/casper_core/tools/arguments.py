"""Checking a model's arguments against a card: any unambiguous spelling is taken, and anything else is named."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_core.call import Call

_TAKES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}
_FLAGS = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}
_INVALID = object()


def check(schema: dict[str, Any], args: object) -> dict[str, Any]:
    """`args` under their declared names and types. Names that the schema does not know are kept as they are."""
    _as_json(checked := _fields(schema, _given(args), ""))
    return checked


def verbatim(schema: dict[str, Any], args: object) -> bytes:
    """`args` as JSON, for a tool that checks them itself. Only text where none can stand is read, as argv's `n=1`."""
    given, properties = dict(_given(args)), schema.get("properties")
    for name, value in given.items():
        if isinstance(value, str) and isinstance(properties, dict) and not _may_be_text(properties.get(name)):
            try:
                given[name] = jsontext.loads(value)
            except ValueError:
                pass
    return _as_json(given)


def _may_be_text(schema: object) -> bool:
    if not isinstance(schema, dict):
        return True
    if isinstance(choices := schema.get("anyOf"), list):
        return any(map(_may_be_text, choices))
    return "type" not in schema or "string" in _kinds(schema)


def _given(args: object) -> dict[str, Any]:
    given = {} if args is None or args == [] else _as_object(args)
    if not isinstance(given, dict):
        raise Failure(f"the arguments must be an object, not {_excerpt(args)}")
    return given


def _as_json(args: dict[str, Any]) -> bytes:
    try:
        return jsontext.dumps(args).encode()
    except ValueError:
        raise Failure(
            "an argument holds a lone surrogate or a byte that is not UTF-8, neither of which is a character"
        ) from None


def report_unknown(call: Call, tool: str, acts: bool, schema: dict[str, Any], checked: dict[str, Any]) -> None:
    """Note the arguments that a `strict` tool lacks. If it `acts`, by writing or running, most fail the call."""
    if not (unknown := _unknown(schema, checked, "")):
        return
    from casper_core.tools.spellings import is_harmless

    takes = f"{tool} takes {', '.join(schema.get('properties', ())) or 'no arguments'}"
    risky = [
        f"`{within}{key}`"
        for within, key, value in unknown
        # A nested field that repeats an argument, as `path` may in each of `edits`, changes nothing.
        if not is_harmless(key, value) and not (within and checked.get(key) == value)
    ]
    if acts and risky:
        raise Failure(f"nothing was done, since casper cannot honour {', '.join(risky[:10])}; {takes}")
    call.note(f"(ignored: {', '.join(f'`{within}{key}`' for within, key, _ in unknown[:10])}; {takes})")


def _unknown(schema: object, value: object, within: str) -> list[tuple[str, str, object]]:
    """Where each undeclared field is, such as `edits[0].`, with its name and value."""
    found = []
    if isinstance(schema, dict) and isinstance(value, list):
        for index, item in enumerate(value):
            found += _unknown(schema.get("items"), item, f"{within[:-1]}[{index}].")
    elif isinstance(schema, dict) and isinstance(value, dict) and (not within or "properties" in schema):
        properties = schema.get("properties", {})
        for key, item in value.items():
            found += _unknown(properties[key], item, f"{within}{key}.") if key in properties else [(within, key, item)]
    return found


def _fields(schema: dict[str, Any], given: dict[str, Any], within: str) -> dict[str, Any]:
    properties = schema.get("properties") or {}
    fields: dict[str, Any] = {}
    sent_as: dict[str, str] = {}
    required = listed if isinstance(listed := schema.get("required"), list) else []
    for key, value in given.items():
        name = key
        if key not in properties:
            from casper_core.tools.spellings import translate

            name, value = translate(key, value, properties)
        declared = properties.get(name)
        if value is None:
            continue
        if isinstance(declared, dict):
            if value == "" and declared.get("type") in ("integer", "number", "boolean", "array"):
                continue
            if name not in required and _is_filler(declared, value):
                continue
            value = _value(declared, value, within + name)
        elif declared is None and schema.get("additionalProperties") is False:
            raise Failure(f"there is no argument `{within}{key}`; there are: {', '.join(properties) or 'none'}")
        if name in fields and fields[name] != value:
            raise Failure(
                f"`{within}{sent_as[name]}` and `{within}{key}` both mean `{name}`, but differ; send only `{name}`"
            )
        fields[name], sent_as[name] = value, key
    for name in required:
        if isinstance(name, str) and name not in fields:
            unknown = ", ".join(f"`{key}`" for key in fields if key not in properties)
            hint = f" (not known: {unknown})" if unknown else ""
            raise Failure(f"`{within}{name}` is required, and takes {_takes(properties.get(name))}{hint}")
    return fields


def _is_filler(declared: dict[str, Any], value: object) -> bool:
    """Whether `value` only fills an optional argument, as `"limit": 0` does under a strict client."""
    if value not in ("", 0, [], {}):  # 0 is false too
        return False
    try:
        _value(declared, value, "")
    except Failure:
        return True
    return False


def _value(schema: dict[str, Any], given: Any, name: str) -> object:
    kinds = _kinds(schema)
    readings = [reading for kind in kinds if (reading := _READERS[kind](given)) is not _INVALID] if kinds else [given]
    value: Any = readings[0] if readings else _INVALID
    # Where several types are allowed, a value that already is one of them stays as it is.
    if any(type(reading) is type(given) for reading in readings):
        value = given
    if isinstance(choices := schema.get("enum"), list) and value is not _INVALID and value not in choices:
        # "Stop " is taken for the choice "stop".
        alike = [choice for choice in choices if str(choice).lower() == str(value).strip().lower()]
        value = alike[0] if len(alike) == 1 else _INVALID
    if type(value) in (int, float):
        low, high = _bound(schema, "minimum", value), _bound(schema, "maximum", value)
        if not low <= value <= high:
            value = _INVALID
    if value is _INVALID:
        raise Failure(f"`{name}` takes {_takes(schema)}, not {_excerpt(given)}")
    if isinstance(value, dict):
        return _fields(schema, value, f"{name}.")
    if isinstance(value, list) and isinstance(items := schema.get("items"), dict):
        return [_value(items, item, f"{name}[{index}]") for index, item in enumerate(value)]
    return value


def _kinds(schema: dict[str, Any]) -> list[str]:
    declared = schema.get("type")
    return [kind for kind in _TAKES if kind == declared or (isinstance(declared, list) and kind in declared)]


def _bound(schema: dict[str, Any], name: str, default: float) -> float:
    bound = schema.get(name)
    return bound if isinstance(bound, (int, float)) else default


def _takes(schema: object) -> str:
    if not isinstance(schema, dict):
        return "any value"
    if isinstance(schema.get("enum"), list):
        return "one of " + ", ".join(map(str, schema["enum"]))
    low, high = schema.get("minimum"), schema.get("maximum")
    limits = ("" if low is None else f" from {low}") + ("" if high is None else f" up to {high}")
    return (" or ".join(_TAKES[kind] for kind in _kinds(schema)) or "any value") + limits


def _excerpt(value: object) -> str:
    text = jsontext.dumps(value)
    return text if len(text) <= 60 else text[:60] + "…"


def _as_string(value: object) -> object:
    if isinstance(value, str):
        return value
    # A float has lost its spelling: 1.10 would become "1.1".
    return str(value) if type(value) is int else _INVALID


def _as_number(value: Any) -> object:
    if isinstance(value, str) and value.isascii() and "_" not in value:
        for kind in (int, float):
            try:
                return _as_number(kind(value))
            except ValueError:
                continue
    if type(value) not in (int, float) or not abs(value) < 1e308:
        return _INVALID
    return value


def _as_integer(value: object) -> object:
    number = _as_number(value)
    if isinstance(number, (int, float)) and number % 1 == 0 and abs(number) < 1 << 63:
        return int(number)
    return _INVALID


def _as_boolean(value: object) -> object:
    return _FLAGS.get(str(value).strip().lower(), _INVALID) if isinstance(value, (str, int)) else _INVALID


def _decoded(value: object) -> object:
    """A list or object that was sent as JSON text, such as `"[1, 2]"`. Anything else stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return jsontext.loads(value)
        except ValueError:
            pass
    return value


def _as_array(value: object) -> object:
    decoded = _decoded(value)
    if isinstance(decoded, str) and decoded.lstrip().startswith(('["', "[{")):  # JSON text that was cut short
        return _INVALID
    if isinstance(decoded, list):
        return decoded
    return [] if decoded == {} else [value]  # "a.py" is taken for ["a.py"]


def _as_object(value: object) -> object:
    decoded = _decoded(value)
    if isinstance(decoded, dict):
        return decoded
    return {} if decoded == [] else _INVALID


_READERS = {
    "string": _as_string,
    "integer": _as_integer,
    "number": _as_number,
    "boolean": _as_boolean,
    "array": _as_array,
    "object": _as_object,
}
