"""A screen at one moment."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ._locate import Location, Wanted, locate
from ._row import Cell, Run, cells_of
from ._style import COLOURS, RGB, Style


class Cursor(NamedTuple):
    """Counted from zero. While a wrap is pending it is on the last column."""

    row: int
    col: int
    visible: bool = True


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Each row is its runs from left to right, less the unstyled blanks at its end.

    `palette` has the 256 indexed colours as the program has set them, then the foreground, background and cursor.
    """

    rows: tuple[tuple[Run, ...], ...]
    cols: int
    cursor: Cursor
    title: str = ""
    palette: tuple[RGB, ...] = field(default=COLOURS, repr=False)

    def lines(self) -> list[str]:
        """One string a row, right-stripped."""
        return ["".join(run.text for run in row).rstrip(" ") for row in self.rows]

    def text(self) -> str:
        """The lines, less the empty ones at the bottom."""
        return "\n".join(self.lines()).rstrip("\n")

    def style_at(self, row: int, col: int) -> Style:
        """The style of one cell."""
        return self._cell(row, col).style

    def link_at(self, row: int, col: int) -> str | None:
        """The address of the hyperlink on one cell."""
        return self._cell(row, col).link

    def _cell(self, row: int, col: int) -> Cell:
        if not (0 <= row < len(self.rows) and 0 <= col < self.cols):
            raise IndexError(f"row {row}, column {col} is outside a screen of {len(self.rows)} by {self.cols}")
        return next(cell for cell in cells_of(self.rows[row], self.cols) if col < cell.col + cell.width)

    def find(self, what: Wanted) -> Location | None:
        """The first place that shows text or a compiled pattern, or any of a list of them."""
        return next(iter(self.find_all(what)), None)

    def find_all(self, what: Wanted) -> list[Location]:
        """Every such place, in reading order."""
        return locate(self.rows, self.cols, what)

    def changed_since(self, earlier: "Snapshot | None") -> list[int]:
        """The numbers of the rows that differ: all of them after a resize, or when there is nothing earlier."""
        if earlier is None or (len(earlier.rows), earlier.cols) != (len(self.rows), self.cols):
            return list(range(len(self.rows)))
        return [number for number, row in enumerate(self.rows) if row != earlier.rows[number]]

    def svg(self) -> str:
        """A picture of the screen, as an SVG document that needs no other file."""
        from ._svg import render

        return render(self.rows, self.cols, self.cursor[:2] if self.cursor.visible else None, self.palette)
