"""What one person sees of a terminal, and what their keys and mouse send to it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from casper_shell.terminals.spans import Painter

if TYPE_CHECKING:
    from casper_core.tools.frames import Cursor, Input
    from casper_screen import Snapshot, Terminal
    from casper_shell.terminals.messages import Draw


class Viewer:
    """One person who is watching. With fewer rows than the terminal, they see a window that follows the cursor."""

    def __init__(self) -> None:
        self.rows = self.cols = 0
        self._top = 0
        self._holds = False  # whether the harness reports the release of a key
        self._painter = Painter()
        self._seen: Snapshot | None = None

    def take(self, frame: Input, terminal: Terminal) -> bytes:
        """The bytes that a frame sends to the program."""
        if frame["event"] == "open" or frame["event"] == "resize":
            self.rows, self.cols, self._seen = frame["rows"], frame["cols"], None
            self._holds = frame["holds"]
        try:
            if frame["event"] == "key" and (self._holds or frame["state"] != "up"):
                return terminal.encode_key(frame["key"], frame["state"] if self._holds else None)
            if frame["event"] == "mouse":
                row, button = frame["row"] + self._top, frame["button"] or "left"
                return terminal.encode_mouse(frame["kind"], row, frame["col"], button)
        except ValueError:  # a key that terminals have no bytes for
            pass
        return b""

    def draw(self, snapshot: Snapshot) -> Draw:
        """The person's picture; empty when nothing has changed."""
        if snapshot == self._seen:
            return {}
        self._seen, cursor = snapshot, snapshot.cursor
        self._top = max(cursor.row + 1 - max(self.rows, 1), 0)
        shown: Cursor | None = {"row": cursor.row - self._top, "col": cursor.col} if cursor.visible else None
        return {"draw": self._painter.lines(snapshot)[self._top :], "cursor": shown}
