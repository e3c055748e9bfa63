"""The project that a call works in, and the folder in which the history keeps what belongs to it."""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_core.system import directories, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call

WAIT_SECONDS = 120.0  # another process may be making a first copy
_depths: dict[tuple[int, str], int] = {}  # how many blocks hold each lock, by process and folder


def history_directory() -> str:
    return f"{directories.state()}/history"


def read_counter() -> tuple[int, int] | None:
    """The next id, and when the whole history was last swept."""
    try:
        number, swept = map(int, storage.read(f"{history_directory()}/counter").split())
    except (OSError, ValueError):
        return None
    return number, swept


def holds_home(path: str) -> bool:
    return os.path.join(os.path.realpath(directories.home()), "").startswith(os.path.join(path, ""))


def root_of(call: Call) -> str:
    """The jail's root or the call's directory, widened to its repository's work tree."""
    if policy := call.policy:
        return policy.top if policy.covers(policy.granted, policy.top) else policy.root
    from casper_jail.repository import work_tree

    return work_tree(os.path.realpath(call.cwd))


def key_of(root: str) -> str:
    return storage.sha256(os.fsencode(root))[:24]


class Project:
    """One project's folder. As a `with` block, which can nest, it is the lock on all that the folder holds."""

    def __init__(self, key: str, waits: bool = True) -> None:
        if not key.isalnum():  # a jailed fork may have named it
            raise Failure(f"{key!r} is not a project of the history")
        self.key = key
        self.folder = f"{history_directory()}/projects/{key}"
        self._seconds = WAIT_SECONDS if waits else 0
        self._descriptor: int | None = None

    def make(self) -> str:
        if not os.path.isdir(self.folder):
            directories.make_private(history_directory())
            os.makedirs(self.folder, 0o700, exist_ok=True)
        return self.folder

    def __enter__(self) -> Project:
        held = os.getpid(), self.folder
        if not _depths.get(held):
            self._descriptor = self._lock()
        _depths[held] = _depths.get(held, 0) + 1
        return self

    def __exit__(self, *_: object) -> None:
        held = os.getpid(), self.folder
        _depths[held] -= 1
        if not _depths[held] and self._descriptor is not None:
            os.close(self._descriptor)

    def _lock(self) -> int:
        descriptor = os.open(f"{self.make()}/lock", os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + self._seconds
        try:
            while not try_lock(descriptor):
                if time.monotonic() >= deadline:
                    raise Failure(f"another casper has held this project's history for {self._seconds:g} s")
                time.sleep(0.003)
        except BaseException:
            os.close(descriptor)
            raise
        return descriptor


def try_lock(descriptor: int, length: int = 0) -> bool:
    """Lock a file from its position on, if no other process has. Unlike `flock`'s, the lock passes to no fork."""
    try:
        os.lockf(descriptor, os.F_TLOCK, length)
    except (BlockingIOError, PermissionError):
        return False
    return True
