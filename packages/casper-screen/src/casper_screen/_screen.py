"""The cells, and everything that changes them."""

import copy
from itertools import chain, repeat

from . import _modes as modes
from ._carriage import Carriage, Saved
from ._line import Line
from ._pen import BG
from ._scrollback import Scrollback
from ._width import MARK, TAIL, surely_narrow, to_cells


class Screen(Carriage):
    """`grid` takes the place of pyte's `buffer`, which costs a dict entry and a tuple for every cell."""

    def __init__(self, rows: int, cols: int, scrollback: int) -> None:
        self.scrollback = Scrollback(scrollback)
        super().__init__(cols, rows)
        self.reset()  # pyte's constructor ends by putting its own modes back

    def reset(self) -> None:
        super().reset()
        self.grid = self._blank_lines(self.lines, 0)
        self.grid_elsewhere = self._blank_lines(self.lines, 0)  # the screen that is not showing
        self.last_drawn = ""

    def blank(self) -> "Screen":
        """The same state with nothing written."""
        empty: dict[int, object] = {
            id(self.grid): self._blank_lines(self.lines, 0),
            id(self.grid_elsewhere): self._blank_lines(self.lines, 0),
            id(self.scrollback): Scrollback(self.scrollback.limit),
            id(self.buffer): {},
        }
        return copy.deepcopy(self, empty)

    def _blank_lines(self, count: int, pen: int) -> list[Line]:
        return [Line(self.columns, pen) for _ in range(count)]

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
        elif self.direct and MARK not in (cells := to_cells(data)) and start + len(cells) <= self.columns:
            self._write(line, cells)
        else:
            if not self.direct:
                data = self.translate(data)
            self._lay_out(data)
        self.last_drawn = data

    def draw_runs(self, texts: list[str], pens: list[int]) -> None:
        """Each text in its own pen. Where they all fit as they are, that is one write."""
        cursor, data = self.cursor, "".join(texts)
        line, start = self.grid[cursor.y], cursor.x
        end = start + len(data)
        if end <= self.columns and self.direct and not line.wide and (data.isascii() or surely_narrow(data)):
            line.chars[start:end] = data
            line.pens[start:end] = chain.from_iterable(map(repeat, pens, map(len, texts)))
            line.frozen, cursor.x, self.last_drawn = None, end, data
        else:
            pen = self.pen
            for text, self.pen in zip(texts, pens, strict=True):
                self.draw(text)
            self.pen = pen

    def repeat(self, count: int) -> None:
        # Beyond a screenful, whole rows more would only cost time.
        screenful = self.lines * self.columns
        self._lay_out(self.last_drawn[-1:] * min(count, screenful + count % self.columns))

    def _lay_out(self, text: str) -> None:
        first, *marked = to_cells(text).split(MARK)
        self._put(first)
        for cells in marked:
            if self.cursor.x:
                self.grid[self.cursor.y].add_mark(self.cursor.x - 1, cells[0])
            self._put(cells[1:])

    def _put(self, cells: str) -> None:
        cursor, start = self.cursor, 0
        while start < len(cells):
            line = self.grid[cursor.y]
            end = start + self.columns - cursor.x
            fitting = cells[start : end - 1 if cells[end : end + 1] == TAIL else end]
            if fitting:
                if modes.INSERT in self.mode:
                    line.insert(cursor.x, len(fitting), self.pen)
                self._write(line, fitting)
                start += len(fitting)
                continue
            width = 2 if cells[start + 1 : start + 2] == TAIL else 1
            if width > self.columns:
                start += width
            elif modes.AUTOWRAP in self.mode:
                line.wrapped_at = cursor.x
                self.new_line()
            else:
                cursor.x = self.columns - width

    def _write(self, line: Line, cells: str) -> None:
        line.write(self.cursor.x, cells, self.pen)
        line.wide = line.wide or TAIL in cells
        self.cursor.x += len(cells)

    def alignment_display(self) -> None:
        self.grid = [Line(self.columns, char="E") for _ in range(self.lines)]
        self.top, self.bottom = 0, self.lines - 1
        self.move_to(1, 1)

    # Scrolling

    def new_line(self) -> None:
        self.cursor.x = 0
        self.index()

    def linefeed(self) -> None:
        if modes.NEWLINE in self.mode:
            self.carriage_return()
        self.index()

    def index(self) -> None:
        self.settle()
        cursor = self.cursor
        if cursor.y == self.bottom:  # scroll_up(1), spelled out because it is most of what scrolling text does
            gone = self.grid.pop(self.top)
            self.grid.insert(self.bottom, Line(self.columns, self.pen & BG))
            if not self.top and modes.ALTERNATE not in self.mode:
                self.scrollback.add(gone)
        elif cursor.y < self.lines - 1:
            cursor.y += 1

    def reverse_index(self) -> None:
        if self.cursor.y == self.top:
            self.settle()
            self.scroll_down(1)
        else:
            self.up(1)

    def scroll_up(self, count: int) -> None:
        gone = self._pull_up(self.top, count)
        if not self.top and modes.ALTERNATE not in self.mode:
            for line in gone:
                self.scrollback.add(line)

    def scroll_down(self, count: int) -> None:
        self._push_down(self.top, count)

    def scrolls_plainly(self) -> bool:
        whole_screen = self.bottom - self.top + 1 == self.lines
        return whole_screen and self.direct and modes.AUTOWRAP in self.mode

    def pass_over(self, lines: list[str]) -> None:
        """Take lines as drawn from a fresh last row and scrolled off. A screenful more must follow to fill the rest."""
        self.scroll_up(self.lines - 1)
        if modes.ALTERNATE not in self.mode:
            self.scrollback.add_unseen(lines, self.columns, stand_ins=self.lines - 1)

    def insert_rows(self, count: int) -> None:
        if self.top <= self.cursor.y <= self.bottom:
            self._push_down(self.cursor.y, count)
            self.carriage_return()

    def delete_rows(self, count: int) -> None:
        if self.top <= self.cursor.y <= self.bottom:
            self._pull_up(self.cursor.y, count)
            self.carriage_return()

    def _pull_up(self, top: int, count: int) -> list[Line]:
        region = self.grid[top : self.bottom + 1]
        gone = region[:count]
        self.grid[top : self.bottom + 1] = region[count:] + self._blank_lines(len(gone), self.pen & BG)
        return gone

    def _push_down(self, top: int, count: int) -> None:
        region = self.grid[top : self.bottom + 1]
        self.grid[top : self.bottom + 1] = self._blank_lines(min(count, len(region)), self.pen & BG) + region[:-count]

    # Editing. A blank takes the pen's background and nothing else.

    def insert_cells(self, count: int) -> None:
        self.grid[self.cursor.y].insert(self.settle(), count, self.pen & BG)

    def delete_cells(self, count: int) -> None:
        self.grid[self.cursor.y].delete(self.settle(), count, self.pen & BG)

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

    # Modes

    def switch(self, mode: int, on: bool) -> None:
        if mode in modes.ALTERNATES:
            self._switch_screen(mode, on)
        elif mode == modes.SAVED_CURSOR:
            (self.save_cursor if on else self.restore_cursor)()
        elif mode == modes.COLUMNS_132:  # the size is the embedder's to choose, but programs count on the clearing
            self.set_region(1, 0)
            self.erase_display(2)
        elif mode in modes.KNOWN:
            if mode in modes.MOUSE_TRACKING:
                self.mode -= modes.MOUSE_TRACKING
            elif mode in modes.MOUSE_ENCODINGS and on:
                self.mode -= modes.MOUSE_ENCODINGS
            (self.mode.add if on else self.mode.discard)(mode)
            if mode == modes.ORIGIN:
                self.move_to(1, 1)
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
            self.mode ^= {modes.ALTERNATE}
        if mode == modes.ALTERNATE_WITH_CURSOR:
            if on:
                self.erase_display(2)
            else:
                self.restore_cursor()

    # Size

    def set_size(self, rows: int, cols: int) -> None:
        """As xterm does: text is not wrapped anew, and the cursor stays on its line."""
        if (rows, cols) == (self.lines, self.columns):
            return
        alternate = modes.ALTERNATE in self.mode
        lost = self._fit(self.grid, self.cursor.y, rows, cols, main=not alternate)
        lost_elsewhere = self._fit(self.grid_elsewhere, self.saved_elsewhere.y, rows, cols, main=alternate)

        def column(x: int) -> int:
            return x if cols == self.columns else min(x, cols - 1)

        def moved(saved: Saved, by: int) -> Saved:
            return saved._replace(x=column(saved.x), y=min(max(0, saved.y - by), rows - 1))

        self.cursor.x, self.cursor.y = column(self.cursor.x), self.cursor.y - lost
        self.saved, self.saved_elsewhere = moved(self.saved, lost), moved(self.saved_elsewhere, lost_elsewhere)
        self.tabstops |= {stop for stop in range(8, cols, 8) if stop >= self.columns}
        self.lines, self.columns = rows, cols
        self.top, self.bottom = 0, rows - 1

    def _fit(self, grid: list[Line], cursor_row: int, rows: int, cols: int, *, main: bool) -> int:
        """Drop rows below the cursor first, then from the top. Returns how many left by the top."""
        lost = max(0, cursor_row + 1 - rows)
        if main:
            for line in grid[:lost]:
                self.scrollback.add(line)
        grid[:] = grid[lost : lost + rows]
        for line in grid:
            line.resize(cols)
        grid += [Line(cols) for _ in range(rows - len(grid))]
        return lost
