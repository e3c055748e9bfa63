"""Whatever a tool gave as `shown`, in the exact shapes that a strict harness parses."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.text import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Span = dict[str, Any]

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


def normalise(shown: object, tick: int | None) -> dict[str, Any] | None:
    """`tick` is the one that a surface gets when it names none."""
    if not isinstance(shown, dict):
        return None
    kind = shown.get("shown", "painted" if "lines" in shown else None)
    if kind == "painted":
        return {"shown": kind, "lines": lines(shown.get("lines"))}
    if kind == "ask":
        return _ask(shown)
    if kind == "surface":
        wish = {"shown": kind, "rows": whole(shown.get("rows"), _SURFACE_ROWS), "about": _label(shown.get("about"))}
        tick = whole(shown.get("tick"), tick or 0)
        return wish | {"tick": tick} if tick else wish
    return None


def lines(given: object) -> list[list[Span]]:
    """Painted lines, ending with a line that says so if they were too many."""
    rows = given.splitlines() if isinstance(given, str) else _listed(given)
    painted: list[list[Span]] = []
    room = MAX_BYTES
    for row in rows[:MAX_LINES]:
        line: list[Span] = []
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


def whole(value: object, default: int, most: int = 65535) -> int:
    if type(value) is int and 0 <= value <= most:
        return value
    if isinstance(value, str) and value.isascii() and value.isdigit():
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, (int, float)) or value != value:
        return default
    return int(max(0, min(value, most)))


def text_of(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return clean(value) if isinstance(value, str) else str(value) if isinstance(value, (int, float)) else ""


def _span(given: object) -> Span:
    fields = given if isinstance(given, dict) else {"text": given}
    text, role = text_of(fields.get("text")), fields.get("role")
    if not text.isprintable():
        text = text.expandtabs(4).translate(_CONTROLS)
    span: Span = {} if role is None else {"role": role if isinstance(role, str) and role in ROLES else "text"}
    span["text"] = text
    for key in ("rgb", "bg"):
        if isinstance(colour := fields.get(key), list) and len(colour) == 3:
            span[key] = [whole(part, 0, 255) for part in colour]
    return span


def _listed(value: object) -> list[Any]:
    """A Lua list with holes arrives as a dict."""
    if isinstance(value, dict):
        return [value[key] for key in sorted(key for key in value if isinstance(key, int))]
    return value if isinstance(value, list) else []


def _label(value: object) -> str:
    text = text_of(value)
    return text if len(text) <= _MAX_LABEL else text[:_MAX_LABEL] + "…"


def _ask(shown: dict[str, Any]) -> dict[str, Any]:
    options = []
    if shown.get("options") and not _listed(shown["options"]):
        raise Failure("the options of a question are a list, such as { { id = 'y', label = 'Yes' } }")
    for given in _listed(shown.get("options")):
        fields = given if isinstance(given, dict) else {"id": given}
        if not (name := _label(fields.get("id"))):
            raise Failure("each option of a question needs an `id`")
        about = _label(fields.get("about"))
        options.append({"id": name, "label": _label(fields.get("label")) or name} | ({"about": about} if about else {}))
    if len(options) > _MAX_OPTIONS:
        raise Failure(f"a question takes at most {_MAX_OPTIONS} options")
    question = {"shown": "ask", "question": _label(shown.get("question")), "options": options}
    detail = lines(shown.get("detail"))
    return question | {"detail": detail} if detail else question
