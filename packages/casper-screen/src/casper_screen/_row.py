"""A row of a snapshot: as runs, which callers see, and as cells."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ._style import Style
from ._width import TAIL, clusters


class Run(NamedTuple):
    """Neighbouring cells of one style."""

    text: str
    style: Style


class DetailedRow(tuple[Run, ...]):
    """The runs of a row that has wide characters or links, or that wraps, with what runs alone cannot tell."""

    chars: tuple[str, ...]  # by column
    links: tuple[str | None, ...]  # by column
    wrapped_at: int


class Cell(NamedTuple):
    """One character with its marks, or one grapheme."""

    col: int
    width: int
    text: str
    style: Style
    link: str | None = None


def cells_of(row: Sequence[Run], cols: int = 0) -> Iterator[Cell]:
    """The cells of the runs, then blanks up to `cols`."""
    end = 0
    for cell in _detailed_cells(row) if isinstance(row, DetailedRow) else _plain_cells(row):
        end = cell.col + cell.width
        yield cell
    links = row.links if isinstance(row, DetailedRow) else ()
    for col in range(end, cols):
        yield Cell(col, 1, " ", Style(), links[col] if col < len(links) else None)


def _plain_cells(row: Sequence[Run]) -> Iterator[Cell]:
    col = 0
    for text, style in row:
        for char, width in clusters(text):
            yield Cell(col, width, char, style)
            col += width


def _detailed_cells(row: DetailedRow) -> Iterator[Cell]:
    spans = pairwise([*(col for col, char in enumerate(row.chars) if char != TAIL), len(row.chars)])
    for text, style in row:
        left = len(text)
        while left:
            col, end = next(spans)
            yield Cell(col, end - col, row.chars[col], style, row.links[col])
            left -= len(row.chars[col])
