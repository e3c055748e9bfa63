"""The text of the rows that have left the top of the screen."""

from collections import deque
from collections.abc import Iterator

from ._line import Line

_RUNS_ON = "\r"  # ends a row that wraps; no cell can hold it


class Scrollback:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._rows: deque[str] = deque(maxlen=limit)
        self._stand_ins = 0

    def __iter__(self) -> Iterator[tuple[str, bool]]:
        """Each row's text, oldest first, and whether it wraps."""
        for row in self._rows:
            yield (row[:-1], True) if row.endswith(_RUNS_ON) else (row.rstrip(" "), False)

    def add(self, line: Line) -> None:
        if self._stand_ins:
            self._stand_ins -= 1
        else:
            self._rows.append(line.text() + _RUNS_ON if line.wrapped_at else line.text())

    def add_unseen(self, lines: list[str], cols: int, *, stand_ins: int) -> None:
        """Take lines that were never drawn. The next `stand_ins` rows to come are blanks that held their place."""
        self._stand_ins = stand_ins
        lines = lines[max(0, len(lines) - self.limit) :]
        if max(map(len, lines), default=0) <= cols:
            self._rows += lines
            return
        for text in lines:
            start = 0
            while len(text) - start > cols:
                self._rows.append(text[start : start + cols] + _RUNS_ON)
                start += cols
            self._rows.append(text[start:])

    def clear(self) -> None:
        self._rows.clear()
