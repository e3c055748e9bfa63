"""Surface frames as values: what a line from the harness means, and a draw made to fit."""

from __future__ import annotations

from typing import Any

from casper_core.system import jsontext
from casper_core.system.text import clean
from casper_core.system.width import clip, width
from casper_core.tools.shown import whole

Frame = dict[str, Any]
Line = list[dict[str, Any]]


def parse(line: bytes) -> Frame:
    """A frame with every field of its kind. What cannot be read is a tick, so that lockstep holds."""
    try:
        given = jsontext.loads(line)
    except ValueError:
        given = None
    event = given.get("event") if isinstance(given, dict) else None
    if event in ("open", "resize"):
        size = {"rows": whole(given.get("rows"), 0), "cols": whole(given.get("cols"), 0)}
        args = {"args": given.get("args")} if event == "open" else {}
        return {"event": event, **size, "holds": given.get("holds") is True, **args}
    if event == "key" and isinstance(given.get("key"), str):
        state = given.get("state")
        return {"event": event, "key": clean(given["key"]), "state": state if state in ("repeat", "up") else "down"}
    if event == "mouse" and isinstance(given.get("kind"), str):
        button = given["button"] if isinstance(given.get("button"), str) else None
        place = {"row": whole(given.get("row"), 0), "col": whole(given.get("col"), 0)}
        return {"event": event, "kind": given["kind"], "button": button, **place}
    if event == "answer":
        return dict(given)
    return {"event": "close" if event == "close" else "tick"}


def draw(lines: list[Line], cursor: object, rows: int, cols: int) -> Frame:
    frame: Frame = {"event": "draw", "lines": [_fitted(line, cols) for line in lines[:rows]]}
    if isinstance(cursor, dict):
        row, col = whole(cursor.get("row"), 0), whole(cursor.get("col"), 0)
        if row < rows and cols:
            frame["cursor"] = {"row": row, "col": min(col, cols - 1)}
    return frame


def done(answered: str) -> Frame:
    return {"event": "done", "answered": clean(answered)}


def _fitted(line: Line, cols: int) -> Line:
    if width("".join([span["text"] for span in line])) <= cols:
        return line
    fitted = []
    for span in line:
        if text := clip(span["text"], cols):
            fitted.append(span | {"text": text})
        if text != span["text"]:
            break
        cols -= width(text)
    return fitted
