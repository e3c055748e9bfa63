"""A screen as text that a person can review, less what a mask hides. This is what a snapshot file holds."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ._locate import Needle, needles_of, pattern_of
from ._row import Cell, cells_of
from ._snapshot import Snapshot
from ._style import COLOURS, Style, colour_name

_MASK = "░"


class Region(NamedTuple):
    """A rectangle of cells, from its top left corner. A size of None reaches the edge of the screen."""

    row: int = 0
    col: int = 0
    rows: int | None = None
    cols: int | None = None

    def holds(self, row: int, col: int) -> bool:
        spans = ((row - self.row, self.rows), (col - self.col, self.cols))
        return all(offset >= 0 and (size is None or offset < size) for offset, size in spans)


Mask = Needle | Region | Sequence[Needle | Region]


class Description(str):
    """What describe() gives, which the snapshot extension tells from any other text."""


def describe(snapshot: Snapshot, mask: Mask = ()) -> Description:
    return Description("".join(f"{line}\n" for line in _lines(snapshot, *_split(mask))))


def _split(mask: Mask) -> tuple[list[Region], list[re.Pattern[str]]]:
    parts = [mask] if isinstance(mask, str | re.Pattern | Region) else list(mask)
    regions = [Region(*part) for part in parts if isinstance(part, tuple)]
    return regions, [pattern_of(*needles_of(part)) for part in parts if not isinstance(part, tuple)]


def _lines(snapshot: Snapshot, regions: list[Region], patterns: list[re.Pattern[str]]) -> Iterator[str]:
    """The text in a frame, and under it each styled stretch by row and columns."""
    rows = []
    for row, runs in enumerate(snapshot.rows):
        cells = list(cells_of(runs, snapshot.cols))
        for pattern in patterns:
            cells = _without_matches(cells, pattern)
        rows.append(_without_regions(row, cells, regions))

    row, col, visible = snapshot.cursor
    after_mask = (regions or patterns) and any(cell.text == _MASK and cell.col <= col for cell in rows[row])
    cursor = f"at {row}:{_MASK if after_mask else col}" if visible else "hidden"
    yield f"{len(rows)} rows, {snapshot.cols} columns, cursor {cursor}"
    if title := snapshot.title:
        for pattern in patterns:
            title = pattern.sub(lambda match: match[0] and _MASK, title)
        yield f"title {title}"
    for index, (now, usual) in enumerate(zip(snapshot.palette, COLOURS, strict=True)):
        if now != usual:
            yield f"palette {index} {colour_name(now)}"
    yield f"   ┌{'─' * snapshot.cols}┐"
    for row, cells in enumerate(rows):
        yield f"{row:3}│{''.join(cell.text for cell in cells)}│"
    yield f"   └{'─' * snapshot.cols}┘"
    for row, cells in enumerate(rows):
        for looks, group in groupby(cells, _looks):
            if looks:
                stretch = list(group)
                place = f"{row:3}:{stretch[0].col}-{stretch[-1].col + stretch[-1].width - 1}"
                yield f"{place:<11} {looks}  {''.join(cell.text for cell in stretch).strip(' ')}".rstrip(" ")


def _without_regions(row: int, cells: list[Cell], regions: list[Region]) -> list[Cell]:
    kept = []
    for cell in cells:
        columns = range(cell.col, cell.col + cell.width)
        hidden = any(region.holds(row, col) for region in regions for col in columns)
        kept += [Cell(col, 1, _MASK, Style()) for col in columns] if hidden else [cell]
    return kept


def _without_matches(cells: list[Cell], pattern: re.Pattern[str]) -> list[Cell]:
    """Each match as one cell, so that 9 and 10 look alike.

    The width that this saves goes to the next gap, since a program pads there to keep what follows in its column.
    """
    text = "".join(cell.text for cell in cells)
    cell_at = [index for index, cell in enumerate(cells) for _ in cell.text]
    for match in reversed([match for match in pattern.finditer(text) if match[0]]):
        first, last = cell_at[match.start()], cell_at[match.end() - 1]
        saved, rest = sum(cell.width for cell in cells[first : last + 1]) - 1, cells[last + 1 :]
        gap = next((at for at in range(len(rest)) if all(cell.text == " " for cell in rest[at : at + 2])), len(rest))
        blank = rest[gap] if rest[gap:] else Cell(0, 1, " ", Style())
        cells = [*cells[:first], Cell(0, 1, _MASK, Style()), *rest[:gap], *[blank] * saved, *rest[gap:]]
    placed, col = [], 0
    for cell in cells:
        placed.append(cell._replace(col=col))
        col += cell.width
    return placed


def _looks(cell: Cell) -> str:
    fg, bg, *flags = cell.style
    words = [name for name, on in zip(Style._fields[2:], flags, strict=True) if on]
    if fg is not None:
        words.append(colour_name(fg))
    if bg is not None:
        words.append(f"on {colour_name(bg)}")
    if cell.link:
        words.append(f"link {cell.link}")
    return f"[{' '.join(words)}]" if words else ""
