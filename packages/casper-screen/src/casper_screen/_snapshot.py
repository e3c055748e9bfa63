"""A screen at one moment."""

from dataclasses import dataclass
from typing import NamedTuple

from ._style import Style
from ._width import text_width


class Cursor(NamedTuple):
    """Counted from zero. While a wrap is pending it is on the last column."""

    row: int
    col: int
    visible: bool = True


class Run(NamedTuple):
    """Neighbouring cells of one style."""

    text: str
    style: Style


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Each row is its runs from left to right, less the unstyled blanks at its end."""

    rows: tuple[tuple[Run, ...], ...]
    cols: int
    cursor: Cursor
    title: str = ""

    def lines(self) -> list[str]:
        """One string a row, right-stripped."""
        return ["".join(run.text for run in row).rstrip(" ") for row in self.rows]

    def text(self) -> str:
        """The lines, less the empty ones at the bottom."""
        return "\n".join(self.lines()).rstrip("\n")

    def style_at(self, row: int, col: int) -> Style:
        """The style of one cell."""
        if not (0 <= row < len(self.rows) and 0 <= col < self.cols):
            raise IndexError(f"row {row}, column {col} is outside a screen of {len(self.rows)} by {self.cols}")
        for text, style in self.rows[row]:
            col -= text_width(text)
            if col < 0:
                return style
        return Style()

    def changed_since(self, earlier: "Snapshot | None") -> list[int]:
        """The numbers of the rows that differ: all of them after a resize, or when there is nothing earlier."""
        if earlier is None or (len(earlier.rows), earlier.cols) != (len(self.rows), self.cols):
            return list(range(len(self.rows)))
        return [number for number, row in enumerate(self.rows) if row != earlier.rows[number]]

    def svg(self) -> str:
        """A picture of the screen, as an SVG document that needs no other file."""
        from ._svg import render

        return render(self.rows, self.cols, self.cursor[:2] if self.cursor.visible else None)
