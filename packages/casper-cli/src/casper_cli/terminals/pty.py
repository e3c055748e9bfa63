"""The holder's end of a pseudo-terminal. Input waits in a queue, so a program that does not read blocks nobody."""

from __future__ import annotations

import os
import termios
import time
from collections import deque
from typing import TYPE_CHECKING

from casper_core.errors import Failure
from casper_core.shell.script import COMMAND_FD

if TYPE_CHECKING:
    from casper_cli.terminals.program import Program
    from casper_core.process.holder import Holder

MAX_QUEUED_BYTES = 4 << 20
_AFTER_ESCAPE_SECONDS = 0.05  # or the next key would read as alt+
_IUTF8 = 0o40000


class Pty:
    """A pseudo-terminal, and the program that `start` runs in it."""

    def __init__(self, holder: Holder, program: Program, files: list[int], rows: int, cols: int) -> None:
        self._holder = holder
        self._program = program
        self._files = files
        self.pid = 0
        self._queue: deque[bytes] = deque()
        self._queued = 0
        self._paused_until = 0.0
        # The holder keeps the program's end open too, so that output outlasts the program.
        self.fd, self._end = os.openpty()
        os.set_blocking(self.fd, False)
        modes = termios.tcgetattr(self._end)
        modes[0] |= _IUTF8
        termios.tcsetattr(self._end, termios.TCSANOW, modes)
        self.resize(rows, cols)

    def start(self) -> None:
        program = self._program
        env = {name: value for name, value in program.env.items() if name not in ("LINES", "COLUMNS")}
        # Opened by name in the new session, which makes it the controlling terminal.
        actions = [
            (os.POSIX_SPAWN_OPEN, 0, os.ttyname(self._end), os.O_RDWR, 0),
            (os.POSIX_SPAWN_DUP2, 0, 1),
            (os.POSIX_SPAWN_DUP2, 0, 2),
            *((os.POSIX_SPAWN_DUP2, fd, COMMAND_FD) for fd in self._files),
        ]
        env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.pid = self._holder.spawn(program.argv, env, program.cwd, actions)

    def resize(self, rows: int, cols: int) -> None:
        termios.tcsetwinsize(self.fd, (rows, cols))

    def read(self) -> bytes:
        try:
            return os.read(self.fd, 4096)
        except OSError:
            return b""

    def has_room(self, size: int) -> bool:
        return self._queued + size <= MAX_QUEUED_BYTES

    def write(self, pieces: list[bytes]) -> None:
        if not self.has_room(size := sum(map(len, pieces))):
            raise Failure(
                f"nothing was typed: the program has not read its input, and {MAX_QUEUED_BYTES >> 20} MiB may wait"
            )
        self._queue.extend(filter(None, pieces))
        self._queued += size
        self._flush()

    def _flush(self) -> None:
        self._holder.watch(self.fd, None, writing=True)
        while self._queue:
            if (pause := self._paused_until - time.monotonic()) > 0:
                self._holder.later(pause, self._flush)
                return
            try:
                written = os.write(self.fd, self._queue[0])
            except BlockingIOError:
                self._holder.watch(self.fd, self._flush, writing=True)
                return
            self._queued -= written
            piece = self._queue.popleft()
            if written < len(piece):
                self._queue.appendleft(piece[written:])
            elif piece == b"\x1b":
                self._paused_until = time.monotonic() + _AFTER_ESCAPE_SECONDS
