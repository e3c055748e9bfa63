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


class Stretch:
    """One run of Lua, on this thread. Processor time is its measure, so a busy machine trips nothing."""

    def __init__(self, cpu_seconds: float, wall_seconds: Callable[[], float]) -> None:
        self.thread = _thread.get_ident()
        self.in_primitive = False
        self._cpu_seconds = cpu_seconds
        self._wall_seconds = wall_seconds
        self._clock = time.pthread_getcpuclockid(self.thread)
        self._started = time.monotonic()
        self._sampled: float | None = None
        self._used = 0.0

    def overdue(self) -> str:
        """Take a sample, and say which limit has been passed, if any."""
        try:
            now = time.clock_gettime(self._clock)
        except OSError:  # the thread has just finished
            return ""
        if self._sampled is not None and not self.in_primitive:
            self._used += now - self._sampled
        self._sampled = now
        if self._used > self._cpu_seconds + _GRACE_SECONDS:
            return f"did not end within {self._cpu_seconds:g} s of processor time"
        if time.monotonic() - self._started > self._wall_seconds():
            return f"did not end within {self._wall_seconds():g} s"
        return ""


class Alarm:
    def __init__(self) -> None:
        self.stretch: Stretch | None = None
        self._watching_in = 0

    def aside(self, action: Callable[[], T]) -> T:
        """Run `action` on a thread that can be left behind, so that this one can carry on without it."""
        done = _thread.allocate_lock()
        done.acquire()
        results: list[T] = []
        errors: list[BaseException] = []

        def work() -> None:
            try:
                results.append(action())
            except BaseException as error:
                errors.append(error)
            done.release()

        if why := self._watch(_thread.start_new_thread(work, ()), lambda: done.acquire(timeout=_SAMPLE_SECONDS)):
            raise Stuck(why)
        if errors:
            raise errors[0]
        return results[0]

    def watch(self, give_up: Callable[[str], object]) -> None:
        """Watch this thread from another, which calls `give_up` to answer in its place and end the process."""
        if self._watching_in != os.getpid():  # threads do not survive a fork
            self._watching_in = os.getpid()
            thread = _thread.get_ident()
            _thread.start_new_thread(lambda: give_up(self._watch(thread, lambda: time.sleep(_SAMPLE_SECONDS))), ())

    def _watch(self, thread: int, finished: Callable[[], object]) -> str:
        while not finished():
            if (stretch := self.stretch) and stretch.thread == thread and (why := stretch.overdue()):
                return why
        return ""
