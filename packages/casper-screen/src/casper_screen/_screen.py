"""The whole state of a terminal: a grid, with drawing, modes, frames and size."""

import copy
from itertools import chain, repeat
from time import monotonic
from typing import Self

from . import _modes as modes
from ._grid import Grid
from ._keyboard import Keyboard
from ._line import Line
from ._reflow import rewrap
from ._scrollback import Redraw, Scrollback
from ._style import COLOURS
from ._width import MARK, TAIL, joined_width, surely_narrow, to_cells

_JOINER = "\N{ZERO WIDTH JOINER}"


class Screen(Grid):
    def __init__(self, rows: int, cols: int, scrollback: int) -> None:
        self.clipboard = ""
        super().__init__(rows, cols, scrollback)

    def reset(self) -> None:
        super().reset()
        self.colours = COLOURS
        self.before_frame: Screen | None = None  # a copy, while a synchronized frame is open
        self.frame_began = 0.0

    def soft_reset(self) -> None:
        super().soft_reset()
        self.keyboard = Keyboard()

    def blank(self) -> Self:
        """The same state with nothing written."""
        empty: dict[int, object] = {
            id(self.grid): self._blank_lines(self.lines, 0),
            id(self.grid_elsewhere): self._blank_lines(self.lines, 0),
            id(self.scrollback): Scrollback(self.scrollback.limit),
            id(self.buffer): {},
            id(self.colours): self.colours,
            id(self.before_frame): None,
        }
        twin = copy.deepcopy(self, empty)
        if self.before_frame:
            twin.before_frame = twin.picture()
        return twin

    def picture(self) -> Self:
        """A copy of all that shows, to be read and not drawn on."""
        twin = copy.copy(self)
        twin.grid, twin.scrollback = [line.copy() for line in self.grid], self.scrollback.copy()
        twin.cursor, twin.mode = copy.copy(self.cursor), set(self.mode)
        return twin

    # Drawing

    def draw(self, data: str) -> None:
        cursor = self.cursor
        line, start, length = self.grid[cursor.y], cursor.x, len(data)
        end = start + length
        if end <= self.columns and self.direct and not line.wide and (data.isascii() or surely_narrow(data)):
            # line.write(), spelled out because it is most of what a redraw does
            if length == 1:
                line.chars[start], line.pens[start] = data, self.pen
            else:
                line.chars[start:end], line.pens[start:end] = data, [self.pen] * length
            line.frozen = None
            cursor.x = end
            return
        if not self.direct:
            data = self.translate(data)
            self.shift_once(0)
        if modes.GRAPHEMES in self.mode:
            for char in data:
                if not self._join(char):
                    self._lay_out(to_cells(char))
        elif MARK in (cells := to_cells(data)) or not self.direct or start + len(cells) > self.columns:
            self._lay_out(cells)
        else:
            self._write(line, cells)

    def draw_runs(self, texts: list[str], pens: list[int]) -> None:
        """Each text in its own pen. Where they all fit as they are, that is one write."""
        cursor, data = self.cursor, "".join(texts)
        line, start = self.grid[cursor.y], cursor.x
        end = start + len(data)
        if end <= self.columns and self.direct and not line.wide and (data.isascii() or surely_narrow(data)):
            line.chars[start:end] = data
            line.pens[start:end] = chain.from_iterable(map(repeat, pens, map(len, texts)))
            line.frozen, cursor.x = None, end
        else:
            pen = self.pen
            for text, self.pen in zip(texts, pens, strict=True):
                self.draw(text)
            self.pen = pen

    def repeat(self, char: str, count: int) -> None:
        # Beyond a screenful, whole rows more would only cost time.
        screenful = self.lines * self.columns
        if char:
            self.draw(char * min(count, screenful + count % self.columns))

    def _last_drawn(self) -> int:
        """The column of the cell that a mark would join, or -1 at the start of a row."""
        return self.column if self.wrap_pending else self.cursor.x - 1

    def _join(self, char: str) -> bool:
        """Add a character to the grapheme before the cursor, if it belongs there. That may make the grapheme wide."""
        line, last = self.grid[self.cursor.y], self._last_drawn()
        if last < 0:
            return False
        col = line.start_of(last)
        cell, was_wide = line.chars[col], line.chars[col + 1 : col + 2] == [TAIL]
        # draw() never asks about a narrow character on a narrow line. 🙂‍↔️ ends in one, but its line is wide.
        if surely_narrow(char) and not (was_wide and cell.endswith(_JOINER)):
            return False
        if not (width := joined_width(cell, char)):
            return False
        if width == 2 and not was_wide and self.left < self.right:
            line.erase(col, col + 1, line.pens[col])
            self.cursor.x = col
            self._put(" " + TAIL)  # on the next row, if this one is full
            line = self.grid[self.cursor.y]
            col = line.start_of(self._last_drawn())
            line.chars[col] = cell
        line.add_mark(col, char)
        line.wide = True
        return True

    def _lay_out(self, cells: str) -> None:
        first, *marked = cells.split(MARK)
        self._put(first)
        for cells in marked:
            if (col := self._last_drawn()) >= 0:
                self.grid[self.cursor.y].add_mark(col, cells[0])
            self._put(cells[1:])

    def _put(self, cells: str) -> None:
        cursor, start = self.cursor, 0
        while start < len(cells):
            line, edge = self.grid[cursor.y], self.right_edge() + 1
            end = start + (0 if self.wrap_pending else edge - cursor.x)
            fitting = cells[start : end - 1 if cells[end : end + 1] == TAIL else end]
            if fitting:
                if modes.INSERT in self.mode and self.between_sides():
                    line.insert(cursor.x, edge, len(fitting), self.pen)
                self._write(line, fitting)
                if cursor.x == edge:
                    self.place(edge - 1, wrap_pending=True)
                start += len(fitting)
                continue
            width = 2 if cells[start + 1 : start + 2] == TAIL else 1
            if width > self.columns:
                start += width
            elif modes.AUTOWRAP in self.mode:
                if not self.narrowed:
                    line.wrap(min(cursor.x, edge))
                self.index()
                cursor.x = self.left
            else:
                cursor.x = min(self.column, edge - width)

    def _write(self, line: Line, cells: str) -> None:
        line.write(self.cursor.x, cells, self.pen)
        line.wide = line.wide or TAIL in cells
        self.cursor.x += len(cells)

    # Floods

    def scrolls_plainly(self) -> bool:
        whole_screen = self.bottom - self.top + 1 == self.lines
        return whole_screen and self.direct and modes.AUTOWRAP in self.mode

    def pass_over(self, lines: list[str], redraw: Redraw | None) -> None:
        """Take lines as drawn from a fresh last row and scrolled off. A screenful more must follow to fill the rest."""
        self.scroll_up(self.lines - 1)
        if modes.ALTERNATE not in self.mode:
            self.scrollback.add_unseen(lines, self.columns, redraw, stand_ins=self.lines - 1)

    # Modes

    def switch(self, mode: int, on: bool) -> None:
        if mode in modes.ALTERNATES:
            self._switch_screen(mode, on)
        elif mode == modes.SAVED_CURSOR:
            (self.save_cursor if on else self.restore_cursor)()
        elif mode == modes.COLUMNS_132:  # the size is the embedder's to choose, but programs count on the clearing
            self.clear_margins()
            self.move_to(1, 1)
            self.erase_display(2)
        elif mode in modes.KNOWN:
            if mode == modes.SYNCHRONIZED and on != self.is_on(mode):
                self.before_frame, self.frame_began = self.picture() if on else None, monotonic()
            if mode in modes.MOUSE_TRACKING:
                self.mode -= modes.MOUSE_TRACKING
            elif mode in modes.MOUSE_ENCODINGS and on:
                self.mode -= modes.MOUSE_ENCODINGS
            (self.mode.add if on else self.mode.discard)(mode)
            if mode == modes.ORIGIN:
                self.move_to(1, 1)
            elif mode == modes.SIDE_MARGINS and not on:
                self.place_sides(0, self.columns - 1)
            self.reconsider()

    def is_on(self, mode: int) -> bool:
        return (modes.ALTERNATE if mode in modes.ALTERNATES else mode) in self.mode

    def _switch_screen(self, mode: int, on: bool) -> None:
        if on and mode == modes.ALTERNATE_WITH_CURSOR:
            self.save_cursor()
        if on != self.is_on(mode):
            if not on and mode == modes.ALTERNATE_CLEARED:
                self.erase_display(2)
            self.grid, self.grid_elsewhere = self.grid_elsewhere, self.grid
            self.saved, self.saved_elsewhere = self.saved_elsewhere, self.saved
            self.keyboard.switch_screens()
            self.mode ^= {modes.ALTERNATE}
        if mode == modes.ALTERNATE_WITH_CURSOR:
            if on:
                self.erase_display(2)
            else:
                self.restore_cursor()

    # Size

    def set_size(self, rows: int, cols: int, *, reflow: bool) -> None:
        """The cursor stays on its line. Only the main screen is ever wrapped anew: the other's program redraws it."""
        if (rows, cols) == (self.lines, self.columns):
            return
        alternate, cursor = modes.ALTERNATE in self.mode, self.cursor
        here, elsewhere = (cursor.y, cursor.x), (self.saved_elsewhere.y, self.saved_elsewhere.x)
        y, x = self._fit(self.grid, here, rows, cols, main=not alternate, reflow=reflow)
        saved_x = self.saved.x if cols == self.columns else min(self.saved.x, self.columns, cols - 1)
        self.saved = self.saved._replace(x=saved_x, y=min(max(0, self.saved.y + y - cursor.y), rows - 1))
        cursor.y, cursor.x = y, x
        y, x = self._fit(self.grid_elsewhere, elsewhere, rows, cols, main=alternate, reflow=reflow)
        self.saved_elsewhere = self.saved_elsewhere._replace(x=x, y=y)
        self.tabstops |= {stop for stop in range(8, cols, 8) if stop >= self.columns}
        self.lines, self.columns = rows, cols
        self.clear_margins()
        self.before_frame = None

    def _fit(
        self, grid: list[Line], cursor: tuple[int, int], rows: int, cols: int, *, main: bool, reflow: bool
    ) -> tuple[int, int]:
        """Give a grid the new size, and return where its cursor then is."""
        y, x = cursor
        if main and reflow:
            lines, top, (y, x) = rewrap(self.scrollback.lines(), grid, (y, min(x, self.columns)), rows, cols)
            self.scrollback.clear()
        else:  # rows below the cursor go first, then the top ones
            lines, top = grid, max(0, y + 1 - rows)
            x = x if cols == self.columns else min(x, self.columns, cols - 1)
        if main:
            for line in lines[:top]:
                self.scrollback.add(line)
        grid[:] = lines[top : top + rows]
        for line in grid:
            line.resize(cols)
        grid += [Line(cols) for _ in range(rows - len(grid))]
        return y - top, x
