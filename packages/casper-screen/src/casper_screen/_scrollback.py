"""The text of the rows that have left the top of the screen."""

from collections import deque
from collections.abc import Iterator

from ._line import Line

_RUNS_ON = "\r"  # ends a row that wraps; no cell can hold it


class Scrollback:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._rows: deque[str] = deque(maxlen=limit)

    def __iter__(self) -> Iterator[tuple[str, bool]]:
        """Each row's text, oldest first, and whether it wraps."""
        for row in self._rows:
            yield (row[:-1], True) if row.endswith(_RUNS_ON) else (row.rstrip(" "), False)

    def add(self, line: Line) -> None:
        self._rows.append(line.text() + _RUNS_ON if line.wrapped_at else line.text())

    def add_unseen(self, lines: list[str], cols: int) -> None:
        """Take lines of ASCII as if they had been drawn and had scrolled off."""
        for text in lines[max(0, len(lines) - self.limit) :]:
            start = 0
            while len(text) - start > cols:
                self._rows.append(text[start : start + cols] + _RUNS_ON)
                start += cols
            self._rows.append(text[start:])

    def clear(self) -> None:
        self._rows.clear()
