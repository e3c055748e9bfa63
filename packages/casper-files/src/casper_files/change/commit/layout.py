"""Where the history's entries are, and the counters of ids and of room that spare a change looking at any other."""

from __future__ import annotations

import os

from casper_core.system import storage
from casper_core.system.locking import Locked
from casper_files.change.commit.project import Project, history_directory, read_counter

KEPT_DAYS = 30
MOST_BYTES = 512 << 20  # for each project, beside its own size
LEAST_BYTES = 32 << 10  # what an entry counts for at least, which bounds their number
DAY = 86_400


class Room:
    """What a project uses. As a `with` block it is locked, and saved at the end."""

    def __init__(self, project: Project) -> None:
        self._path = f"{project.folder}/room"
        self._lock = Locked(history_directory())
        self._load()

    def _load(self) -> None:
        try:
            # Its bytes in the history, the most that it has had on the disk, and the newest id that made room.
            self.used, self.largest, self.evicted = map(int, storage.read(self._path).split())
        except (OSError, ValueError):
            self.used = self.largest = self.evicted = 0

    def __enter__(self) -> Room:
        self._lock.__enter__()
        self._load()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            overwrite(self._path, self.used, self.largest, self.evicted)
        finally:
            self._lock.__exit__()


def pending_directory() -> str:
    return f"{history_directory()}/pending"


def places(number: int) -> list[str]:
    """Where an entry may be, in the order that it passes through them. Format 1 was pending beside the others."""
    final = f"{history_directory()}/{number:d}"
    return [f"{pending_directory()}/{number:d}", f"{final}.pending", final]


def ids(*folders: str) -> list[int]:
    """Those of the entries in `folders`, or of all, newest first."""
    folders = folders or (pending_directory(), history_directory())
    names = {name.removesuffix(".pending") for folder in folders for name in storage.names(folder)}
    return sorted((int(name) for name in names if name.isdecimal()), reverse=True)


def counter() -> tuple[int, int]:
    return read_counter() or (max(ids(), default=0) + 1, 0)


def overwrite(path: str, *numbers: int) -> None:
    """One write of a fixed size, which a full disk does not stop and a kill does not tear."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        os.pwrite(descriptor, " ".join(map(str, numbers)).encode().ljust(100), 0)
    finally:
        os.close(descriptor)
