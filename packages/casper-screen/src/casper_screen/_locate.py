"""What a caller is looking for, and where a screen shows it."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ._row import Cell, DetailedRow, Run, cells_of
from ._style import Style

Needle = str | re.Pattern[str]
Wanted = Needle | Sequence[Needle]


class Location(NamedTuple):
    """Text that was found. The place, style and hyperlink are those of its first cell."""

    row: int
    col: int
    text: str
    style: Style
    link: str | None


def needles_of(what: Wanted) -> list[Needle]:
    needles: list[Any] = list(what) if isinstance(what, list | tuple) else [what]
    if not needles:
        raise ValueError("the list of what to look for is empty")
    for needle in needles:
        if not isinstance(needle.pattern if isinstance(needle, re.Pattern) else needle, str):
            raise TypeError(
                f"what to look for must be a str, a pattern compiled from a str, or a list of those, not {needle!r}"
            )
    return needles


def pattern_of(needle: Needle) -> re.Pattern[str]:
    return re.compile(re.escape(needle)) if isinstance(needle, str) else needle


def locate(
    rows: Sequence[Sequence[Run]], cols: int, what: Wanted, fits: Callable[[Cell], bool] | None = None
) -> list[Location]:
    """Rows are right-stripped, as in text(), unless what is looked for is text that ends or starts with a space.

    With `fits`, only the places whose every character passes it. Spaces do not count, unless there is nothing else.
    """
    found: dict[tuple[int, int], Location] = {}
    for needle in needles_of(what):
        text, places = _read(rows, cols, strip=not isinstance(needle, str) or needle == needle.strip(" "))
        for match in pattern_of(needle).finditer(text):
            cells = [places[offset] for offset in range(*match.span()) if offset in places]
            judged = [cell for _, cell in cells if cell.text != " "] or [cell for _, cell in cells]
            if cells and (not fits or all(map(fits, judged))):
                row, cell = cells[0]
                found.setdefault((row, cell.col), Location(row, cell.col, match[0], cell.style, cell.link))
    return [found[place] for place in sorted(found)]


def _read(rows: Sequence[Sequence[Run]], cols: int, *, strip: bool) -> tuple[str, dict[int, tuple[int, Cell]]]:
    """The text with wrapped rows joined, and the row and cell at each offset in it."""
    chars: list[str] = []
    places = {}
    for number, row in enumerate(rows):
        wrapped_at = row.wrapped_at if isinstance(row, DetailedRow) else 0
        cells = list(cells_of(row, wrapped_at or (0 if strip else cols)))
        while (strip or wrapped_at) and cells and cells[-1].text == " " and cells[-1].col >= wrapped_at:
            cells.pop()
        for cell in cells:
            for char in cell.text:
                places[len(chars)] = number, cell
                chars.append(char)
        if not wrapped_at:
            chars.append("\n")
    return "".join(chars).rstrip("\n"), places
