"""A program that runs only while its `with` block does, even if casper is killed."""

from __future__ import annotations

import _signal  # `signal` imports enum, which is slow
import fcntl
import os
import select

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_PIPE_BYTES = 1 << 20


class Child:
    def __init__(self, argv: list[str]) -> None:
        self.status: int | None = None
        watched, self._lifeline = os.pipe()
        self._out, out = os.pipe()
        self._err, err = os.pipe()
        try:
            self._pid = os.posix_spawn(
                argv[0],
                argv,
                os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate((watched, out, err))],
                setsigdef=[_signal.SIGPIPE, _signal.SIGIO],
            )
            # When the other end of its stdin closes, as it does however casper dies, Linux sends it a fatal SIGIO.
            fcntl.fcntl(watched, fcntl.F_SETOWN, self._pid)
            fcntl.fcntl(watched, fcntl.F_SETFL, os.O_ASYNC)
        except BaseException:
            self._close()
            raise
        finally:
            for end in (watched, out, err):
                os.close(end)

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *_: object) -> None:
        if self.status is None:
            os.kill(self._pid, _signal.SIGKILL)
            self._reap()
        self._close()

    def output(self, complain: Callable[[str], None]) -> Iterator[bytes]:
        """Pieces of stdout until the program ends. Each line of stderr goes to `complain`."""
        poll = select.poll()
        poll.register(self._out)
        poll.register(self._err)
        streams, unfinished = 2, b""
        while streams:
            for stream, _ in poll.poll():
                if not (data := os.read(stream, _PIPE_BYTES)):
                    poll.unregister(stream)
                    streams -= 1
                elif stream == self._err:
                    *lines, unfinished = (unfinished + data).split(b"\n")
                    for line in lines:
                        complain(os.fsdecode(line))
                else:
                    yield data
        self._reap()

    def _reap(self) -> None:
        try:
            self.status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        except ChildProcessError:  # casper's parent left SIGCHLD ignored
            self.status = 0

    def _close(self) -> None:
        for end in (self._lifeline, self._out, self._err):
            os.close(end)
