"""What Program and AsyncProgram share: reading the screen and sending input. They differ in how they wait."""

import os
import signal
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from math import inf
from time import monotonic

from ._connection import Connection
from ._input import encode_text
from ._locate import Location, Wanted
from ._snapshot import Cursor, Snapshot
from ._terminal import Terminal
from ._waits import shows

Encode = Callable[[], bytes]

_AFTER_ESC = 0.05  # seconds; a key hard on the heels of Esc reads as Alt with that key


class Session(ABC):
    def __init__(self, connection: Connection) -> None:
        self.terminal: Terminal = connection.terminal
        self.pid = connection.child.pid
        self._connection = connection
        self._next_input_at = -inf
        self._release = weakref.finalize(self, connection.close)

    # Output

    def _pump(self) -> None:
        self._connection.pump()

    @contextmanager
    def _current(self) -> Iterator[Terminal]:
        with self._connection.lock:
            self._pump()
            yield self._connection.shown()

    def lines(self, *, scrollback: bool = False, unwrap: bool = False) -> list[str]:
        with self._current() as terminal:
            return terminal.lines(scrollback=scrollback, unwrap=unwrap)

    def text(self, *, scrollback: bool = False, unwrap: bool = False) -> str:
        with self._current() as terminal:
            return terminal.text(scrollback=scrollback, unwrap=unwrap)

    def snapshot(self, *, scrollback: bool = False) -> Snapshot:
        with self._current() as terminal:
            return terminal.snapshot(scrollback=scrollback)

    def __contains__(self, what: Wanted) -> bool:
        """Whether wait_for() would find it now."""
        with self._current() as terminal:
            return shows(terminal, what)

    def find(self, what: Wanted) -> Location | None:
        """The first place on the screen that shows text or a compiled pattern, or any of a list of them."""
        return self.snapshot().find(what)

    def find_all(self, what: Wanted) -> list[Location]:
        """Every such place, in reading order."""
        return self.snapshot().find_all(what)

    @property
    def cursor(self) -> Cursor:
        with self._current() as terminal:
            return terminal.cursor

    @property
    def clipboard(self) -> str:
        """What the program last copied. The person's own clipboard is never touched."""
        with self._current():
            return self.terminal.clipboard

    @property
    def status(self) -> int | None:
        """The exit status as of the last output taken in: None while it runs, and -N if signal N ended it."""
        with self._connection.lock:  # or a thread may not yet have drawn the program's last words
            return self._connection.child.status

    # Input

    def send(self, data: bytes) -> None:
        """Bytes as they are. It never blocks: what the program is not ready for is sent later."""
        with self._connection.lock:
            self._open().child.write(data)

    def type(self, text: str) -> None:
        """Text as if typed. No Enter is implied."""
        self._input(partial(encode_text, text))

    def press(self, *keys: str) -> None:
        """Keys by name, such as `j`, `enter` or `ctrl+c`. If one is unknown, none is pressed."""
        self._input(*(partial(self.terminal.encode_key, key) for key in keys))

    def paste(self, text: str) -> None:
        self._input(partial(self.terminal.encode_paste, text))

    def mouse(self, kind: str, row: int, col: int, button: str = "left") -> None:
        """`kind` is press, drag, release, moved, scroll_up or scroll_down. Modifiers may lead it, or `button`."""
        self._input(partial(self.terminal.encode_mouse, kind, row, col, button))

    def click(self, row: int, col: int, button: str = "left") -> None:
        self.mouse("press", row, col, button)
        self.mouse("release", row, col, button)

    def focus(self, focused: bool = True) -> None:
        """Tell the program that its window gained or lost the focus, if it asked to hear that."""
        self._input(partial(self.terminal.encode_focus, focused))

    def resize(self, rows: int, cols: int) -> None:
        self._open().resize(rows, cols)

    def signal(self, number: int) -> None:
        """Send a signal to the program itself, and not to its children. After its exit this does nothing."""
        if not isinstance(number, int):
            raise TypeError(f"a signal is a number, such as signal.SIGTERM, not {number!r}")
        if number not in signal.valid_signals():
            raise ValueError(f"{number} is not a signal: use one from the signal module, such as signal.SIGTERM")
        self._open()
        self._pump()
        if self.status is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def _input(self, *inputs: Encode) -> None:
        self._open()
        with self._connection.lock:
            for encode in inputs:
                encode()  # to refuse a bad one before any is sent
        for encode in inputs:
            self._send_in_turn(encode)

    @abstractmethod
    def _send_in_turn(self, encode: Encode) -> None:
        """Call _send_now(), but not before `_next_input_at`."""

    def _send_now(self, encode: Encode) -> None:
        with self._current():  # so that input is encoded by the modes that the program has set by now
            data = encode()
            self._open().child.write(data)
        if data == b"\x1b":
            self._next_input_at = monotonic() + _AFTER_ESC

    def _open(self) -> Connection:
        if self._connection.closed:
            raise ValueError(f"{self._connection.name} was closed: only its screen and status are left")
        return self._connection
