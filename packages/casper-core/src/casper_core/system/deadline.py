"""A limit on time that also interrupts a regular expression."""

from __future__ import annotations

import time

from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


class _Expired(BaseException):
    """What leaves the block. It is not an Exception, so that no library swallows it."""


class Deadline:
    """A time limit on a `with` block. When it passes, the block is left and `expired` is set.

    It uses SIGALRM, so it limits nothing off the main thread. An alarm that was already set is put back afterwards.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = min(max(seconds, 0.001), 86_400)
        self._ends = time.monotonic() + seconds
        self._running = False
        self.expired = False

    def seconds_left(self) -> float:
        """What remains of the limit, counted from when it was made, for a later block that must keep to it too."""
        return self._ends - time.monotonic()

    def __enter__(self) -> Deadline:
        try:
            self._handler = signal.signal(signal.SIGALRM, self._expire)
        except ValueError:  # off the main thread, as while declarations load, which has a limit of its own
            return self
        self._started = time.monotonic()
        self._running = True
        self._outer, self._interval = signal.setitimer(signal.ITIMER_REAL, self._seconds)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        if not self._running:
            return False
        self._running = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, self._handler)
        if self._outer:
            left = self._outer - (time.monotonic() - self._started)
            signal.setitimer(signal.ITIMER_REAL, max(left, 0.001), self._interval)
        self.expired = kind is _Expired
        return self.expired

    def _expire(self, _number: int, frame: FrameType | None) -> None:
        if frame and frame.f_code in (Deadline.__enter__.__code__, Deadline.__exit__.__code__):
            # Outside the block nothing would catch it, so try again in a moment, unless the block has ended.
            signal.setitimer(signal.ITIMER_REAL, 0.001 if self._running else 0)
        else:
            raise _Expired
