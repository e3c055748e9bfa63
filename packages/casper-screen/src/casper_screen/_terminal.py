"""A terminal that does no I/O: bytes in, a screen and replies out."""

import copy
from time import monotonic

from . import _modes as modes
from ._input import encode_focus, encode_mouse, encode_paste
from ._locate import Location, Wanted
from ._parser import Parser
from ._screen import Screen
from ._snapshot import Cursor, Snapshot

SCROLLBACK = 2000
_FRAME_PATIENCE = 1.0  # seconds after which a synchronized frame is shown though it has not ended
_LONGEST_SIDE = 65535  # the most that a pty can be told
_MOST_CELLS = 10_000_000


class Terminal:
    """An xterm of `rows` by `cols` that remembers the last `scrollback` rows to leave its top.

    With `reflow`, a resize wraps text anew, as most terminals other than xterm do.
    """

    _screen_type = Screen

    def __init__(self, rows: int = 24, cols: int = 80, scrollback: int = SCROLLBACK, *, reflow: bool = False) -> None:
        _check_size(rows, cols)
        if scrollback < 0:
            raise ValueError(f"scrollback must be 0 or more rows, not {scrollback!r}")
        self._screen = self._screen_type(rows, cols, scrollback)
        self._reflow = reflow
        self._parser = Parser()

    def __repr__(self) -> str:
        return f"<Terminal rows={self.rows} cols={self.cols}>"

    def feed(self, data: bytes) -> bytes:
        """Take a program's output, split anywhere. Returns the replies that the program is owed."""
        if isinstance(data, str):
            raise TypeError("feed() takes bytes, not str: pass text.encode()")
        return self._parser.feed(self._screen, data)

    def resize(self, rows: int, cols: int) -> None:
        """Text is cut or padded, or with `reflow` wrapped anew. The cursor stays on its line."""
        _check_size(rows, cols)
        self._screen.set_size(rows, cols, reflow=self._reflow)

    def blank(self) -> "Terminal":
        """A terminal in the same state with nothing written. Feed both, and it shows only what was drawn since."""
        twin = copy.copy(self)
        twin._screen, twin._parser = self._screen.blank(), copy.copy(self._parser)
        return twin

    def shown(self) -> "Terminal":
        """What a person would see: this terminal, or during a synchronized frame a copy from before it, for reading."""
        before = self._screen.before_frame
        if before is None or self.frame_deadline is None:
            return self
        twin = copy.copy(self)
        twin._screen = before
        return twin

    @property
    def frame_deadline(self) -> float | None:
        """While shown() holds a frame back, the time.monotonic() at which it gives up on the frame's end."""
        deadline = self._screen.frame_began + _FRAME_PATIENCE
        return deadline if self._screen.before_frame and monotonic() < deadline else None

    @property
    def rows(self) -> int:
        return self._screen.lines

    @property
    def cols(self) -> int:
        return self._screen.columns

    @property
    def cursor(self) -> Cursor:
        screen = self._screen
        return Cursor(screen.cursor.y, screen.column, modes.CURSOR_VISIBLE in screen.mode)

    @property
    def title(self) -> str:
        return self._screen.title

    @property
    def clipboard(self) -> str:
        """What the program last copied. It is this terminal's own, and never the person's."""
        return self._screen.clipboard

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

    def wraps(self, *, scrollback: bool = False) -> list[bool]:
        """For each row of lines(), whether its text ran on to the next."""
        above = [wraps for _, wraps in self._screen.scrollback] if scrollback else []
        return above + [line.wrapped_at > 0 for line in self._screen.grid]

    def scrollback(self) -> list[str]:
        """The rows that have left the top of the main screen, oldest first."""
        return [text.rstrip(" ") for text, _ in self._screen.scrollback]

    def snapshot(self, *, scrollback: bool = False) -> Snapshot:
        """The screen with its styles. A row that was not written to is the same object as last time.

        `scrollback` puts its rows first, and rows then count from the oldest.
        """
        screen, cursor = self._screen, self.cursor
        above = screen.scrollback.lines() if scrollback else []
        rows = tuple([line.runs() for line in above + screen.grid])
        return Snapshot(rows, self.cols, cursor._replace(row=len(above) + cursor.row), self.title, screen.colours)

    def find(self, what: Wanted) -> Location | None:
        """The first place on the screen that shows text or a compiled pattern, or any of a list of them."""
        return self.snapshot().find(what)

    def find_all(self, what: Wanted) -> list[Location]:
        """Every such place, in reading order."""
        return self.snapshot().find_all(what)

    def encode_key(self, name: str, state: str | None = None) -> bytes:
        """What pressing a key such as `j`, `down` or `ctrl+c` sends now. An unknown name is a ValueError.

        The key goes down and up again, unless `state` picks one event: down, repeat or up.
        """
        return self._screen.keyboard.encode(name, state, self._screen.mode)

    def encode_focus(self, focused: bool = True) -> bytes:
        """What gaining or losing the focus sends now: nothing, unless the program asked."""
        return encode_focus(focused, self._screen.mode)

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
