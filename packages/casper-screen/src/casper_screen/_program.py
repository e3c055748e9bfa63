"""A running program and its terminal, with waits that block."""

import re
from collections.abc import Mapping
from time import monotonic
from typing import Self

from . import _matching as matching
from . import _waits as waits
from ._connection import COLORTERM, TERM, Argv, Connection, FilePath
from ._describe import Mask
from ._locate import Location, Wanted
from ._session import Encode, Session
from ._terminal import SCROLLBACK
from ._transcript import TranscribedTerminal
from ._waits import TIMEOUT, Clickable, Expectable, Expected, Predicate, Steps, T


def spawn(
    argv: Argv,
    *,
    rows: int = 24,
    cols: int = 80,
    cwd: FilePath | None = None,
    env: Mapping[str, str] | None = None,
    scrollback: int = SCROLLBACK,
    record: FilePath | None = None,
    term: str = TERM,
    colorterm: str = COLORTERM,
    reflow: bool = False,
    background: bool = False,
) -> "Program":
    """Start a program on a terminal of its own. `env` replaces the environment; `record` names an asciicast file.

    With `background`, a thread keeps reading, so that the program never waits for the caller.
    """
    connection = Connection(
        argv, TranscribedTerminal(rows, cols, scrollback, reflow=reflow), cwd, env, record, term, colorterm
    )
    program = Program(connection)
    if background:
        connection.read_in_background()
    return program


class Program(Session):
    """Made by spawn(). Output is taken in whenever a method is called."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the program and all that it started: HUP, then KILL. The screen stays readable."""
        try:
            self.pump()
        finally:
            self._release()

    def fileno(self) -> int:
        """For select() and event loops only: it is readable when pump() has work, and for good after the exit."""
        return self._open().child.selector.fileno()

    def pump(self, timeout: float = 0) -> bytes:
        """Wait up to `timeout` for output, draw a few milliseconds' worth, and return those bytes."""
        return self._connection.pump(timeout)

    def expect(self, what: Expectable, timeout: float | None = TIMEOUT) -> Expected:
        """Wait for text, a compiled pattern or any of a list of them, in the output since the last expect() matched."""
        return self._run(waits.expect(self._connection, what, timeout))

    def wait_for(self, what: Wanted, timeout: float | None = TIMEOUT, *, scrollback: bool = False) -> re.Match[str]:
        """Wait until text, or a match of a compiled pattern, is on the screen (or in the scrollback, if asked)."""
        return self._run(waits.wait_for(self._connection, what, timeout, scrollback))

    def wait_gone(self, what: Wanted, timeout: float | None = TIMEOUT) -> None:
        """Wait until wait_for() would not find it."""
        self._run(waits.wait_gone(self._connection, what, timeout))

    def wait_style(self, what: Wanted, timeout: float | None = TIMEOUT, **style: object) -> Location:
        """Wait until it is on the screen with those fields of Style, such as `fg='red'`, or `highlighted=True`."""
        return self._run(matching.wait_style(self._connection, what, timeout, style))

    def match_snapshot(self, snapshot: object, mask: Mask = (), timeout: float | None = TIMEOUT) -> None:
        """Wait for the screen that `screen_snapshot` has stored; or when updating, store a steady one."""
        __tracebackhide__ = True
        self._run(matching.match_snapshot(self._connection, snapshot, mask, timeout))

    def wait_no_echo(self, timeout: float | None = TIMEOUT) -> None:
        """Wait until what is typed would not be shown, as at a prompt for a password."""
        self._run(waits.wait_no_echo(self._connection, timeout))

    def wait_until(self, predicate: Predicate[T], timeout: float | None = TIMEOUT) -> T:
        """Wait until a function of a Snapshot, or of nothing, gives something true, and return that."""
        return self._run(waits.wait_until(self._connection, predicate, timeout))

    def wait_quiet(self, seconds: float = 0.2, timeout: float | None = TIMEOUT) -> None:
        """Wait until the program has written nothing but a blinking cursor for `seconds`, or has exited."""
        self._run(waits.wait_quiet(self._connection, seconds, timeout))

    def wait(self, timeout: float | None = TIMEOUT) -> int:
        """Wait for the program to exit, and return its status. All that it wrote is then on the screen."""
        return self._run(waits.wait_exit(self._connection, timeout))

    def click_on(self, what: Clickable, button: str = "left", *, timeout: float | None = TIMEOUT) -> Location:
        """Wait until it is on the screen, and click its first cell. It is a WaitError if it is there more than once."""
        place = self._run(waits.wait_clickable(self._connection, what, button, timeout))
        self.click(place.row, place.col, button)
        return place

    def _run(self, steps: Steps[T]) -> T:
        __tracebackhide__ = True  # for pytest
        pause = 0.0
        while True:
            with self._connection.lock:
                self.pump(pause)
                try:
                    pause = next(steps)
                except StopIteration as done:
                    result: T = done.value
                    return result

    def _send_in_turn(self, encode: Encode) -> None:
        while self.status is None and (left := self._next_input_at - monotonic()) > 0:
            self.pump(left)
        self._send_now(encode)
