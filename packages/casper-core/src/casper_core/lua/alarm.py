"""A watchdog for Lua that never returns.

The prelude's count hook stops every loop of Lua instructions. It cannot stop one slow C function, such as `string.find`
with a bad pattern, and nor can a signal handler, which Python runs only between its own instructions. But lupa
releases the GIL while Lua runs, so another thread can notice, and give up on the thread that is stuck.
"""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_core.system.cpython import new_lock, start_thread, thread_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

_SAMPLE_SECONDS = 0.1
_GRACE_SECONDS = 0.5  # lets the hook, which knows the line, act first


class Overdue(Failure):
    """Lua that was stopped at its limit of time."""


class Stuck(Exception):
    """Lua that passed its limit and could not be stopped. Its thread and its interpreter are abandoned."""


class Timer:
    """The time used by one run of Lua on this thread. It counts processor time, so a busy machine trips nothing.

    The thread itself marks where each primitive starts and ends. A primitive that makes many system calls can keep the
    watchdog from running at all, so samples would charge its time to Lua.
    """

    def __init__(self, cpu_seconds: float, wall_seconds: Callable[[], float]) -> None:
        self.thread = thread_id()
        self._cpu_seconds = cpu_seconds
        self._wall_seconds = wall_seconds
        self._clock = time.pthread_getcpuclockid(self.thread)
        self._started = time.monotonic()
        self._used = 0.0
        self._zero: float | None = time.thread_time()  # the clock, less Lua's time; None during a primitive

    def pause(self) -> None:
        if self._zero is not None:
            self._used, self._zero = time.thread_time() - self._zero, None

    def resume(self) -> None:
        self._zero = time.thread_time() - self._used

    def overdue(self) -> str:
        """The limit that has been passed, if any."""
        try:
            now = time.clock_gettime(self._clock)  # read before `_zero`, which only ever grows
        except OSError:  # the thread has just finished
            return ""
        if (zero := self._zero) is not None and now - zero > self._cpu_seconds + _GRACE_SECONDS:
            return f"did not end within {self._cpu_seconds:g} s of processor time"
        if time.monotonic() - self._started > (limit := self._wall_seconds()):
            return f"did not end within {limit:g} s"
        return ""


class Alarm:
    """The watchdog of one interpreter. `timer` is that of the Lua that is running, if any."""

    def __init__(self) -> None:
        self.timer: Timer | None = None
        self._watching_pid = 0

    def aside(self, action: Callable[[], T]) -> T:
        """Run `action` on a thread that can be left behind, so that this one can carry on without it."""
        done = new_lock()
        done.acquire()
        results: list[T] = []
        errors: list[BaseException] = []
        threads: list[int] = []

        def work() -> None:
            threads.append(thread_id())
            try:
                results.append(action())
            except BaseException as error:
                errors.append(error)
            done.release()

        start_thread(work)
        if why := self._watch(threads, lambda: done.acquire(timeout=_SAMPLE_SECONDS)):
            raise Stuck(why)
        if errors:
            raise errors[0]
        return results[0]

    def watch(self, give_up: Callable[[str], object]) -> None:
        """Watch this thread from another, which calls `give_up` to answer in its place and end the process."""
        if self._watching_pid != os.getpid():  # threads do not survive a fork
            self._watching_pid = os.getpid()
            threads = [thread_id()]
            start_thread(lambda: give_up(self._watch(threads, lambda: time.sleep(_SAMPLE_SECONDS))))

    def _watch(self, threads: list[int], finished: Callable[[], object]) -> str:
        """The limit that Lua on one of `threads` has passed, or nothing once `finished()` is true."""
        while not finished():
            if (timer := self.timer) and timer.thread in threads and (why := timer.overdue()):
                return why
        return ""
