"""Entering the jail before the call has come, without changing its answer.

A jail follows from the settings, the environment, and the files that were looked at to plan it. Only the files can
change under a waiting process. So each look is recorded, and the jail is used only if all would go as they did. A new
grant, a frozen file that the person has replaced, or a new toolchain then holds from the next call.

The looks are caught at `os`, and not reported by the planner, so that no rule of the jail can forget to.
"""

from __future__ import annotations

import builtins
import os
import select
import stat
import time

from casper_core.errors import Failure
from casper_core.process.confined import JailedFork
from casper_jail import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from casper_core.call import Call

# The functions that tell what a name is, and those that tell what it holds.
_NAMING = ((os, "access"), (os, "readlink"))
_READING = (
    *((os, name) for name in ("stat", "lstat", "open", "listdir", "scandir")),
    (builtins, "open"),
    (paths, "libc"),
)
TICK_SECONDS = 0.02  # two writes within a tick of the kernel's clock can leave the same time
_lstat = os.lstat


class Ahead:
    """The policy of `call` and a fork inside it, kept for a later call with the same settings."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self.looks = Looks()
        try:
            with self.looks:
                if call.policy:
                    call.fork = JailedFork(call, call.policy)
        except (Failure, OSError):  # the call meets the same, and says so
            pass

    def hand_to(self, call: Call) -> bool:
        """Give both to `call`, if it would have made the same."""
        if self._call.fork and self.looks.still_hold():
            call.fork, self._call.fork = self._call.fork, None
            call.act_in(call.fork.policy)
        self._call.leave_jail()
        return bool(call.fork)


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
        self._originals = [(owner, name, getattr(owner, name)) for owner, name in (*_NAMING, *_READING)]
        for owner, name, function in self._originals:
            setattr(owner, name, self._recorded(function, (owner, name) in _READING))

    def __exit__(self, *_: object) -> None:
        self._restore()
        self._summarise()

    def _restore(self) -> None:
        for owner, name, function in self._originals:
            setattr(owner, name, function)

    def _recorded(self, function: Callable[..., Any], reads: bool) -> Callable[..., Any]:
        def look(*args: Any, **options: Any) -> Any:
            if os.getpid() != self._owner:  # a fork, which never leaves the block
                self._restore()
            else:
                for path in args:
                    if isinstance(path, (str, bytes, os.PathLike)):
                        self._note(os.fsdecode(path), reads)
            return function(*args, **options)

        return look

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
            self._note(os.path.realpath(path), reads)
        elif reads and abs(time.time() - stamp[-1] / 1e9) < TICK_SECONDS:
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
