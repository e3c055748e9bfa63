"""One program under a holder: the holder's side, and casper's wait for it."""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_core.process.holder import ENDING_SECONDS, Work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from casper_core.process.channel import Message
    from casper_core.process.holder import Holder, Launched

    Sinks = Mapping[int, Callable[[bytes], object]]

CHUNK_BYTES = 1 << 16
_PIPE_BYTES = 1 << 20  # the most that a pipe can be made to hold
# Time for `cmd &` or `>(tee log)` to finish before it is counted as left running.
_LINGER_SECONDS = 0.15


class Command(Work):
    """`files` are the program's descriptors, from 0 up. It tells casper `{"status", "survivors", "why"}`."""

    def __init__(
        self, holder: Holder, argv: Sequence[str], env: Mapping[str, str], cwd: str, files: Sequence[int]
    ) -> None:
        self.holder = holder
        self.status: int | None = None
        self._pid = holder.spawn(argv, env, cwd, [(os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate(files)])
        for fd in set(files) - {0}:
            os.close(fd)

    def exited(self, pid: int, status: int) -> None:
        if pid == self._pid and self.status is None:
            self.status = status
            self.holder.later(_LINGER_SECONDS, self._report_survivors)

    def finished(self) -> None:
        self._report(survivors=False)

    def _report_survivors(self) -> None:
        if not self.holder.ending:
            self._report(survivors=True)

    def _report(self, survivors: bool) -> None:
        if not self.holder.parent.closed:
            self.holder.parent.send({"status": self.status, "survivors": survivors, "why": self.holder.ending})


def follow(holder: Launched, sinks: Sinks, seconds: float) -> Message:
    """Pass each pipe's bytes to its sink until the program exits, or is ended after `seconds`.

    It is the exit that counts and not the end of the output, which a background child may hold open for ever.
    """
    deadline = time.monotonic() + seconds
    timed_out = False
    pipes = list(sinks)
    for fd in pipes:
        os.set_blocking(fd, False)
    while not holder.inbox and not holder.closed:
        if time.monotonic() >= deadline:
            if timed_out:
                break
            timed_out, deadline = True, time.monotonic() + ENDING_SECONDS + 1
            holder.send({"end": "timeout"})
        for fd in holder.wait(deadline - time.monotonic(), *pipes):
            if drain(fd, sinks[fd], CHUNK_BYTES):
                pipes.remove(fd)
    for fd in pipes:
        drain(fd, sinks[fd])
    outcome = holder.inbox.pop(0) if holder.inbox else {"why": "timeout" if timed_out else "holder"}
    if "error" in outcome:
        raise Failure(outcome["error"])
    return outcome


def drain(fd: int, sink: Callable[[bytes], object], most: int = _PIPE_BYTES) -> bool:
    """Pass on what a pipe holds now, and say whether it has ended."""
    while most > 0:
        try:
            data = os.read(fd, CHUNK_BYTES)
        except BlockingIOError:
            break
        if not data:
            return True
        sink(data)
        most -= CHUNK_BYTES
    return False


def describe(status: int | None) -> dict[str, Any]:
    """An exit status as `code`, or as the name of a `signal`."""
    if status is None or status >= 0:
        return {"code": status}
    import signal

    return {"signal": signal.Signals(-status).name if -status in list(signal.Signals) else str(-status)}
