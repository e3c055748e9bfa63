"""A screen as text that a person can review, less what a mask hides. This is what a snapshot file holds."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ._locate import Location, Needle, needles_of, pattern_of
from ._row import Cell, DetailedRow, cells_of
from ._snapshot import Snapshot
from ._style import COLOURS, Style, colour_name

_MASK = "░"


class Region(NamedTuple):
    """A rectangle of cells, from its top left corner. A size of None reaches the edge, and row -1 is the last."""

    row: int = 0
    col: int = 0
    rows: int | None = None
    cols: int | None = None

    def holds(self, row: int, col: int) -> bool:
        spans = ((row - self.row, self.rows), (col - self.col, self.cols))
        return all(offset >= 0 and (size is None or offset < size) for offset, size in spans)


Mask = Needle | Region | Location | Sequence[Needle | Region | Location]


class Description(str):
    """What describe() gives, which the snapshot extension tells from any other text."""


def describe(snapshot: Snapshot, mask: Mask = ()) -> Description:
    return Description("".join(f"{line}\n" for line in _lines(snapshot, *_split(snapshot, mask))))


def _split(snapshot: Snapshot, mask: Mask) -> tuple[list[Region], list[re.Pattern[str]]]:
    regions, patterns = [], []
    for part in [mask] if isinstance(mask, str | re.Pattern | Region | Location) else mask:
        if isinstance(part, Region):
            row, col = part.row + len(snapshot.rows) * (part.row < 0), part.col + snapshot.cols * (part.col < 0)
            regions.append(part._replace(row=row, col=col))
        elif isinstance(part, str | re.Pattern | Location):
            patterns.append(pattern_of(*needles_of(part.text if isinstance(part, Location) else part)))
        else:
            raise TypeError(f"a mask holds text, compiled patterns, Regions and what find() gives, not {part!r}")
    return regions, patterns


def _lines(snapshot: Snapshot, regions: list[Region], patterns: list[re.Pattern[str]]) -> Iterator[str]:
    """The text in a frame, and under it each styled stretch by row and columns."""

    def masked(text: str) -> str:
        for pattern in patterns:
            text = pattern.sub(lambda match: match[0] and _MASK, text)
        return text

    rows = [list(cells_of(runs, snapshot.cols)) for runs in snapshot.rows]
    wraps = [runs.wrapped_at if isinstance(runs, DetailedRow) else 0 for runs in snapshot.rows]
    for pattern in patterns:
        for row, first, last in reversed(list(_matches(rows, wraps, pattern))):
            rows[row] = _collapsed(rows[row], first, last)
    rows = [_without_regions(row, cells, regions) for row, cells in enumerate(rows)]

    row, col, visible = snapshot.cursor
    after_mask = (regions or patterns) and any(cell.text == _MASK and cell.col <= col for cell in rows[row])
    cursor = f"at {row}:{_MASK if after_mask else col}" if visible else "hidden"
    yield f"{len(rows)} rows, {snapshot.cols} columns, cursor {cursor}"
    if snapshot.title:
        yield f"title {masked(snapshot.title)}"
    for index, (now, usual) in enumerate(zip(snapshot.palette, COLOURS, strict=True)):
        if now != usual:
            yield f"palette {index} {colour_name(now)}"
    yield f"   ┌{'─' * snapshot.cols}┐"
    for row, cells in enumerate(rows):
        yield f"{row:3}│{''.join(cell.text for cell in cells)}│"
    yield f"   └{'─' * snapshot.cols}┘"
    for row, cells in enumerate(rows):
        for looks, group in groupby(cells, lambda cell: _looks(cell, cell.link and masked(cell.link))):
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


def _matches(rows: list[list[Cell]], wraps: list[int], pattern: re.Pattern[str]) -> Iterator[tuple[int, int, int]]:
    """The row, and first and last cell, of each match. One that wraps has a part in each of its rows."""
    text, places = "", []
    for row, cells in enumerate(rows):
        for index, cell in enumerate(cells):
            if not wraps[row] or cell.col < wraps[row]:
                text += cell.text
                places += [(row, index)] * len(cell.text)
        if not wraps[row] or row == len(rows) - 1:
            for match in pattern.finditer(text.rstrip(" ")):
                for number, part in groupby(places[match.start() : match.end()], lambda place: place[0]):
                    indices = [index for _, index in part]
                    yield number, indices[0], indices[-1]
            text, places = "", []


def _collapsed(cells: list[Cell], first: int, last: int) -> list[Cell]:
    """Those cells as one, so that 9 and 10 look alike.

    The width that this saves goes to the next gap, since a program pads there to keep what follows in its column.
    """
    saved, rest = sum(cell.width for cell in cells[first : last + 1]) - 1, cells[last + 1 :]
    gap = next((at for at in range(len(rest)) if all(cell.text == " " for cell in rest[at : at + 2])), len(rest))
    blank = rest[gap] if rest[gap:] else Cell(0, 1, " ", Style())
    cells = [*cells[:first], Cell(0, 1, _MASK, Style()), *rest[:gap], *[blank] * saved, *rest[gap:]]
    placed, col = [], 0
    for cell in cells:
        placed.append(cell._replace(col=col))
        col += cell.width
    return placed


def _looks(cell: Cell, link: str | None) -> str:
    fg, bg, *flags = cell.style
    words = [name for name, on in zip(Style._fields[2:], flags, strict=True) if on]
    if fg is not None:
        words.append(colour_name(fg))
    if bg is not None:
        words.append(f"on {colour_name(bg)}")
    if link:
        words.append(f"link {link}")
    return f"[{' '.join(words)}]" if words else ""
