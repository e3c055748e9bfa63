"""One row of cells."""

from itertools import groupby

from ._pen import PROTECTED, UNLINKED, link_of, style_of
from ._row import DetailedRow, Run
from ._width import TAIL

_LONGEST_CELL = 16  # code points: a character and its marks


class Line:
    """Characters and pens in two lists of one length, so that a run is written with two slice assignments."""

    __slots__ = ("chars", "frozen", "pens", "wide", "wrapped_at")

    def __init__(self, cols: int, pen: int = 0, char: str = " ") -> None:
        self.chars = [char] * cols
        self.pens = [pen] * cols
        self.wide = False  # whether any cell may be a TAIL, or a grapheme whose width its code points do not tell
        self.wrapped_at = 0  # the column at which text ran on to the next row, if it did
        self.frozen: tuple[Run, ...] | None = None  # runs(), until the next change

    def copy(self) -> "Line":
        twin = Line.__new__(Line)
        twin.chars, twin.pens = self.chars[:], self.pens[:]
        twin.wide, twin.wrapped_at, twin.frozen = self.wide, self.wrapped_at, self.frozen
        return twin

    def write(self, start: int, cells: str, pen: int) -> None:
        end = start + len(cells)
        if self.wide:
            self._cut(start)
            self._cut(end)
        self.chars[start:end] = cells
        self.pens[start:end] = [pen] * len(cells)
        self.frozen = None

    def copy_from(self, other: "Line", start: int, end: int, to: int) -> None:
        """Take the cells of another line from `start` to `end`, and put them at `to`."""
        chars, stop = other.chars[start:end], to + end - start
        if other.wide and chars:
            self.wide = True
            if chars[0] == TAIL:
                chars[0] = " "
            if other.chars[end : end + 1] == [TAIL]:
                chars[-1] = " "
        self._cut(to)
        self._cut(stop)
        self.chars[to:stop], self.pens[to:stop] = chars, other.pens[start:end]
        self.frozen = None

    def wrap(self, col: int) -> None:
        self.wrapped_at, self.frozen = col, None

    def start_of(self, col: int) -> int:
        """The first column of the character that covers `col`."""
        return col - 1 if self.chars[col] == TAIL else col

    def add_mark(self, col: int, mark: str) -> None:
        col = self.start_of(col)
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

    def insert(self, start: int, end: int, count: int, pen: int) -> None:
        """Open a gap at `start`. What is pushed past `end` is lost."""
        count = min(count, end - start)
        self._splice(end - count, end, 0, pen)
        self._splice(start, start, count, pen)

    def delete(self, start: int, end: int, count: int, pen: int) -> None:
        """Take cells out at `start`. Blanks come in at `end`."""
        count = min(count, end - start)
        self._splice(start, start + count, 0, pen)
        self._splice(end - count, end - count, count, pen)

    def resize(self, cols: int) -> None:
        old = len(self.chars)
        self._splice(min(old, cols), old, max(0, cols - old), 0)
        self.wrapped_at = min(self.wrapped_at, cols)

    def used(self) -> int:
        """How many cells there are up to the last that shows anything."""
        end = len(self.chars)
        while end > self.wrapped_at and self.chars[end - 1] == " " and not self.pens[end - 1]:
            end -= 1
        return end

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
            linked = max(self.pens) > UNLINKED
            for pen, cells in groupby(self.pens, UNLINKED.__and__ if linked else None):
                end = start + len(list(cells))
                text = "".join(self.chars[start:end]).replace(TAIL, "")
                if end == len(self.pens) and not pen:
                    text = text.rstrip(" ")
                if text:
                    runs.append(Run(text, style_of(pen)))
                start = end
            if linked or self.wide or self.wrapped_at:
                row = self.frozen = DetailedRow(runs)
                row.chars, row.wrapped_at = tuple(self.chars), self.wrapped_at
                addresses = {pen: link_of(pen) for pen in set(self.pens)} if linked else {}
                row.links = tuple(map(addresses.get, self.pens))
            else:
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
