"""A running command's output, passed to a harness that follows it."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

EVERY_SECONDS = 0.1
_MOST_BYTES = 16 << 10  # in one piece; a flood is shown by its newest part


class Progress:
    """Pieces of plain text for `show`, ten a second at most. Together they are the output, unless it floods.

    A line is shown before it ends, as `Compiling...` should be. One that is then redrawn is shown again on a new line.
    """

    def __init__(self, show: Callable[[str], object]) -> None:
        self._show = show
        self._lines = b""
        self._skipped = 0
        self._shown = ""  # of the line that has not ended
        self._due = 0.0

    def add(self, lines: bytes) -> None:
        self._lines += lines
        self._skipped += max(len(self._lines) - _MOST_BYTES, 0)
        self._lines = self._lines[-_MOST_BYTES:]

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def send(self, open_line: bytes) -> None:
        text = (self._lines + open_line[:_MOST_BYTES]).decode(errors="ignore")
        if self._skipped:
            text = f"… {self._skipped} bytes skipped …\n{text}"
        if piece := text.removeprefix(self._shown) if text.startswith(self._shown) else f"\n{text}":
            self._show(piece)
            self._due = time.monotonic() + EVERY_SECONDS
        self._lines, self._skipped, self._shown = b"", 0, text.rpartition("\n")[2]
