"""A program that runs only while its `with` block does, even if casper is killed."""

from __future__ import annotations

import fcntl
import io
import os

from casper_core.process import environment, lifeline
from casper_core.process.spawning import duplicates, spawn
from casper_core.system import storage
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call

_PIECES = 1024  # the most that one write takes


class Child:
    """A short-lived program with no holder, and one `pipe` to it, so that neither side can wait on the other for ever.

    Given a descriptor as `stdin`, it writes to the pipe. Otherwise it reads that, and writes to a file in memory.
    """

    def __init__(self, call: Call, argv: list[str], stdin: int | None = None) -> None:
        self._status: int | None = None
        reading, writing = os.pipe()
        # With no buffer, whose flush could block after a deadline.
        self.pipe = io.FileIO(writing, "w") if stdin is None else io.FileIO(reading)
        self._out, stderr = storage.nameless(), storage.nameless()
        watched, self._lifeline = os.pipe()
        try:
            files = duplicates([*((reading, self._out) if stdin is None else (stdin, writing)), stderr, watched])
            self._pid = spawn(call, argv, environment.inherited(call), None, files)
            lifeline.tie(watched, self._pid)  # which it keeps open
        except BaseException:
            self._close()
            raise
        finally:
            for descriptor in (reading if stdin is None else writing, stderr, watched):
                os.close(descriptor)
        try:
            fcntl.fcntl(self.pipe, fcntl.F_SETPIPE_SZ, 1 << 20)  # so that we take turns less often
        except OSError:  # the user's pipes are at their limit
            pass

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *_: object) -> None:
        if self._status is None:
            os.kill(self._pid, signal.SIGKILL)
            self.wait()
        self._close()

    def feed(self, given: list[bytes]) -> None:
        for start in range(0, len(given), _PIECES):
            written = os.writev(self.pipe.fileno(), pieces := given[start : start + _PIECES])
            rest = memoryview(b"".join(pieces))[written:] if written < sum(map(len, pieces)) else b""  # after a signal
            while rest:
                rest = rest[self.pipe.write(rest) :]
        self.pipe.close()

    def wait(self) -> int:
        self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return self._status

    def output(self) -> bytes:
        return os.pread(self._out, os.fstat(self._out).st_size, 0)

    def _close(self) -> None:
        self.pipe.close()
        os.close(self._lifeline)
        os.close(self._out)
