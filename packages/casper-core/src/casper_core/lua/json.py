"""`casper.json`: Lua values to JSON text and back."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.lua.values import NULL
from casper_core.system import jsontext
from casper_core.system.jsontext import plain_data


def encode(value: object) -> str:
    try:
        return jsontext.dumps(plain_data(value))
    except ValueError as error:
        raise Failure(str(error)) from None


def decode(text: object, options: object = None) -> object:
    if not isinstance(text, str):
        raise Failure("only text can be decoded")
    try:
        value = jsontext.loads(text.encode(errors="surrogateescape"))
    except ValueError as error:
        raise Failure(f"not JSON: {error}") from None
    # Not a checked option, because `decode(text:gsub(…))` passes a count here.
    return _keeping_null(value) if isinstance(options, dict) and options.get("null") else value


def _keeping_null(value: object) -> object:
    if isinstance(value, dict):
        return {key: _keeping_null(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_keeping_null(item) for item in value]
    return NULL if value is None else value
