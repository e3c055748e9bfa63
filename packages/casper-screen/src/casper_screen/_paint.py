"""Draw frames as the bytes that bring a real terminal up to date."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ._width import clusters, text_width

# The terminal's own sixteen colours, so that they suit its theme.
_ROLE_COLOURS = {
    **dict.fromkeys(("muted", "comment", "context"), "90"),
    **dict.fromkeys(("error", "removed"), "31"),
    **dict.fromkeys(("ok", "added", "string"), "32"),
    **dict.fromkeys(("warn", "number"), "33"),
    "func": "34",
    "keyword": "35",
    **dict.fromkeys(("path", "marker", "type"), "36"),
}
_ROLE_WEIGHTS = {"title": "1", "dim": "2"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

Span = Mapping[str, Any]


class Painter:
    """Only rows that changed are written, each over the old one and never cleared first, so nothing flickers."""

    def __init__(self, rows: int, cols: int, *, colour: bool) -> None:
        self._cols = cols
        self._colour = colour
        self._shown = [""] * rows
        self._cursor = ""

    def paint(self, frame: Mapping[str, Any]) -> str:
        lines = frame.get("lines") or []
        changes = ""
        for number, shown in enumerate(self._shown):
            row = self._row(lines[number] if number < len(lines) else [])
            if row != shown:
                self._shown[number] = row
                changes += f"\x1b[{number + 1}H{row}"
        at = frame.get("cursor")
        cursor = f"\x1b[{at['row'] + 1};{at['col'] + 1}H\x1b[?25h" if at else ""
        if not changes and cursor == self._cursor:
            return ""
        self._cursor = cursor
        return f"\x1b[?2026h\x1b[?25l{changes}{cursor}\x1b[?2026l"  # 2026: show it all at once

    def _row(self, spans: Sequence[Span]) -> str:
        row, room, last = "", self._cols, "0"
        for span in spans:
            text = _CONTROL.sub(" ", span.get("text", ""))
            if (pen := self._pen(span)) != last:
                row += f"\x1b[{pen}m"
                last = pen
            if (width := text_width(text)) > room:
                for cluster, width in clusters(text):
                    if width > room:
                        break
                    row, room = row + cluster, room - width
                break
            row, room = row + text, room - width
        # On a full row the cursor is still on the last cell, which erasing would take.
        return row + ("\x1b[m" if last != "0" else "") + ("\x1b[K" if room else "")

    def _pen(self, span: Span) -> str:
        role, rgb, bg = span.get("role", ""), span.get("rgb"), span.get("bg")
        codes = ["0", _ROLE_WEIGHTS.get(role)]
        if self._colour:
            codes.append("38;2;{};{};{}".format(*rgb) if rgb else _ROLE_COLOURS.get(role))
            codes.append("48;2;{};{};{}".format(*bg) if bg else None)
        return ";".join(filter(None, codes))
