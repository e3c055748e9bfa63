"""Whatever a tool gave as `shown`, in the exact shapes that a strict harness parses."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.text import clean, split_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_core.tools.wire import Ask, Line, Option, Shown, Span, SurfaceRequest

ROLES = frozenset((
    "text", "muted", "dim", "title", "path", "ok", "warn", "error", "added", "removed", "marker", "context",
    "keyword", "string", "number", "comment", "type", "func",
))  # fmt: skip
MAX_BYTES = 3 << 20
MAX_LINES = 20000
_MAX_LABEL = 4096
_MAX_OPTIONS = 100
_SPAN_BYTES = 72  # at most, beside its text
_SURFACE_ROWS = 8
_CONTROLS = {code: chr(0x2400 + code) for code in range(32)} | dict.fromkeys(range(127, 160), "\ufffd")
# In text to be painted these end a line too, such as the `\r` of "50%\r100%".
_BREAKS = dict.fromkeys(map(ord, "\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"), "\n")


def normalise(shown: object, tick: int | None) -> Shown | None:
    """`shown` as its record, or None if it is of no known kind. `tick` is for a surface that names none."""
    if not isinstance(shown, dict):
        return None
    kind = shown.get("shown", "painted" if "lines" in shown else None)
    if kind == "painted":
        return {"shown": "painted", "lines": lines(shown.get("lines"))}
    if kind == "ask":
        return _ask(shown)
    if kind == "surface":
        rows = whole_number(shown.get("rows"), _SURFACE_ROWS)
        request: SurfaceRequest = {"shown": "surface", "rows": rows, "about": _label(shown.get("about"))}
        if tick := whole_number(shown.get("tick"), tick or 0):
            request["tick"] = tick
        return request
    return None


def lines(given: object) -> list[Line]:
    """Painted lines, ending with a line that says so if they were too many."""
    rows = _text_rows(given) if isinstance(given, str) else _listed(given)
    painted: list[Line] = []
    room = MAX_BYTES
    for row in rows[:MAX_LINES]:
        line: Line = []
        painted.append(line)
        for part in [row] if isinstance(row, str) or (isinstance(row, dict) and "text" in row) else _listed(row):
            span = _span(part)
            text = span["text"]
            cost = 2 if text.isascii() else 4  # a quote is escaped, and UTF-8 takes up to four bytes
            span["text"] = text[: room // cost]
            line.append(span)
            room -= len(text) * cost + _SPAN_BYTES
            if room <= 0:
                break
        if room <= 0:
            break
    if room <= 0 or len(painted) < len(rows):
        painted.append([{"role": "muted", "text": f"… cut at line {len(painted)} of {len(rows)}"}])
    return painted


def whole_number(value: object, default: int, most: int = 65535) -> int:
    """`value` as a number from 0 to `most`, such as 8 for "8" or 8.5. Anything else is `default`."""
    if type(value) is int and 0 <= value <= most:
        return value
    if isinstance(value, str) and value.isascii() and value.isdigit():
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, (int, float)) or value != value:
        return default
    return int(max(0, min(value, most)))


def text_of(value: object) -> str:
    """Text, a number or a flag as text. Anything else is empty."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return clean(value) if isinstance(value, str) else str(value) if isinstance(value, (int, float)) else ""


def _text_rows(text: str) -> list[str]:
    return [line.removesuffix("\n") for line in split_lines(text.replace("\r\n", "\n").translate(_BREAKS))]


def _span(given: object) -> Span:
    fields = given if isinstance(given, dict) else {"text": given}
    text, role = text_of(fields.get("text")), fields.get("role")
    if not text.isprintable():
        text = text.expandtabs(4).translate(_CONTROLS)
    span: Span
    if role is None:
        span = {"text": text}
    else:
        span = {"role": role if isinstance(role, str) and role in ROLES else "text", "text": text}
    for key in ("rgb", "bg"):
        if isinstance(colour := fields.get(key), list) and len(colour) == 3:
            span[key] = [whole_number(part, 0, 255) for part in colour]
    return span


def _listed(value: object) -> list[Any]:
    """The items of a Lua list. One with holes, such as `{"a", nil, "c"}`, arrives as a dict."""
    if isinstance(value, dict):
        return [value[key] for key in sorted(key for key in value if isinstance(key, int))]
    return value if isinstance(value, list) else []


def _label(value: object) -> str:
    text = text_of(value)
    return text if len(text) <= _MAX_LABEL else text[:_MAX_LABEL] + "…"


def _ask(shown: dict[str, Any]) -> Ask:
    if shown.get("options") and not _listed(shown["options"]):
        raise Failure("the options of a question are a list, such as { { id = 'y', label = 'Yes' } }")
    options = [_option(given) for given in _listed(shown.get("options"))]
    if len(options) > _MAX_OPTIONS:
        raise Failure(f"a question takes at most {_MAX_OPTIONS} options")
    ask: Ask = {"shown": "ask", "question": _label(shown.get("question")), "options": options}
    if detail := lines(shown.get("detail")):
        ask["detail"] = detail
    return ask


def _option(given: object) -> Option:
    fields = given if isinstance(given, dict) else {"id": given}
    if not (name := _label(fields.get("id"))):
        raise Failure("each option of a question needs an `id`")
    option: Option = {"id": name, "label": _label(fields.get("label")) or name}
    if about := _label(fields.get("about")):
        option["about"] = about
    return option
