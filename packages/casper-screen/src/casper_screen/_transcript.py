"""What a program has drawn, as plain text in the order it came. This is what expect() reads.

It is taken from the emulator and not from the bytes, so colours, wrapping and character sets do not show in it. A move
to the right reads as spaces, and any other move as a new line.
"""

from io import StringIO
from typing import Self

from ._line import Line
from ._screen import Screen
from ._scrollback import Redraw
from ._terminal import Terminal

_KEPT = 4_000_000  # characters at least, and twice as many at most


class Transcript:
    """Spaces are held back until something follows them, since a program may return and draw over them."""

    def __init__(self) -> None:
        self.dropped = 0  # how many unread characters have been let go since the last match
        self.start = 0  # how many characters came before the unread ones
        self._unread = StringIO()
        self._line: Line | None = None  # where drawing last stopped; None at the start of a fresh line
        self._col = 0
        self._spaces = 0

    def __deepcopy__(self, _: object) -> "Transcript":
        return Transcript()  # for a blank twin

    @property
    def end(self) -> int:
        return self.start + self._unread.tell()

    def move(self, line: Line, col: int) -> None:
        if self._line is not None and (line is not self._line or col < self._col - self._spaces):
            self.end_line()
        self._spaces += col - self._col

    def add(self, text: str, line: Line, col: int) -> None:
        """Text that was drawn, and where that left the cursor."""
        if shown := text.rstrip(" "):
            self.write(" " * self._spaces + shown)
            self._spaces = 0
        self._spaces += len(text) - len(shown)
        self._line, self._col = line, col

    def end_line(self) -> None:
        self.write(" " * self._spaces + "\n")
        self._line, self._col, self._spaces = None, 0, 0

    def write(self, text: str) -> None:
        self._unread.write(text)
        if self._unread.tell() > 2 * _KEPT:
            dropped, excess = self.dropped, self._unread.tell() - _KEPT
            self.consume(excess)
            self.dropped = dropped + excess

    def read(self, line: Line, col: int) -> str:
        """The unread text, with the spaces up to the cursor, which end a prompt."""
        moved = max(0, col - self._col) if line is self._line else 0
        return self._unread.getvalue() + " " * (self._spaces + moved)

    def consume(self, count: int) -> None:
        text, self._unread = self._unread.getvalue(), StringIO()
        self._unread.write(text[count:])
        self._spaces -= max(0, count - len(text))
        self.start += min(count, len(text))
        self.dropped = 0


class _TranscribedScreen(Screen):
    def __init__(self, rows: int, cols: int, scrollback: int) -> None:
        self.transcript = Transcript()
        self.pictured_at = 0  # the end of the transcript when the open frame began
        self._drawing = False  # what drawing does on its way, such as wrapping, is not transcribed
        super().__init__(rows, cols, scrollback)

    def place_of_next(self) -> tuple[Line, int]:
        return self.grid[self.cursor.y], self.column + self.wrap_pending

    def draw(self, data: str) -> None:
        if self._drawing:
            super().draw(data)
        else:
            self.draw_runs([data], [self.pen])

    def draw_runs(self, texts: list[str], pens: list[int]) -> None:
        text = "".join(texts) if self.direct else self.translate("".join(texts))
        self.transcript.move(*self.place_of_next())
        self._drawing = True
        try:
            super().draw_runs(texts, pens)
        finally:
            self._drawing = False
        self.transcript.add(text, *self.place_of_next())

    def index(self) -> None:
        if not self._drawing:
            self.transcript.end_line()
        super().index()

    def pass_over(self, lines: list[str], redraw: Redraw | None) -> None:
        self.transcript.write("\n".join([*lines, ""]))
        super().pass_over(lines, redraw)

    def picture(self) -> Self:
        self.pictured_at = self.transcript.end
        return super().picture()


class TranscribedTerminal(Terminal):
    _screen_type = _TranscribedScreen
    _screen: _TranscribedScreen

    @property
    def transcript(self) -> Transcript:
        return self._screen.transcript

    def unread(self, *, whole_frames: bool) -> str:
        """The text since the last match, less, with `whole_frames`, that of a synchronized frame that is still open."""
        text = self.transcript.read(*self._screen.place_of_next())
        if not whole_frames or self.frame_deadline is None:
            return text
        in_frame = text[max(0, self._screen.pictured_at - self.transcript.start) :].lstrip(" ")
        return text[: len(text) - len(in_frame)]
