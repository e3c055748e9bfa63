"""The rows that have left the top of the screen. Their text is kept ready, and their cells are made when asked for."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import repeat

from ._line import Line

Redraw = Callable[[], list[Line]]  # makes the rows of a stretch of lines that were never drawn

_RUNS_ON = "\r"  # ends a row that wraps; no cell can hold it


class Scrollback:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._rows: deque[str] = deque(maxlen=limit)
        # For each row: its line; or a way to make it, and an index; or None if its text tells all.
        self._cells: deque[Line | tuple[Redraw, int] | None] = deque(maxlen=limit)
        self._stand_ins = 0

    def __iter__(self) -> Iterator[tuple[str, bool]]:
        """Each row's text, oldest first, and whether it wraps."""
        for row in self._rows:
            yield (row[:-1], True) if row.endswith(_RUNS_ON) else (row.rstrip(" "), False)

    def lines(self) -> list[Line]:
        lines = []
        for (text, wraps), cells in zip(self, self._cells, strict=True):
            if cells is None:
                line = Line(len(text) or 1)
                line.write(0, text, 0)
                line.wrap(len(text) if wraps else 0)
            elif isinstance(cells, Line):
                line = cells
            else:
                redraw, index = cells
                line = redraw()[index]
            lines.append(line)
        return lines

    def copy(self) -> "Scrollback":
        twin = Scrollback(self.limit)
        twin._rows, twin._cells = self._rows.copy(), self._cells.copy()
        return twin

    def add(self, line: Line) -> None:
        if self._stand_ins:
            self._stand_ins -= 1
            return
        text = line.text()
        self._rows.append(text + _RUNS_ON if line.wrapped_at else text)
        self._cells.append(None if text.isascii() and not any(line.pens) else line)

    def add_unseen(self, lines: list[str], cols: int, redraw: Redraw | None, *, stand_ins: int) -> None:
        """Take lines that were never drawn. The next `stand_ins` rows to come are blanks that held their place."""
        self._stand_ins = stand_ins
        rows = lines = lines[max(0, len(lines) - self.limit) :]
        if max(map(len, lines), default=0) > cols:
            rows = []
            for text in lines:
                start = 0
                while len(text) - start > cols:
                    rows.append(text[start : start + cols] + _RUNS_ON)
                    start += cols
                rows.append(text[start:])
        self._rows += rows
        self._cells += zip(repeat(redraw), range(-len(rows), 0)) if redraw else repeat(None, len(rows))

    def clear(self) -> None:
        self._rows.clear()
        self._cells.clear()
