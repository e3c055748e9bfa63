"""One row of cells."""

from itertools import groupby

from ._pen import PROTECTED, style_of
from ._snapshot import Run
from ._width import TAIL

_LONGEST_CELL = 16  # code points: a character and its marks


class Line:
    """Characters and pens in two lists of one length, so that a run is written with two slice assignments."""

    __slots__ = ("chars", "frozen", "pens", "wide", "wrapped_at")

    def __init__(self, cols: int, pen: int = 0, char: str = " ") -> None:
        self.chars = [char] * cols
        self.pens = [pen] * cols
        self.wide = False  # whether any cell may be a TAIL
        self.wrapped_at = 0  # the column at which text ran on to the next row, if it did
        self.frozen: tuple[Run, ...] | None = None  # runs(), until the next change

    def write(self, start: int, cells: str, pen: int) -> None:
        end = start + len(cells)
        if self.wide:
            self._cut(start)
            self._cut(end)
        self.chars[start:end] = cells
        self.pens[start:end] = [pen] * len(cells)
        self.frozen = None

    def add_mark(self, col: int, mark: str) -> None:
        if self.chars[col] == TAIL:
            col -= 1
        if len(self.chars[col]) < _LONGEST_CELL:
            self.chars[col] += mark
            self.frozen = None

    def erase(self, start: int, end: int, pen: int) -> None:
        self.write(start, " " * (end - start), pen)
        if end == len(self.chars):
            self.wrapped_at = 0

    def erase_unprotected(self, start: int, end: int, pen: int) -> None:
        for protected, cells in groupby(self.pens[start:end], PROTECTED.__and__):
            count = len(list(cells))
            if not protected:
                self.erase(start, start + count, pen)
            start += count

    def insert(self, start: int, count: int, pen: int) -> None:
        """Open a gap. What is pushed past the edge is lost."""
        cols = len(self.chars)
        count = min(count, cols - start)
        self._splice(cols - count, cols, 0, pen)
        self._splice(start, start, count, pen)

    def delete(self, start: int, count: int, pen: int) -> None:
        cols = len(self.chars)
        count = min(count, cols - start)
        self._splice(start, start + count, 0, pen)
        self._splice(cols - count, cols - count, count, pen)

    def resize(self, cols: int) -> None:
        old = len(self.chars)
        self._splice(min(old, cols), old, max(0, cols - old), 0)
        self.wrapped_at = min(self.wrapped_at, cols)

    def text(self) -> str:
        """Right-stripped, unless it wraps: then its spaces belong to a longer line."""
        if self.wrapped_at:
            text = "".join(self.chars[: self.wrapped_at]) + "".join(self.chars[self.wrapped_at :]).rstrip(" ")
        else:
            text = "".join(self.chars).rstrip(" ")
        return text.replace(TAIL, "") if self.wide else text

    def runs(self) -> tuple[Run, ...]:
        if self.frozen is None:
            runs = []
            start = 0
            for pen, cells in groupby(self.pens):
                end = start + len(list(cells))
                text = "".join(self.chars[start:end]).replace(TAIL, "")
                if end == len(self.pens) and not pen:
                    text = text.rstrip(" ")
                if text:
                    runs.append(Run(text, style_of(pen)))
                start = end
            self.frozen = tuple(runs)
        return self.frozen

    def _splice(self, start: int, end: int, blanks: int, pen: int) -> None:
        self._cut(start)
        self._cut(end)
        self.chars[start:end] = " " * blanks
        self.pens[start:end] = [pen] * blanks
        self.frozen = None

    def _cut(self, col: int) -> None:
        """Blank a wide character that lies across the left edge of `col`: half of one cannot be shown."""
        if col < len(self.chars) and self.chars[col] == TAIL:
            self.chars[col - 1] = self.chars[col] = " "
