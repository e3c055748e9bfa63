"""JSON, read and written without `import json`, which brings `re` and costs half of Python's start-up."""

from __future__ import annotations

from casper_core.system import cpython
from casper_core.system.text import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

MAX_DEPTH = 64
MAX_REQUEST_VALUES = 1_000_000
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _finite(text: str) -> float:
    if (number := float(text)) - number:
        raise ValueError(f"{text[:40]} is too large a number")
    return number


def _no_default(value: object) -> NoReturn:
    raise ValueError("only text, numbers, flags, lists and maps can be JSON")


# Not strict, because models put raw newlines inside strings.
_READING: dict[str, Any] = {"strict": False, "parse_float": _finite, "parse_constant": _no_constant}
_scan = cpython.json_scanner(**_READING)
_encode = cpython.json_encoder(_no_default)


def loads(text: str | bytes) -> Any:
    """The value of `text`, or a ValueError that says where it stops being JSON."""
    if isinstance(text, bytes) and text.isascii() and b"\0" not in text:
        text = text.decode()  # as nearly all JSON is, which spares most calls an import
    elif isinstance(text, bytes):
        from casper_core.system.encodings import decode

        text = decode(text)
    try:
        value = _parse(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        _check_depth(value)
    return value


def loads_request(data: bytes) -> Any:
    """`loads`, for what a harness sends. Each small value takes far more memory than its text, so they are counted."""
    if len(data) > MAX_REQUEST_VALUES and _separators(data) > MAX_REQUEST_VALUES:
        import re

        if _separators(re.sub(rb'"(?:[^"\\]++|\\.)*+"?', b"", data, count=2 * MAX_REQUEST_VALUES)) > MAX_REQUEST_VALUES:
            raise ValueError(f"it holds more than {MAX_REQUEST_VALUES:,} values")
    return loads(data)


def _separators(data: bytes) -> int:
    return data.count(b",") + data.count(b"[") + data.count(b"{")


def dumps(value: object) -> str:
    """Compact JSON, with keys in the order given."""
    return _encode(value)


def plain_data(value: object) -> Any:
    """A copy with keys sorted, whole floats as integers and valid text. A ValueError names what JSON cannot hold."""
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


def _parse(text: str) -> Any:
    try:
        value, end = _scan(text, len(text) - len(text.lstrip(" \t\r\n")))
        if not text[end:].strip(" \t\r\n"):
            return value
    except (ValueError, StopIteration, SystemError):  # the last, when it finds its exception class not imported
        pass
    import json  # only the Python half can word the error

    return json.loads(text, **_READING)


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, (dict, list))
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    if level:
        raise ValueError(_TOO_DEEP)
