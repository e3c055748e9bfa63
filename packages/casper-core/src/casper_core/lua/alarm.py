"""The last resort against Lua that never comes back.

The prelude's count hook stops every loop of Lua instructions. It cannot stop one slow C function, such as `string.find`
with a bad pattern, and nor can a signal handler, which Python runs only between its own instructions. But lupa
releases the GIL while Lua runs, so another thread can notice, and give up on the thread that is stuck.
"""

from __future__ import annotations

import _thread
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

_SAMPLE_SECONDS = 0.1
_GRACE_SECONDS = 0.5  # lets the hook, which knows the line, act first


class Stuck(Exception):
    """The thread that ran the Lua was abandoned, and its sandbox with it."""


class Alarm:
    """Times one stretch of Lua at a time. Processor time is the measure, so a busy machine trips nothing."""

    def __init__(self) -> None:
        self.in_primitive = False
        self._limits: tuple[float, Callable[[], float]] | None = None
        self._started = self._used = 0.0
        self._watching_in = 0
        self._clock = time.CLOCK_THREAD_CPUTIME_ID

    def set(self, cpu_seconds: float, wall_seconds: Callable[[], float]) -> None:
        self._started, self._used = time.monotonic(), 0.0
        self._limits = cpu_seconds, wall_seconds

    def clear(self) -> None:
        self._limits = None

    def aside(self, action: Callable[[], T]) -> T:
        """Run `action` on a thread that can be left behind, so that this one can carry on without it."""
        done = _thread.allocate_lock()
        done.acquire()
        results: list[T] = []
        errors: list[BaseException] = []

        def work() -> None:
            self._time_this_thread()
            try:
                results.append(action())
            except BaseException as error:
                errors.append(error)
            done.release()

        _thread.start_new_thread(work, ())
        if why := self._watch(lambda: done.acquire(timeout=_SAMPLE_SECONDS)):
            raise Stuck(why)
        if errors:
            raise errors[0]
        return results[0]

    def watch(self, give_up: Callable[[str], object]) -> None:
        """Watch this thread from another, which calls `give_up` to answer in its place and end the process."""
        if self._watching_in != os.getpid():  # threads do not survive a fork
            self._watching_in = os.getpid()
            self._time_this_thread()
            _thread.start_new_thread(lambda: give_up(self._watch(lambda: time.sleep(_SAMPLE_SECONDS))), ())

    def _watch(self, finished: Callable[[], object]) -> str:
        before = None
        while not finished():
            now = self._cpu_seconds()
            if not (limits := self._limits):
                before = None
                continue
            if not self.in_primitive and before is not None:
                self._used += now - before
            before = now
            if self._used > limits[0] + _GRACE_SECONDS:
                return f"did not end within {limits[0]:g} s of processor time"
            if time.monotonic() - self._started > limits[1]():
                return f"did not end within {limits[1]():g} s"
        return ""

    def _time_this_thread(self) -> None:
        self._clock = time.pthread_getcpuclockid(_thread.get_ident())

    def _cpu_seconds(self) -> float:
        try:
            return time.clock_gettime(self._clock)
        except OSError:  # it has just finished
            return 0.0
