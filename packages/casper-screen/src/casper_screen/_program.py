"""A running program and its terminal."""

import os
import re
import weakref
from collections.abc import Iterator, Mapping, Sequence
from math import inf
from time import monotonic
from typing import Self

from ._cast import Recording
from ._child import Child
from ._input import encode_text
from ._snapshot import Cursor, Snapshot
from ._terminal import SCROLLBACK, Terminal
from ._width import text_width

TIMEOUT = 10.0

_IDENTITY = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
_SMALLEST_BATCH, _LARGEST_BATCH = 1 << 8, 1 << 16  # bytes parsed at once
_TURN = 0.005  # seconds of output after which the caller has its turn
_LEFT_IN_PTY = 1 << 18  # more bytes than a pty holds: beyond these, it is not the program's last words that we read
_MOST_UNSENT = 1 << 20  # bytes; a program that is this far behind gets no more replies
_AFTER_ESC = 0.05  # seconds; a key hard on the heels of Esc reads as Alt with that key
_LONGEST_WAIT = 3600.0  # seconds; selectors refuse very long ones


class WaitError(TimeoutError):
    """What was waited for did not come in time, or the program exited without it. The message shows the screen."""


def spawn(
    argv: Sequence[str | os.PathLike[str]],
    *,
    rows: int = 24,
    cols: int = 80,
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
    scrollback: int = SCROLLBACK,
    record: str | os.PathLike[str] | None = None,
) -> "Program":
    """Start a program on a terminal of its own. `env` replaces the environment; `record` names an asciicast file."""
    if isinstance(argv, str | bytes):
        raise TypeError(f"argv is a list of words: for a shell command, pass ['sh', '-c', {argv!r}]")
    words = [os.fsdecode(word) for word in argv]
    if not words or not words[0]:
        raise ValueError("argv must start with the program to run")
    if env is None:  # these two describe our terminal, and would override the size of the program's
        env = {name: value for name, value in os.environ.items() if name not in ("LINES", "COLUMNS")}
    variables = {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()} | _IDENTITY
    if any("\0" in text for text in (*words, *variables, *variables.values())):
        raise ValueError("argv and env cannot hold a NUL character")
    if any(not name or "=" in name for name in variables):
        raise ValueError("a name in env cannot be empty or hold '='")
    terminal = Terminal(rows, cols, scrollback)
    recording = None if record is None else Recording(record, rows, cols, _IDENTITY["TERM"])
    try:
        child = Child(words, None if cwd is None else os.fspath(cwd), variables, rows, cols)
    except BaseException:
        if recording:
            recording.close()
        raise
    return Program(words[0], child, terminal, recording)


class Program:
    """Made by spawn(). It has no thread: output is taken in whenever a method is called."""

    def __init__(self, name: str, child: Child, terminal: Terminal, recording: Recording | None) -> None:
        self.terminal = terminal
        self.pid = child.pid
        self._name = name
        self._child = child
        self._recording = recording
        self._batch = 1 << 12
        self._esc_sent_at = -inf
        self._release = weakref.finalize(self, _release, child, recording)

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

    # Output

    def fileno(self) -> int:
        """For select() and event loops only: it is readable when pump() has work, and for good after the exit."""
        return self._open().selector.fileno()

    def pump(self, timeout: float = 0) -> bytes:
        """Wait up to `timeout` for output, draw a few milliseconds' worth, and return those bytes."""
        child, deadline = self._child, monotonic() + timeout
        while self._release.alive:
            just_exited = child.status is None and child.poll() is not None
            output = self._draw(child.read(_LEFT_IN_PTY)) if just_exited else self._take_turn()
            left = deadline - monotonic()
            if output or child.status is not None or left <= 0:
                return output
            child.selector.select(min(left, _LONGEST_WAIT))
        return b""

    def _take_turn(self) -> bytes:
        """Large batches are quicker to parse, but a few bytes can ask for much work, so their size follows the time."""
        output, start = b"", monotonic()
        while batch := self._child.read(self._batch):
            began = monotonic()
            output += self._draw(batch)
            if monotonic() - began > _TURN:
                self._batch = max(len(batch) // 2, _SMALLEST_BATCH)
            elif len(batch) == self._batch:
                self._batch = min(self._batch * 2, _LARGEST_BATCH)
            if monotonic() - start > _TURN:
                break
        self._child.write()
        return output

    def _draw(self, output: bytes) -> bytes:
        if self._recording:
            self._recording.output(output)
        replies = self.terminal.feed(output)
        self._child.write(replies if len(self._child.unsent) < _MOST_UNSENT else b"")
        return output

    def _current(self) -> Terminal:
        self.pump()
        return self.terminal

    def lines(self, *, scrollback: bool = False, unwrap: bool = False) -> list[str]:
        return self._current().lines(scrollback=scrollback, unwrap=unwrap)

    def text(self, *, scrollback: bool = False, unwrap: bool = False) -> str:
        return self._current().text(scrollback=scrollback, unwrap=unwrap)

    def snapshot(self) -> Snapshot:
        return self._current().snapshot()

    @property
    def cursor(self) -> Cursor:
        return self._current().cursor

    @property
    def status(self) -> int | None:
        """The exit status as of the last pump(): None while it runs, and -N if signal N ended it."""
        return self._child.status

    # Input

    def send(self, data: bytes) -> None:
        """Bytes as they are. It never blocks: what the program is not ready for is sent by later calls."""
        self._open().write(data)

    def type(self, text: str) -> None:
        """Text as if typed. No Enter is implied."""
        self._before_input()
        self.send(encode_text(text))

    def press(self, *keys: str) -> None:
        """Keys by name, such as `j`, `enter` or `ctrl+c`. If one is unknown, none is pressed."""
        for key in keys:
            self.terminal.encode_key(key)
        for key in keys:
            data = self._before_input().encode_key(key)
            self.send(data)
            if data == b"\x1b":
                self._esc_sent_at = monotonic()

    def paste(self, text: str) -> None:
        self.send(self._before_input().encode_paste(text))

    def mouse(self, kind: str, row: int, col: int, button: str = "left") -> None:
        """`kind` is press, drag, release, moved, scroll_up or scroll_down."""
        self.send(self._before_input().encode_mouse(kind, row, col, button))

    def click(self, row: int, col: int, button: str = "left") -> None:
        self.mouse("press", row, col, button)
        self.mouse("release", row, col, button)

    def resize(self, rows: int, cols: int) -> None:
        child = self._open()
        self._current().resize(rows, cols)
        child.resize(rows, cols)
        if self._recording:
            self._recording.resize(rows, cols)

    def _before_input(self) -> Terminal:
        """Catch up, so that input is encoded by the modes that the program has set by now."""
        while self.status is None and (left := self._esc_sent_at + _AFTER_ESC - monotonic()) > 0:
            self.pump(left)
        return self._current()

    def _open(self) -> Child:
        if not self._release.alive:
            raise ValueError(f"{self._name} was closed: only its screen and status are left")
        return self._child

    # Waiting

    def wait_for(
        self, what: str | re.Pattern[str], timeout: float | None = TIMEOUT, *, scrollback: bool = False
    ) -> re.Match[str]:
        """Wait until text, or a match of a compiled pattern, is on the screen (or in the scrollback, if asked)."""
        pattern = re.compile(re.escape(what)) if isinstance(what, str) else what
        for _ in self._until(timeout):
            for text in _readings(self.terminal, scrollback):
                if match := pattern.search(text):
                    return match
        if self.status is None:
            raise self._failure(f"did not show {what!r} within {timeout:g} s")
        raise self._failure(f"exited with status {self.status} without showing {what!r}")

    def wait_quiet(self, seconds: float = 0.2, timeout: float | None = TIMEOUT) -> None:
        """Wait until the program has written nothing for `seconds`, or has exited."""
        start = quiet_since = monotonic()
        deadline = inf if timeout is None else start + timeout
        while self.status is None:
            if self.pump(min(quiet_since + seconds, deadline) - monotonic()):
                quiet_since = monotonic()
            elif monotonic() >= quiet_since + seconds:
                return
            if self.status is None and monotonic() >= deadline:
                raise self._failure(f"was not quiet for {seconds:g} s within {timeout:g} s")

    def wait(self, timeout: float | None = TIMEOUT) -> int:
        """Wait for the program to exit, and return its status. All that it wrote is then on the screen."""
        for _ in self._until(timeout):
            if self.status is not None:
                return self.status
        raise self._failure(f"was still running after {timeout:g} s")

    def _until(self, timeout: float | None) -> Iterator[None]:
        """Yields now and after each change, until the time is up or the program has exited."""
        deadline = inf if timeout is None else monotonic() + timeout
        self.pump()
        yield
        while self.status is None and (left := deadline - monotonic()) > 0:
            self.pump(left)
            yield

    def _failure(self, what: str) -> WaitError:
        rule = "-" * min(self.terminal.cols, 80)
        return WaitError(f"{self._name} {what}. The screen:\n{rule}\n{self.terminal.text()}\n{rule}")


def _readings(terminal: Terminal, scrollback: bool) -> Iterator[str]:
    """The screen as it is; with wrapped rows joined; and with the spaces before the cursor, which end a prompt."""
    yield terminal.text(scrollback=scrollback)
    yield terminal.text(scrollback=scrollback, unwrap=True)
    lines, (row, col, _) = terminal.lines(), terminal.cursor
    lines[row] += " " * (col - text_width(lines[row]))
    yield "\n".join(lines).rstrip("\n")


def _release(child: Child, recording: Recording | None) -> None:
    child.close()
    if recording:
        recording.close()
