"""Where the next character goes, and how it will look: all of a screen but its cells."""

from typing import NamedTuple

import pyte
from pyte.charsets import VT100_MAP

from . import _modes as modes
from ._pen import PROTECTED

# By the letter that designates them, as tables for str.translate. Any other set is taken as ASCII.
_CHARSETS = {"0": {code: VT100_MAP[code] for code in range(0x5F, 0x7F)}, "A": {ord("#"): "£"}}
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
    """pyte's cursor, tab stops, modes and title, with xterm's rules for regions.

    As in pyte, `cursor.x == columns` means that a wrap is pending.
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
        self.mode -= {modes.APPLICATION_CURSOR, modes.APPLICATION_KEYPAD}
        self.mode |= modes.AT_START
        self.top, self.bottom = 0, self.lines - 1
        self.pen = 0
        self.saved = Saved()
        self.charsets: tuple[str, ...] = _ASCII
        self.single_shift = 0
        self.shift(0)

    # Moving

    def settle(self) -> int:
        """Give up a pending wrap, as every edit and move does, and return the column."""
        cursor = self.cursor
        if cursor.x == self.columns:
            cursor.x -= 1
        return cursor.x

    def move_to(self, row: int, col: int) -> None:
        """Counted from 1, and within the region in origin mode."""
        cursor = self.cursor
        if modes.ORIGIN in self.mode:
            cursor.y = min(self.top + row - 1, self.bottom)
        else:
            cursor.y = (row if row < self.lines else self.lines) - 1
        cursor.x = (col if col < self.columns else self.columns) - 1

    def position(self) -> tuple[int, int]:
        """What move_to() would take to come here."""
        top = self.top if modes.ORIGIN in self.mode else 0
        return max(0, self.cursor.y - top) + 1, min(self.cursor.x + 1, self.columns)

    def move_to_row(self, row: int) -> None:
        self.move_to(row, self.cursor.x + 1)

    def move_rows_on(self, count: int) -> None:
        self.move_to_row(self.position()[0] + count)

    def up(self, count: int) -> None:
        """A margin stops only a cursor that would cross it."""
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

    def left(self, count: int = 1) -> None:
        if modes.REVERSE_WRAP in self.mode and modes.AUTOWRAP in self.mode:
            cell = self.cursor.y * self.columns + self.cursor.x
            self.cursor.y, self.cursor.x = divmod(max(0, cell - count), self.columns)
        else:
            self.cursor_back(count)

    def set_region(self, top: int, bottom: int) -> None:
        bottom = min(bottom or self.lines, self.lines)
        if top < bottom:
            self.top, self.bottom = top - 1, bottom - 1
            self.move_to(1, 1)

    # Tab stops

    def tabs_forward(self, count: int = 1) -> None:
        if self.cursor.x < self.columns:
            stops = sorted(stop for stop in self.tabstops if self.cursor.x < stop < self.columns)
            self.cursor.x = stops[count - 1] if count <= len(stops) else self.columns - 1

    def tabs_back(self, count: int) -> None:
        col = self.settle()
        stops = sorted(stop for stop in self.tabstops if stop < col)
        self.cursor.x = stops[-count] if count <= len(stops) else 0

    def set_tab_stop(self) -> None:
        self.settle()
        super().set_tab_stop()

    def clear_tab_stop(self, how: int = 0) -> None:
        self.settle()
        super().clear_tab_stop(how)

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
        self.direct = not mapped and modes.INSERT not in self.mode

    def translate(self, text: str) -> str:
        if self.single_shift:
            first = text[0].translate(_CHARSETS.get(self.charsets[self.single_shift], {}))
            self.shift_once(0)
            return first + self.translate(text[1:])
        table = _CHARSETS.get(self.charsets[self.charset])
        return text.translate(table) if table else text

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
