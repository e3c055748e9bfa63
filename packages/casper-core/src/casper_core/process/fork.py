"""The one way to run Python in another process: a fork, with a channel to it, that dies with its parent."""

from __future__ import annotations

import os

from casper_core.process.channel import Channel
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    Start = Callable[[Callable[[], object]], int]


def _fork(prepare: Callable[[], object]) -> int:
    if not (pid := os.fork()):
        prepare()
    return pid


class Fork(Channel):
    """The parent's end of a fork that runs `work` and exits. Closing it kills the fork.

    `start` is like `os.fork`, but the child has first run what it is given. A jail brings its own.
    """

    outlives = False  # then neither closing it nor the parent's death kills it

    def __init__(self, work: Callable[[Parent], object], start: Start = _fork) -> None:
        if not self.outlives:
            from casper_core.process import lifeline  # it loads a library, which a plain command is spared
        fds: list[int] = []

        def prepare() -> None:
            if not self.outlives:
                lifeline.tie(watched, os.getpid())
            _close(incoming, outgoing, self._held)

        parent = os.getpid()
        try:
            for _ in range(3):
                fds += os.pipe()
            incoming, up, down, outgoing, watched, self._held = fds
            self.pid = start(prepare)
            if not self.pid:
                work(Parent(down, up, watched))
                os._exit(0)
        except BaseException:
            if os.getpid() != parent:
                os._exit(1)
            _close(*fds)
            raise
        _close(up, down, watched)
        super().__init__(incoming, outgoing)

    def close(self) -> None:
        super().close()
        os.close(self._held)

    def has_ended(self) -> bool:
        return bool(os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def reap(self) -> int:
        """Kill it if it lives, and return its exit status, or minus its signal."""
        os.kill(self.pid, signal.SIGKILL)
        self.close()
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


class Parent(Channel):
    """The fork's end."""

    def __init__(self, incoming: int, outgoing: int, watched: int) -> None:
        super().__init__(incoming, outgoing)
        self.lifeline = watched

    def detach(self, keep: Sequence[int]) -> None:
        """Leave the parent's session, and all its descriptors but `keep`."""
        os.setsid()
        null = os.open(os.devnull, os.O_RDWR)
        for fd in {0, 1, 2} - {*keep}:
            os.dup2(null, fd)
        for fd in {*map(int, os.listdir("/proc/self/fd"))} - {self.incoming, self.outgoing, self.lifeline, *keep}:
            if fd > 2:
                os.closerange(fd, fd + 1)  # which, unlike close, does not mind that the listing's own has gone


def _close(*fds: int) -> None:
    for fd in fds:
        os.close(fd)
