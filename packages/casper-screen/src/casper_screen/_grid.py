"""The cells, and the ways to scroll, shift and erase them. A new blank takes the pen's background and nothing else."""

from . import _modes as modes
from ._carriage import Carriage
from ._line import Line
from ._pen import BG
from ._scrollback import Scrollback


class Grid(Carriage):
    """`grid` takes the place of pyte's `buffer`, which costs a dict entry and a tuple for every cell."""

    def __init__(self, rows: int, cols: int, scrollback: int) -> None:
        self.scrollback = Scrollback(scrollback)
        super().__init__(cols, rows)
        self.mode = set(modes.AT_START)  # pyte's constructor ends by putting its own modes back

    def reset(self) -> None:
        super().reset()
        self.grid = self._blank_lines(self.lines, 0)
        self.grid_elsewhere = self._blank_lines(self.lines, 0)  # the screen that is not showing

    def _blank_lines(self, count: int, pen: int) -> list[Line]:
        return [Line(self.columns, pen) for _ in range(count)]

    def alignment_display(self) -> None:
        self.grid = [Line(self.columns, char="E") for _ in range(self.lines)]
        self.clear_margins()
        self.move_to(1, 1)

    # Rows

    def new_line(self) -> None:
        """CR and then LF."""
        if self.narrowed:
            self.carriage_return()
        else:
            self.cursor.x = 0
        self.index()

    def next_row(self) -> None:
        """The same in the other order, which differs for a cursor outside the side margins."""
        self.index()
        self.carriage_return()

    def linefeed(self) -> None:
        if modes.NEWLINE in self.mode:
            self.next_row()
        else:
            self.index()

    def index(self) -> None:
        self.settle()
        cursor = self.cursor
        if cursor.y != self.bottom:
            if cursor.y < self.lines - 1:
                cursor.y += 1
        elif not self.narrowed:  # scroll_up(1), spelled out because it is most of what scrolling text does
            gone = self.grid.pop(self.top)
            self.grid.insert(self.bottom, Line(self.columns, self.pen & BG))
            if not self.top and modes.ALTERNATE not in self.mode:
                self.scrollback.add(gone)
        elif self.between_sides():
            self.scroll_up(1)

    def reverse_index(self) -> None:
        if self.cursor.y == self.top and self.between_sides():
            self.settle()
            self.scroll_down(1)
        else:
            self.up(1)

    def scroll_up(self, count: int) -> None:
        gone = self._pull_up(self.top, count)
        if not self.top and not self.narrowed and modes.ALTERNATE not in self.mode:
            for line in gone:
                self.scrollback.add(line)

    def scroll_down(self, count: int) -> None:
        self._push_down(self.top, count)

    def insert_rows(self, count: int) -> None:
        if self.in_region():
            self._push_down(self.cursor.y, count)
            self.carriage_return()

    def delete_rows(self, count: int) -> None:
        if self.in_region():
            self._pull_up(self.cursor.y, count)
            self.carriage_return()

    def _pull_up(self, top: int, count: int) -> list[Line]:
        region = self.grid[top : self.bottom + 1]
        gone = region[:count]
        self._replace_rows(top, region[count:] + self._blank_lines(len(gone), self.pen & BG))
        return gone

    def _push_down(self, top: int, count: int) -> None:
        region = self.grid[top : self.bottom + 1]
        self._replace_rows(top, self._blank_lines(min(count, len(region)), self.pen & BG) + region[:-count])

    def _replace_rows(self, top: int, lines: list[Line]) -> None:
        """From `top` to the bottom margin, and only between the side margins."""
        if self.narrowed:
            for row, line in enumerate([line.copy() for line in lines], top):
                self.grid[row].copy_from(line, self.left, self.right + 1, self.left)
        else:
            self.grid[top : self.bottom + 1] = lines

    # Columns

    def insert_columns(self, count: int) -> None:
        if self.in_region():
            for line in self.grid[self.top : self.bottom + 1]:
                line.insert(self.column, self.right + 1, count, self.pen & BG)

    def delete_columns(self, count: int) -> None:
        if self.in_region():
            for line in self.grid[self.top : self.bottom + 1]:
                line.delete(self.column, self.right + 1, count, self.pen & BG)

    def scroll_left(self, count: int) -> None:
        if self.in_region():
            for line in self.grid[self.top : self.bottom + 1]:
                line.delete(self.left, self.right + 1, count, self.pen & BG)

    def scroll_right(self, count: int) -> None:
        if self.in_region():
            for line in self.grid[self.top : self.bottom + 1]:
                line.insert(self.left, self.right + 1, count, self.pen & BG)

    def forward_index(self) -> None:
        (self.scroll_left if self.column == self.right else self.forward)(1)

    def back_index(self) -> None:
        (self.scroll_right if self.column == self.left else self.back)(1)

    # Cells

    def insert_cells(self, count: int) -> None:
        if self.between_sides():
            self.grid[self.cursor.y].insert(self.settle(), self.right + 1, count, self.pen & BG)

    def delete_cells(self, count: int) -> None:
        if self.between_sides():
            self.grid[self.cursor.y].delete(self.settle(), self.right + 1, count, self.pen & BG)

    def erase_cells(self, count: int) -> None:
        col = self.settle()
        self.grid[self.cursor.y].erase(col, min(col + count, self.columns), self.pen & BG)

    def erase_line(self, how: int, selective: bool = False) -> None:
        """From the cursor (0), up to it (1) or all of it (2)."""
        if how <= 2:
            col = self.settle()
            erase = Line.erase_unprotected if selective else Line.erase
            erase(self.grid[self.cursor.y], 0 if how else col, col + 1 if how == 1 else self.columns, self.pen & BG)

    def erase_display(self, how: int, selective: bool = False) -> None:
        """As erase_line(), or the scrollback (3)."""
        if how == 3:
            self.scrollback.clear()
        elif how <= 2:
            self.erase_line(how, selective)
            start, end = 0 if how else self.cursor.y + 1, self.cursor.y if how == 1 else self.lines
            if selective:
                for line in self.grid[start:end]:
                    line.erase_unprotected(0, self.columns, self.pen & BG)
            else:
                self.grid[start:end] = self._blank_lines(end - start, self.pen & BG)
