"""Where jailed programs can write now, and when they could before. It tells their doings from the user's.

A *lease* is a file that stands from before a program starts until what it did has been checked. The process that
started the program keeps it locked. A *mark* has the first and the last time at which a path was leased.
"""

from __future__ import annotations

import marshal
import os
import time

from casper_jail.cpython import libc, sha256
from casper_jail.paths import beneath, read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TICK = 20_000_000  # nanoseconds by which a file's time may lag behind the clock
_EXCLUSIVE, _SHARED, _AT_ONCE = 2, 1, 4


class Lease:
    """Programs of `project` can write `writable`, but for `frozen`: mount points, each with its inode.

    `opened` are the paths that their grants name, `since` is when the first started, and `keeper` is their parent.
    """

    def __init__(self, file: str, fields: dict[str, Any]) -> None:
        self.file = file
        self.project: str = fields["project"]
        self.writable: list[str] = fields["writable"]
        self.opened: list[str] = fields["opened"]
        self.frozen: dict[str, int] = fields["frozen"]
        self.since: int = fields["since"]
        self.keeper: str = fields["keeper"]
        self._lock = -1

    @classmethod
    def take(cls, store: str, project: str, writable: list[str], opened: list[str], frozen: dict[str, int]) -> Lease:
        fields: dict[str, Any] = {"project": project, "writable": writable, "opened": opened, "frozen": frozen}
        fields |= {"since": time.time_ns(), "keeper": this_process()}
        lease = cls(f"{store}/guard/leases/{os.urandom(8).hex()}", fields)
        for path in writable:
            if not os.access(mark := _mark(store, path), os.F_OK):
                os.close(create(f"{mark}/first"))
        lease._lock = create(draft := lease.file + ".new")
        lock(lease._lock)
        os.write(lease._lock, marshal.dumps(fields))
        os.rename(draft, lease.file)
        return lease

    def could_change(self, path: str) -> bool:
        """A mount goes when the user replaces the file beneath it, and never held that file's other names."""
        if not beneath(path, self.writable):
            return False
        try:
            holds = any(
                beneath(path, [point]) and os.lstat(point).st_ino == self.frozen[point] for point in self.frozen
            )
            return not holds or (os.path.isfile(path) and os.lstat(path).st_nlink > 1)
        except OSError:
            return True

    def last_kept(self) -> int:
        """When its keeper last showed that it was alive."""
        try:
            return os.stat(self.file).st_mtime_ns
        except OSError:
            return 0

    def is_abandoned(self) -> bool:
        """Whether the process that took it has died."""
        try:
            fd = os.open(self.file, os.O_RDONLY)
        except OSError:
            return False
        try:
            libc("flock", fd, _SHARED | _AT_ONCE)
        except OSError:
            return False
        finally:
            os.close(fd)
        return True

    def end(self, store: str) -> None:
        for path in self.writable:
            try:
                os.utime(_mark(store, path))
            except OSError:  # the store has been deleted
                pass
        try:
            os.unlink(self.file)
        except FileNotFoundError:
            pass
        self.forget()

    def forget(self) -> None:
        if self._lock >= 0:
            os.close(self._lock)
            self._lock = -1


def standing(store: str) -> list[Lease]:
    try:
        files = [f"{store}/guard/leases/{name}" for name in os.listdir(f"{store}/guard/leases") if "." not in name]
    except OSError:
        return []
    return [Lease(file, fields) for file in files if isinstance(fields := load(file), dict)]


def this_process() -> str:
    """Its namespace and id, so that another container does not take the id for one of its own."""
    return f"{os.readlink('/proc/self/ns/pid')} {os.readlink('/proc/self')}"


def projects(store: str) -> list[str]:
    return [lease.project for lease in standing(store)]


def is_users_own(store: str, path: str) -> bool:
    """Whether no jailed program can have made the file or link at the real path `path` as it is now.

    Its change time, which nobody can set, must fall before or after all leases of the directories above it. That is
    remembered, since the next lease will hide it.
    """
    try:
        found = os.lstat(path)
    except OSError:
        return False
    changed = found.st_ctime_ns
    if os.access(verdict := f"{store}/guard/pointers/{key(f'{path} {found.st_ino} {changed}')}", os.F_OK):
        return True
    if any(beneath(path, lease.writable) and lease.since < changed + TICK for lease in standing(store)):
        return False
    place, between = path, False
    while place != "/":
        mark = _mark(store, place := os.path.dirname(place))
        try:
            first, last = os.stat(f"{mark}/first").st_mtime_ns, os.stat(mark).st_mtime_ns
        except OSError:
            continue
        if first <= changed <= last:
            return False
        between |= changed > last
    if between:
        try:
            os.close(create(verdict))
        except OSError:
            pass
    return True


def key(text: str) -> str:
    return sha256(os.fsencode(text))[:24]


def create(path: str) -> int:
    """Open a file of the store for writing, and make its directories."""
    try:
        return os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    except FileNotFoundError:
        make_directory(os.path.dirname(path))
        return os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)


def make_directory(path: str) -> None:
    """Unlike `os.makedirs`, this makes those above it private too."""
    if not os.path.isdir(above := os.path.dirname(path)):
        make_directory(above)
    os.makedirs(path, 0o700, exist_ok=True)


def lock(fd: int) -> None:
    while True:
        try:
            libc("flock", fd, _EXCLUSIVE)
            return
        except InterruptedError:
            pass


def load(path: str) -> Any:
    """The value in a file of the store. None if it is missing or damaged."""
    try:
        return marshal.loads(read_file(path, 1 << 30))
    except (EOFError, ValueError, TypeError):
        return None


def _mark(store: str, path: str) -> str:
    return f"{store}/guard/marks/{key(path)}"
