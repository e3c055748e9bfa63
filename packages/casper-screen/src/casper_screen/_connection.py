"""A child joined to a terminal: output is drawn and recorded, and queries are answered."""

import os
import re
import selectors
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from time import monotonic

from ._cast import Recording
from ._child import Child
from ._terminal import Terminal
from ._transcript import TranscribedTerminal

Argv = Sequence[str | os.PathLike[str]]
FilePath = str | os.PathLike[str]

TERM, COLORTERM = "xterm-256color", "truecolor"

_SMALLEST_BATCH, _LARGEST_BATCH = 1 << 8, 1 << 16  # bytes parsed at once
_TURN = 0.005  # seconds of output after which the caller has its turn
_LEFT_IN_PTY = 1 << 18  # more bytes than a pty holds: beyond these, it is not the program's last words that we read
_MOST_UNSENT = 1 << 20  # bytes; a program that is this far behind gets no more replies
_LONGEST_WAIT = 3600.0  # seconds; selectors refuse very long ones
# Showing, hiding or shaping the cursor, perhaps as a synchronized frame.
_CURSOR_ONLY = re.compile(rb"(?:\x1b\[(?:\?(?:(?:12|25|2026);?)+[hl]|\d? q))*")


class Connection:
    """Whoever touches the terminal or the child holds `lock`, since a thread may be reading."""

    def __init__(
        self,
        argv: Argv,
        terminal: TranscribedTerminal,
        cwd: FilePath | None,
        env: Mapping[str, str] | None,
        record: FilePath | None,
        term: str,
        colorterm: str,
    ) -> None:
        words, variables = _checked(argv, env, term, colorterm)
        self.name = words[0]
        self.terminal = terminal
        self.lock = threading.RLock()
        self.closed = False
        self.writes = 0  # how often output has come that did more than blink the cursor
        self._batch = 1 << 12
        self._recording = None
        with ExitStack() as held:
            if record is not None:
                self._recording = Recording(record, terminal.rows, terminal.cols, term)
                held.callback(self._recording.close)
            self.child = Child(words, None if cwd is None else os.fspath(cwd), variables, terminal.rows, terminal.cols)
            held.callback(self.child.close)
            self._held = held.pop_all()
        self._reader: threading.Thread | None = None

    @property
    def ended(self) -> bool:
        return self.closed or self.child.status is not None

    def shown(self) -> Terminal:
        """The last whole frame; or all that there is, once the program is gone."""
        return self.terminal if self.ended else self.terminal.shown()

    def close(self) -> None:
        if threading.current_thread() is self._reader:  # by the garbage collector, perhaps in the middle of a pump
            threading.Thread(target=self.close).start()
        else:
            self.closed = True
            self._held.close()

    def resize(self, rows: int, cols: int) -> None:
        with self.lock:
            self.pump()
            self.terminal.resize(rows, cols)
            self.child.resize(rows, cols)
            if self._recording:
                self._recording.resize(rows, cols)

    def pump(self, timeout: float = 0) -> bytes:
        child, deadline = self.child, monotonic() + timeout
        with self.lock:
            while not self.closed:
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
        while batch := self.child.read(self._batch):
            began = monotonic()
            output += self._draw(batch)
            if monotonic() - began > _TURN:
                self._batch = max(len(batch) // 2, _SMALLEST_BATCH)
            elif len(batch) == self._batch:
                self._batch = min(self._batch * 2, _LARGEST_BATCH)
            if monotonic() - start > _TURN:
                break
        self.child.write()
        return output

    def _draw(self, output: bytes) -> bytes:
        if self._recording:
            self._recording.output(output)
        if not _CURSOR_ONLY.fullmatch(output):
            self.writes += 1
        replies = self.terminal.feed(output)
        self.child.write(replies if len(self.child.unsent) < _MOST_UNSENT else b"")
        return output

    def read_in_background(self) -> None:
        """Pump in a thread, until the program exits or this is closed."""
        woken, wake = os.pipe()
        reader = self._reader = threading.Thread(target=self._read, args=[woken], name="casper-screen", daemon=True)

        def stop() -> None:
            if reader.is_alive():  # in a fork it is not, and the pipe would wake the parent's
                os.write(wake, b".")
                reader.join()
            os.close(woken)
            os.close(wake)

        self._held.callback(stop)
        reader.start()

    def _read(self, woken: int) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self.child.selector.fileno(), selectors.EVENT_READ)
            selector.register(woken, selectors.EVENT_READ)
            while not self.ended:
                selector.select()
                if self.lock.acquire(timeout=0.05):  # its holder may be in close(), waiting for this thread
                    try:
                        self.pump()
                    finally:
                        self.lock.release()


def _checked(
    argv: Argv, env: Mapping[str, str] | None, term: str, colorterm: str
) -> tuple[list[str], dict[bytes, bytes]]:
    """The program's words and its whole environment."""
    if isinstance(argv, str | bytes):
        raise TypeError(f"argv is a list of words: for a shell command, pass ['sh', '-c', {argv!r}]")
    words = [os.fsdecode(word) for word in argv]
    if not words or not words[0]:
        raise ValueError("argv must start with the program to run")
    if not isinstance(term, str):
        raise TypeError(f"term is the value of TERM, such as {TERM!r}, not {term!r}")
    if env is None:  # these two describe our terminal, and would override the size of the program's
        variables = {name: value for name, value in os.environb.items() if name not in (b"LINES", b"COLUMNS")}
    else:
        variables = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
    variables |= {b"TERM": os.fsencode(term), b"COLORTERM": os.fsencode(colorterm)}
    if "\0" in "".join(words) or b"\0" in b"".join([*variables, *variables.values()]):
        raise ValueError("argv and env cannot hold a NUL character")
    if b"" in variables or b"=" in b"".join(variables):
        raise ValueError("a name in env cannot be empty or hold '='")
    return words, variables
