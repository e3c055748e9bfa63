"""What a terminal has drawn since the model was last told of it."""

from __future__ import annotations

from itertools import accumulate
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from casper_screen import Terminal

SCROLLBACK_ROWS = 2000


class Unreported:
    """`twin` is an emulator that was blank at the last reply. Its owner feeds and resizes it along with `terminal`."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self.twin = terminal.blank()
        self.resized = False
        self._cursor_row = terminal.lines()[terminal.cursor.row]

    def scrolled(self) -> list[str]:
        """The new rows that have left the screen."""
        return self.twin.shown().scrollback()

    def lines(self) -> list[str]:
        """Each line that was drawn on, whole and unwrapped: after `n` is typed at a prompt, `(Pdb) n`."""
        terminal = self._terminal.shown()
        lines = terminal.lines(scrollback=True, unwrap=True)
        line_of_row = [0, *accumulate(not wraps for wraps in terminal.wraps(scrollback=True))][:-1]
        # The two emulators' rows agree, counted from the bottom, unless a resize has laid them out anew.
        rows = self.twin.shown().lines(scrollback=True)
        pairs = zip(reversed(line_of_row), reversed(rows), strict=False)
        drawn = {number for number, row in pairs if row or self.resized}
        if terminal.lines()[terminal.cursor.row] != self._cursor_row:  # an erasure leaves no mark on the twin
            drawn.add(line_of_row[terminal.cursor.row - terminal.rows])
        span = range(min(drawn, default=0), max(drawn, default=-1) + 1)
        return [lines[number] for number in span if number in drawn or not lines[number]]
