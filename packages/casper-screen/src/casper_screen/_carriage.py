"""Where the next character goes, and how it will look: all of a screen but its cells."""

from typing import NamedTuple

import pyte

from . import _modes as modes
from ._pen import PROTECTED

# By the letter that designates them, as tables for str.translate. Any other set is taken as ASCII.
_CHARSETS = {"0": dict(enumerate(" ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·", ord("_"))), "A": {ord("#"): "£"}}
_ASCII = ("B", "B", "B", "B")


class Saved(NamedTuple):
    """What DECSC keeps. The defaults are what DECRC restores when nothing was kept."""

    x: int = 0
    y: int = 0
    pen: int = 0
    origin: bool = False
    charsets: tuple[str, ...] = _ASCII
    charset: int = 0


class Carriage(pyte.Screen):
    """pyte's cursor, tab stops, modes and title, with xterm's rules for margins.

    As in pyte, `cursor.x == columns` means that a wrap is pending on the last column, which costs drawing nothing. One
    can be pending on any column, though, so `columns + n` means the same, n columns further left. `column` tells which.
    """

    def reset(self) -> None:
        super().reset()
        self.mode = set(modes.AT_START)
        self.saved_modes: dict[int, bool] = {}
        self.titles: list[str] = []
        self.cursor_shape = 0
        self.saved = self.saved_elsewhere = Saved()  # each of the two screens has its own
        self.soft_reset()

    def soft_reset(self) -> None:
        self.mode -= {modes.INSERT, modes.ORIGIN, modes.REVERSE_WRAP}
        self.mode -= {modes.APPLICATION_CURSOR, modes.APPLICATION_KEYPAD, modes.SIDE_MARGINS}
        self.mode |= modes.AT_START
        self.pen = 0
        self.saved = Saved()
        self.charsets: tuple[str, ...] = _ASCII
        self.single_shift = 0
        self.charset = 0
        self.clear_margins()

    # Margins

    def clear_margins(self) -> None:
        self.top, self.bottom = 0, self.lines - 1
        self.place_sides(0, self.columns - 1)

    def place_sides(self, left: int, right: int) -> None:
        self.left, self.right = left, right
        self.narrowed = right - left + 1 < self.columns
        self.reconsider()

    def set_region(self, top: int, bottom: int) -> None:
        bottom = min(bottom or self.lines, self.lines)
        if top < bottom:
            self.top, self.bottom = top - 1, bottom - 1
            self.move_to(1, 1)

    def set_sides(self, left: int, right: int) -> None:
        """Unless side margins are allowed, the same sequence saves the cursor."""
        right = min(right or self.columns, self.columns)
        if modes.SIDE_MARGINS not in self.mode:
            self.save_cursor()
        elif left < right:
            self.place_sides(left - 1, right - 1)
            self.move_to(1, 1)

    def between_sides(self) -> bool:
        return self.left <= self.column <= self.right

    def in_region(self) -> bool:
        return self.top <= self.cursor.y <= self.bottom and self.between_sides()

    def right_edge(self) -> int:
        """The last column that the cursor can reach: a margin stops only a cursor that would cross it."""
        return self.right if self.column <= self.right else self.columns - 1

    # Moving

    @property
    def column(self) -> int:
        x = self.cursor.x
        return x if x < self.columns else 2 * self.columns - 1 - x

    @property
    def wrap_pending(self) -> bool:
        return self.cursor.x >= self.columns

    def place(self, col: int, *, wrap_pending: bool) -> None:
        self.cursor.x = 2 * self.columns - 1 - col if wrap_pending else col

    def settle(self) -> int:
        """Give up a pending wrap, as most edits and moves do, and return the column."""
        cursor = self.cursor
        if cursor.x >= self.columns:
            cursor.x = self.column
        return cursor.x

    def move_to(self, row: int, col: int) -> None:
        """Counted from 1, and within the margins in origin mode."""
        cursor = self.cursor
        if modes.ORIGIN in self.mode:
            cursor.y, cursor.x = min(self.top + row - 1, self.bottom), min(self.left + col - 1, self.right)
        else:
            cursor.y = (row if row < self.lines else self.lines) - 1
            cursor.x = (col if col < self.columns else self.columns) - 1

    def position(self) -> tuple[int, int]:
        """What move_to() would take to come here."""
        top, left = (self.top, self.left) if modes.ORIGIN in self.mode else (0, 0)
        return max(0, self.cursor.y - top) + 1, max(0, self.column - left) + 1

    def move_to_row(self, row: int) -> None:
        self.move_to(row, self.position()[1])

    def move_to_column(self, col: int) -> None:
        self.move_to(self.position()[0], col)

    def move_columns_on(self, count: int) -> None:
        self.move_to_column(self.position()[1] + count)

    def move_rows_on(self, count: int) -> None:
        self.move_to_row(self.position()[0] + count)

    def up(self, count: int) -> None:
        self.settle()
        self.cursor.y = max(self.cursor.y - count, self.top if self.cursor.y >= self.top else 0)

    def down(self, count: int) -> None:
        self.settle()
        self.cursor.y = min(self.cursor.y + count, self.bottom if self.cursor.y <= self.bottom else self.lines - 1)

    def previous_line(self, count: int) -> None:
        self.up(count)
        self.carriage_return()

    def next_line(self, count: int) -> None:
        self.down(count)
        self.carriage_return()

    def forward(self, count: int) -> None:
        self.cursor.x = min(self.settle() + count, self.right_edge())

    def back(self, count: int = 1) -> None:
        left = self.left if self.column >= self.left else 0
        if modes.REVERSE_WRAP in self.mode and modes.AUTOWRAP in self.mode:
            col, width = self.column + self.wrap_pending - count, self.right - left + 1
            if col < left:
                self.cursor.y, col = divmod(max(0, self.cursor.y * width + col - left), width)
                col += left
            self.cursor.x = col
        else:
            self.cursor.x = max(self.settle() - count, left)

    def carriage_return(self) -> None:
        self.cursor.x = self.left if self.left and (self.column >= self.left or modes.ORIGIN in self.mode) else 0

    # Tab stops. None of these gives up a pending wrap.

    def tabs_forward(self, count: int = 1) -> None:
        col = self.column
        stops = sorted(stop for stop in self.tabstops if col < stop <= self.right)
        self.place(stops[count - 1] if count <= len(stops) else self.right, wrap_pending=self.wrap_pending)

    def tabs_back(self, count: int) -> None:
        col, left = self.column, self.left if modes.ORIGIN in self.mode else 0
        stops = sorted(stop for stop in self.tabstops if left <= stop < col)
        self.place(stops[-count] if count <= len(stops) else left, wrap_pending=self.wrap_pending)

    def set_tab_stop(self) -> None:
        self.tabstops.add(self.column)

    def clear_tab_stop(self, how: int = 0) -> None:
        if how == 0:
            self.tabstops.discard(self.column)
        elif how == 3:
            self.tabstops.clear()

    # Character sets and protection

    def designate(self, slot: int, letter: str) -> None:
        self.charsets = (*self.charsets[:slot], letter, *self.charsets[slot + 1 :])
        self.reconsider()

    def shift(self, slot: int) -> None:
        self.charset = slot
        self.reconsider()

    def shift_once(self, slot: int) -> None:
        self.single_shift = slot
        self.reconsider()

    def reconsider(self) -> None:
        """Work out whether text can go straight into cells, so that drawing asks only that."""
        mapped = self.single_shift or self.charsets[self.charset] in _CHARSETS
        self.direct = not mapped and not self.narrowed and modes.INSERT not in self.mode

    def translate(self, text: str) -> str:
        """What the text shows as in the character sets that are in force."""
        shifted = text[:1].translate(_CHARSETS.get(self.charsets[self.single_shift], {})) if self.single_shift else ""
        table, rest = _CHARSETS.get(self.charsets[self.charset]), text[len(shifted) :]
        return shifted + (rest.translate(table) if table else rest)

    def protect(self, how: int) -> None:
        self.pen = self.pen | PROTECTED if how == 1 else self.pen & ~PROTECTED

    # Saving

    def save_cursor(self) -> None:
        origin = modes.ORIGIN in self.mode
        self.saved = Saved(self.cursor.x, self.cursor.y, self.pen, origin, self.charsets, self.charset)

    def restore_cursor(self) -> None:
        x, y, self.pen, origin, self.charsets, charset = self.saved
        self.cursor.x, self.cursor.y = x, min(y, self.bottom) if origin else y
        self.mode = self.mode | {modes.ORIGIN} if origin else self.mode - {modes.ORIGIN}
        self.shift(charset)
