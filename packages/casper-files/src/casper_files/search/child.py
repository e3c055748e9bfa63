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


class Child:
    """A short-lived program with no holder. It writes to a file in memory, so it never waits for us to read."""

    def __init__(self, call: Call, argv: list[str]) -> None:
        self._status: int | None = None
        stdin, feed = os.pipe()
        self._in = io.FileIO(feed, "w")  # with no buffer, whose flush could block after a deadline
        self._out, stderr = storage.nameless(), storage.nameless()
        watched, self._lifeline = os.pipe()
        try:
            files = duplicates([stdin, self._out, stderr, watched])
            self._pid = spawn(call, argv, environment.inherited(call), None, files)
            lifeline.tie(watched, self._pid)  # which it keeps open
        except BaseException:
            self._close()
            raise
        finally:
            for descriptor in (stdin, stderr, watched):
                os.close(descriptor)

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *_: object) -> None:
        if self._status is None:
            os.kill(self._pid, signal.SIGKILL)
            self._wait()
        self._close()

    def finish(self, given: list[bytes]) -> int:
        """Write all of its input, and wait for its exit status."""
        try:
            fcntl.fcntl(self._in, fcntl.F_SETPIPE_SZ, 1 << 20)  # so that we take turns less often
        except OSError:  # the user's pipes are at their limit
            pass
        for data in given:
            while data:
                data = data[self._in.write(data) :]
        self._in.close()
        return self._wait()

    def output(self) -> bytes:
        return os.pread(self._out, os.fstat(self._out).st_size, 0)

    def _wait(self) -> int:
        self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return self._status

    def _close(self) -> None:
        self._in.close()
        os.close(self._lifeline)
        os.close(self._out)
