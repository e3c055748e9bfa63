"""The holder's end of a pseudo-terminal. Input waits in a queue, so a program that does not read blocks nobody."""

from __future__ import annotations

import os
import re
import select
import termios
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from casper_core.errors import Failure

if TYPE_CHECKING:
    from casper_core.process.holder import Holder
    from casper_shell.terminals.program import Program

MAX_QUEUED_BYTES = 4 << 20
Piece = bytes | Callable[[], object] | None  # a function is called when its turn comes
PAUSE = None  # the piece that waits until the program has read what came before it, and a moment more
_PAUSE_SECONDS = 0.025
_PATIENCE_SECONDS = 1  # for a program that does not read, in all the pauses of one write
_LONGEST_LINE = 4095  # the kernel drops the rest, while a program reads whole lines
_ENDS_A_LINE = re.compile(rb"[\r\n\x03\x04\x15]")  # Enter, ctrl+c, ctrl+d and ctrl+u
_AFTER_ESCAPE_SECONDS = 0.05  # or the next key would read as alt+
_IUTF8 = 0o40000


class Pty:
    """A pseudo-terminal, and the program that `start` runs in it."""

    def __init__(self, holder: Holder, program: Program, rows: int, cols: int) -> None:
        self._holder = holder
        self._program = program
        self.pid = 0
        self._queue: deque[Piece] = deque()
        self._queued = 0
        self._paused_until = self._patient_until = 0.0
        self._line_bytes = 0  # of the line that the kernel is collecting
        # The holder keeps the program's end open too, so that output outlasts the program.
        self.fd, self._end = os.openpty()
        os.set_blocking(self.fd, False)
        modes = termios.tcgetattr(self._end)
        modes[0] |= _IUTF8
        termios.tcsetattr(self._end, termios.TCSANOW, modes)
        self.resize(rows, cols)

    def start(self) -> None:
        program = self._program
        # Opened by name in the new session, which makes it the controlling terminal.
        actions = [
            (os.POSIX_SPAWN_OPEN, 0, os.ttyname(self._end), os.O_RDWR, 0),
            (os.POSIX_SPAWN_DUP2, 0, 1),
            (os.POSIX_SPAWN_DUP2, 0, 2),
            *((os.POSIX_SPAWN_DUP2, fd, target) for target, fd in program.files.items()),
        ]
        self.pid = self._holder.spawn(program.argv, program.env, program.cwd, actions)

    def resize(self, rows: int, cols: int) -> None:
        termios.tcsetwinsize(self.fd, (rows, cols))

    def read(self) -> bytes:
        try:
            return os.read(self.fd, 4096)
        except OSError:
            return b""

    def has_room(self, size: int) -> bool:
        return self._queued + size <= MAX_QUEUED_BYTES

    def write(self, pieces: Sequence[Piece]) -> None:
        if not self.has_room(size := sum(len(piece) for piece in pieces if isinstance(piece, bytes))):
            raise Failure(
                f"nothing was typed: the program has not read its input, and {MAX_QUEUED_BYTES >> 20} MiB may wait"
            )
        self._queue.extend(piece for piece in pieces if piece != b"")
        self._queued += size
        self._patient_until = time.monotonic() + _PATIENCE_SECONDS
        self._flush()

    def write_whole(self, pieces: Sequence[Piece]) -> None:
        """Write, unless the kernel would cut a line short."""
        lengths = [0]
        if self._reads_lines():
            lines = _ENDS_A_LINE.split(b"".join(piece for piece in pieces if isinstance(piece, bytes)))
            lengths = [len(line) - 2 * line.count(b"\x7f") for line in lines]  # a backspace takes one away
            lengths[0] += self._line_bytes
        if max(lengths) > _LONGEST_LINE:
            raise Failure(
                f"nothing was typed: a line has {max(lengths)} bytes, and while the program reads whole lines the "
                f"kernel cuts them at {_LONGEST_LINE}. Split the line, or put the text in a file."
            )
        self.write(pieces)
        self._line_bytes = max(lengths[-1], 0)

    def _reads_lines(self) -> bool:
        return bool(termios.tcgetattr(self._end)[3] & termios.ICANON)

    def hides_input(self) -> bool:
        """Whether nothing will echo a line, as at a password prompt. A line editor clears both of these flags."""
        return self._reads_lines() and not termios.tcgetattr(self._end)[3] & termios.ECHO

    def _flush(self) -> None:
        self._holder.watch(self.fd, None, writing=True)
        while self._queue:
            piece = self._queue[0]
            if (pause := self._paused_until - time.monotonic()) > 0:
                self._holder.later(pause, self._flush)
                return
            if callable(piece):
                self._queue.popleft()
                piece()
            elif piece is None:
                self._pause()
            elif not self._send(piece):
                self._holder.watch(self.fd, self._flush, writing=True)
                return

    def _pause(self) -> None:
        now = time.monotonic()
        if self._reads_lines():  # the program gets a line at a time, however it was typed
            self._queue.popleft()
        elif now < self._patient_until and select.select([self._end], [], [], 0)[0]:
            self._paused_until = now + _PAUSE_SECONDS / 5
        else:
            self._queue.popleft()
            self._paused_until = now + _PAUSE_SECONDS

    def _send(self, piece: bytes) -> bool:
        """Write what fits of the first piece, and say whether any did."""
        try:
            written = os.write(self.fd, piece)
        except BlockingIOError:
            return False
        self._queued -= written
        self._queue.popleft()
        if written < len(piece):
            self._queue.appendleft(piece[written:])
            self._patient_until = time.monotonic() + _PATIENCE_SECONDS
        elif piece == b"\x1b":
            self._paused_until = time.monotonic() + _AFTER_ESCAPE_SECONDS
        return True
