"""Sprites in, painted rows out. A braille cell holds 2x4 dots and has one colour."""

import re
from codecs import charmap_decode
from functools import lru_cache
from math import ceil, floor
from typing import NamedTuple

Colour = tuple[int, int, int]
Span = dict[str, object]

_BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
_GLYPHS = " " + "".join(chr(0x2800 + bits) for bits in range(1, 256))

# Blank cells join the span before them, whatever its colour, because a frame costs by the span.
_SAME_INK = re.compile(rb"\0*([^\0])\1*(?:\0+\1+)*")


class Sprite:
    """A picture in one colour, written with `#` for a dot."""

    def __init__(self, colour: Colour, picture: str) -> None:
        rows = picture.split()
        self.colour = colour
        self.width, self.height = len(rows[0]), len(rows)
        self.dots = [(x, y) for y, row in enumerate(rows) for x, mark in enumerate(row) if mark == "#"]


class _Caption(NamedTuple):
    col: int
    text: str
    role: str


class Canvas:
    """A world measured in dots, shrunk when it has to fit fewer cells. So the size never changes how a game plays."""

    def __init__(self, rows: int, cols: int, *, height: int, least_width: int) -> None:
        self.rows, self.cols = min(rows, height // 4), cols
        self._y_scale = self.rows * 4 / height
        self._x_scale = min(self._y_scale, cols * 2 / least_width)
        self.width = cols * 2 / self._x_scale
        self._dots = [bytearray(cols) for _ in range(self.rows)]
        self._inks = [bytearray(cols) for _ in range(self.rows)]
        self._palette: list[Colour] = []
        self._captions: dict[int, _Caption] = {}

    def draw(self, sprite: Sprite, x: float, y: float, colour: Colour | None = None) -> None:
        """Put the top left of `sprite` at (x, y). It hides what had another colour in the cells that it touches."""
        if not -sprite.width < x < self.width:
            return
        ink = self._ink(colour or sprite.colour)
        left, right_by = divmod(floor(x * self._x_scale), 2)
        top, down_by = divmod(floor(y * self._y_scale), 4)
        for row, cells in _cells(sprite, self._x_scale, self._y_scale, right_by, down_by):
            if 0 <= top + row < self.rows:
                dots, inks = self._dots[top + row], self._inks[top + row]
                for col, bits in cells:
                    if 0 <= (at := left + col) < self.cols:
                        dots[at] = dots[at] | bits if inks[at] == ink else bits
                        inks[at] = ink

    def repeat(self, sprite: Sprite, x: float, y: float, every: int | None = None) -> None:
        """Draw `sprite` at x, and again and again on both sides of it."""
        every = every or sprite.width
        for left in range(floor(x) % every - every, ceil(self.width), every):
            self.draw(sprite, left, y)

    def write(self, row: int, role: str, *wordings: str, align: float = 0.5) -> None:
        """Lay the first wording that fits over a row, or as much of the last as does. `align` 1 is the right edge."""
        text = next((f" {text} " for text in wordings if len(text) + 2 <= self.cols), wordings[-1][: self.cols])
        self._captions[row] = _Caption(int((self.cols - len(text)) * align), text, role)

    def lines(self) -> list[list[Span]]:
        return [self._line(row) for row in range(self.rows)]

    def _line(self, row: int) -> list[Span]:
        if row not in self._captions:
            return self._spans(row, 0, self.cols)[0]
        col, text, role = self._captions[row]
        before, end = self._spans(row, 0, col)
        after, _ = self._spans(row, col + len(text), self.cols)
        return [*before, {"role": role, "text": " " * (col - end) + text}, *after]

    def _spans(self, row: int, start: int, stop: int) -> tuple[list[Span], int]:
        """The spans between two columns, and where the last of them ends."""
        glyphs, _ = charmap_decode(self._dots[row], "strict", _GLYPHS)
        spans: list[Span] = []
        while run := _SAME_INK.match(self._inks[row], start, stop):
            spans.append({"text": glyphs[start : run.end()], "rgb": list(self._palette[run[1][0] - 1])})
            start = run.end()
        return spans, start

    def _ink(self, colour: Colour) -> int:
        if colour not in self._palette:
            self._palette.append(colour)
        return self._palette.index(colour) + 1


@lru_cache(maxsize=512)
def _cells(
    sprite: Sprite, x_scale: float, y_scale: float, right_by: int, down_by: int
) -> list[tuple[int, list[tuple[int, int]]]]:
    """A sprite as (row, [(column, dot bits)]), for one of the eight places in a cell where it can start."""
    rows: dict[int, dict[int, int]] = {}
    for x, y in sprite.dots:
        col, across = divmod(int(x * x_scale) + right_by, 2)
        row, down = divmod(int(y * y_scale) + down_by, 4)
        cells = rows.setdefault(row, {})
        cells[col] = cells.get(col, 0) | _BITS[down][across]
    return [(row, list(cells.items())) for row, cells in rows.items()]
