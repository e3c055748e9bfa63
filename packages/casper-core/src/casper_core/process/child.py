"""A program that runs only while its `with` block does, even if casper is killed."""

from __future__ import annotations

import os
import resource

from casper_core.process import lifeline
from casper_core.process.spawning import duplicates, spawn
from casper_core.system import storage
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call

_MOST_MEMORY = 2 << 30


class Child:
    """A short-lived program with no holder. It writes to files in memory, so it never waits for us to read."""

    def __init__(self, call: Call, argv: list[str]) -> None:
        self._status: int | None = None
        watched, self._lifeline = os.pipe()
        self._out = storage.nameless()
        self._err = storage.nameless()
        try:
            self._pid = spawn(call, argv, os.environ, None, duplicates([watched, self._out, self._err]))
            lifeline.tie(watched, self._pid)  # which it keeps open, as its stdin
        except BaseException:
            self._close()
            raise
        finally:
            os.close(watched)
        try:  # ripgrep reads on and on in an ignore file that is a link to /dev/zero
            resource.prlimit(self._pid, resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
            resource.prlimit(self._pid, resource.RLIMIT_CORE, (0, 0))
        except OSError:  # it has ended, or has a lower limit
            pass

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *_: object) -> None:
        if self._status is None:
            os.kill(self._pid, signal.SIGKILL)
            self.wait()
        self._close()

    def wait(self) -> int:
        self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return self._status

    def output(self) -> bytes:
        """All that it has written so far."""
        return _contents(self._out)

    def errors(self) -> bytes:
        return _contents(self._err)

    def _close(self) -> None:
        for end in (self._lifeline, self._out, self._err):
            os.close(end)


def _contents(descriptor: int) -> bytes:
    return os.pread(descriptor, os.fstat(descriptor).st_size, 0)
