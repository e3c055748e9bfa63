"""A terminal that does no I/O: bytes in, a screen and replies out."""

import copy

from . import _modes as modes
from ._input import encode_key, encode_mouse, encode_paste
from ._parser import Parser
from ._screen import Screen
from ._snapshot import Cursor, Snapshot

SCROLLBACK = 2000
_LONGEST_SIDE = 65535  # the most that a pty can be told
_MOST_CELLS = 10_000_000


class Terminal:
    """An xterm of `rows` by `cols` that remembers the last `scrollback` rows to leave its top."""

    def __init__(self, rows: int = 24, cols: int = 80, scrollback: int = SCROLLBACK) -> None:
        _check_size(rows, cols)
        if scrollback < 0:
            raise ValueError(f"scrollback must be 0 or more rows, not {scrollback!r}")
        self._screen = Screen(rows, cols, scrollback)
        self._parser = Parser()

    def __repr__(self) -> str:
        return f"<Terminal rows={self.rows} cols={self.cols}>"

    def feed(self, data: bytes) -> bytes:
        """Take a program's output, split anywhere. Returns the replies that the program is owed."""
        if isinstance(data, str):
            raise TypeError("feed() takes bytes, not str: pass text.encode()")
        return self._parser.feed(self._screen, data)

    def resize(self, rows: int, cols: int) -> None:
        """Text is cut or padded, not wrapped anew. The cursor stays on its line."""
        _check_size(rows, cols)
        self._screen.set_size(rows, cols)

    def blank(self) -> "Terminal":
        """A terminal in the same state with nothing written. Feed both, and it shows only what was drawn since."""
        twin = copy.copy(self)
        twin._screen, twin._parser = self._screen.blank(), copy.copy(self._parser)
        return twin

    @property
    def rows(self) -> int:
        return self._screen.lines

    @property
    def cols(self) -> int:
        return self._screen.columns

    @property
    def cursor(self) -> Cursor:
        screen = self._screen
        return Cursor(screen.cursor.y, min(screen.cursor.x, screen.columns - 1), modes.CURSOR_VISIBLE in screen.mode)

    @property
    def title(self) -> str:
        return self._screen.title

    @property
    def alternate(self) -> bool:
        """Whether the alternate screen is showing, as it is under a full-screen program."""
        return modes.ALTERNATE in self._screen.mode

    def lines(self, *, scrollback: bool = False, unwrap: bool = False) -> list[str]:
        """One string a row, right-stripped. `scrollback` puts it first; `unwrap` joins rows that text ran across."""
        rows = list(self._screen.scrollback) if scrollback else []
        rows += [(line.text(), line.wrapped_at > 0) for line in self._screen.grid]
        joined = "".join(text if wraps and unwrap else text + "\n" for text, wraps in rows)
        return [line.rstrip(" ") for line in joined.removesuffix("\n").split("\n")]

    def text(self, *, scrollback: bool = False, unwrap: bool = False) -> str:
        """The lines, less the empty ones at the bottom."""
        return "\n".join(self.lines(scrollback=scrollback, unwrap=unwrap)).rstrip("\n")

    def scrollback(self) -> list[str]:
        """The rows that have left the top of the main screen, oldest first."""
        return [text.rstrip(" ") for text, _ in self._screen.scrollback]

    def snapshot(self) -> Snapshot:
        """The screen with its styles. A row that was not written to is the same object as last time."""
        return Snapshot(tuple([line.runs() for line in self._screen.grid]), self.cols, self.cursor, self.title)

    def encode_key(self, name: str) -> bytes:
        """What pressing a key such as `j`, `down` or `ctrl+c` sends now. An unknown name is a ValueError."""
        return encode_key(name, self._screen.mode)

    def encode_mouse(self, kind: str, row: int, col: int, button: str = "left") -> bytes:
        """What a mouse event sends now: nothing, unless the program asked. Positions are brought onto the screen."""
        row, col = min(max(row, 0), self.rows - 1), min(max(col, 0), self.cols - 1)
        return encode_mouse(kind, row, col, button, self._screen.mode)

    def encode_paste(self, text: str) -> bytes:
        """What pasting sends now: newlines as Enter, and in brackets if the program asked."""
        return encode_paste(text, self._screen.mode)


def _check_size(rows: int, cols: int) -> None:
    for name, value in (("rows", rows), ("cols", cols)):
        if not isinstance(value, int) or not 1 <= value <= _LONGEST_SIDE:
            raise ValueError(f"{name} must be a whole number from 1 to {_LONGEST_SIDE}, not {value!r}")
    if rows * cols > _MOST_CELLS:
        raise ValueError(f"{rows} rows by {cols} cols is too large: a screen has at most {_MOST_CELLS:,} cells")
