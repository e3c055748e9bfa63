"""Entering the jail before the call has come, without changing its answer.

A jail follows from the settings, the environment, and the files that were looked at to plan it. Only the files can
change under a waiting process. So each look is recorded, and the jail is used only if all would go as they did. A new
grant, a frozen file that the person has replaced, or a new toolchain then holds from the next call.
"""

from __future__ import annotations

import os
import select
import stat
import time

from casper_core.errors import Failure
from casper_core.process.confined import JailedFork
from casper_core.process.glance import reader
from casper_core.process.looking import LOOKS, watch
from casper_jail import paths
from casper_jail.cpython import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from casper_core.call import Call

_TICK_SECONDS = 0.02  # two writes within a tick of the kernel's clock can leave the same time
# Calls that come faster than these would only wait: for warming, and for a jail that most of them do not need.
_BUSY_SECONDS, _IDLE_SECONDS = 0.003, 0.1
_MADV_POPULATE_WRITE = 23
_STACK_BYTES = 8 << 20  # a thread's, of which little is in use
_lstat = os.lstat


class Ahead:
    """The policy of `call` and forks inside it, kept for a later call with the same settings.

    `comes_within` waits some seconds for that call, and says whether it has come.
    """

    def __init__(self, call: Call, comes_within: Callable[[float], bool]) -> None:
        self._call = call
        self._enter_narrowly()
        if not self._looks.settled and not comes_within(_TICK_SECONDS):
            call.leave_jail()
            call.act_in(None)
            self._enter_narrowly()
        if not comes_within(_BUSY_SECONDS):
            _warm(call, call.reader)
        if call.settings.jailed and not comes_within(_IDLE_SECONDS):
            import casper_jail.network.gateway  # noqa: F401

            with (looks := Looks()):
                call.fork = JailedFork(call, call.policy) if call.policy else None
            if call.fork:
                _warm(call, call.fork)
                call.fork.is_current = looks.still_hold

    def _enter_narrowly(self) -> None:
        with (looks := Looks()):
            self._call.reader = reader(self._call)
        self._looks = looks

    def hand_to(self, call: Call) -> bool:
        """Give all to `call`, if it would have had the same policy."""
        ahead = self._call
        if held := self._looks.still_hold():
            call.act_in(ahead.act_in(None))
            call.fork, call.reader, ahead.fork, ahead.reader = ahead.fork, ahead.reader, None, None
        ahead.leave_jail()
        return held


def _warm(call: Call, fork: JailedFork | None) -> None:
    """Have this process and `fork` copy the pages that they share. On first use, that takes half of a small call."""
    with open("/proc/self/maps", "rb") as file:
        spans = [[int(end, 16) for end in line.split()[0].split(b"-")] for line in file if b" rw-p " in line]
    regions = [(start, end - start) for start, end in spans if end - start < _STACK_BYTES]
    if fork and fork.offer(call, _copy_pages, (regions,)):
        fork.serve(call)
    _copy_pages(call, regions)


def _copy_pages(call: Call, regions: list[tuple[int, int]]) -> None:
    for start, size in regions:
        try:
            libc("madvise", start, size, _MADV_POPULATE_WRITE)
        except OSError:  # it is gone, or this is before Linux 5.14
            pass


class Looks:
    """What the code in a `with` block saw of the file system."""

    def __init__(self) -> None:
        self._seen: dict[tuple[str, bool], tuple[int, ...] | None] = {}
        self._absent: list[bytes] = []
        self._present: list[tuple[bytes, bool, tuple[int, ...]]] = []
        self.settled = True  # or a file was so new that a change to it might not show
        self._owner = os.getpid()
        self._mounts = select.poll()
        self._table = open("/proc/self/mountinfo", "rb", buffering=0)  # noqa: SIM115
        self._mounts.register(self._table, select.POLLPRI)

    def __enter__(self) -> None:
        self._restore = watch(self._look, [*LOOKS, (paths, "libc")])

    def __exit__(self, _kind: object, error: object, _trace: object) -> bool:
        """A failure is dropped: the call meets it again, and says so."""
        self._restore()
        self._summarise()
        return isinstance(error, (Failure, OSError))

    def _look(self, name: str, function: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if os.getpid() != self._owner:  # a fork, which never leaves the block
            self._restore()
        else:
            for path in args:
                if isinstance(path, (str, bytes, os.PathLike)):
                    self._note(os.fsdecode(path), reads=name not in ("access", "readlink"))
        return function(*args, **options)

    def still_hold(self) -> bool:
        if not self.settled or self._mounts.poll(0):
            return False
        if any(os.access(path, os.F_OK, follow_symlinks=False) for path in self._absent):
            return False
        return all(_stamp(path, reads) == stamp for path, reads, stamp in self._present)

    def _note(self, path: str, reads: bool) -> None:
        if not path.startswith("/") or path.startswith("/proc/") or (path, reads) in self._seen:
            return
        stamp = self._seen[path, reads] = _stamp(path, reads)
        if not stamp:
            self._note(os.path.dirname(path), False)
        elif stat.S_ISLNK(stamp[0]):
            self._note(paths.resolve(path) or "/", reads)
        elif reads and abs(time.time() - stamp[-1] / 1e9) < _TICK_SECONDS:
            self.settled = False

    def _summarise(self) -> None:
        """Leave out the looks that others imply, since a call waits for each that is left."""
        for (path, reads), stamp in self._seen.items():
            if not stamp:
                if self._seen.get((os.path.dirname(path), False), True):
                    self._absent.append(os.fsencode(path))
            elif reads or (path, True) not in self._seen:
                self._present.append((os.fsencode(path), reads, stamp))


def _stamp(path: str | bytes, reads: bool) -> tuple[int, ...] | None:
    """What changes when `path` is replaced or, if it `reads`, written. A link's inode number may be used again."""
    try:
        found = _lstat(path)
    except OSError:
        return None
    if reads or not stat.S_ISDIR(found.st_mode):
        return found.st_mode, found.st_ino, found.st_dev, found.st_ctime_ns
    return found.st_mode, found.st_ino, found.st_dev, found.st_uid, found.st_gid
