"""Surface frames as values: what a line from the harness means, and a draw made to fit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from casper_core.system import jsontext
from casper_core.system.text import clean
from casper_core.system.width import clip, width
from casper_core.tools.shown import whole_number

if TYPE_CHECKING:
    from casper_core.tools.frames import Answer, Done, Draw, Input, Size
    from casper_core.tools.wire import Line as Line

Frame = Mapping[str, Any]  # a frame of any kind, as `casper_screen.host` passes them


def parse(line: bytes) -> Input | Answer:
    """A frame with every field of its kind. A line that cannot be read is a tick, so that it still gets a reply."""
    try:
        given = jsontext.loads_request(line)
    except ValueError:
        given = None
    match given:
        case {"event": "open"}:
            return {"event": "open", **_size(given), "args": given.get("args")}
        case {"event": "resize"}:
            return {"event": "resize", **_size(given)}
        case {"event": "key", "key": str(key)}:
            state = given.get("state")
            return {"event": "key", "key": clean(key), "state": state if state in ("repeat", "up") else "down"}
        case {"event": "mouse", "kind": str(kind)}:
            button = given["button"] if isinstance(given.get("button"), str) else None
            row, col = whole_number(given.get("row"), 0), whole_number(given.get("col"), 0)
            return {"event": "mouse", "kind": kind, "button": button, "row": row, "col": col}
        case {"event": "answer"}:
            return {
                "event": "answer",
                "wondered": given.get("wondered"),
                "answer": given.get("answer"),
                "said": given.get("said"),
                "because": given.get("because"),
            }
        case {"event": "close"}:
            return {"event": "close"}
    return {"event": "tick"}


def draw(lines: list[Line], cursor: object, rows: int, cols: int) -> Draw:
    """The frame that draws as much of `lines` as fits."""
    frame: Draw = {"event": "draw", "lines": [_fitted(line, cols) for line in lines[:rows]]}
    if isinstance(cursor, dict):
        row, col = whole_number(cursor.get("row"), 0), whole_number(cursor.get("col"), 0)
        if row < rows and cols:
            frame["cursor"] = {"row": row, "col": min(col, cols - 1)}
    return frame


def done(answered: str) -> Done:
    return {"event": "done", "answered": clean(answered)}


def _size(given: Frame) -> Size:
    rows, cols = whole_number(given.get("rows"), 0), whole_number(given.get("cols"), 0)
    return {"rows": rows, "cols": cols, "holds": given.get("holds") is True}


def _fitted(line: Line, cols: int) -> Line:
    if width("".join([span["text"] for span in line])) <= cols:
        return line
    fitted: Line = []
    for span in line:
        if text := clip(span["text"], cols):
            fitted.append(span | {"text": text})
        if text != span["text"]:
            break
        cols -= width(text)
    return fitted
