"""What a project held when casper last looked, and the quick way to tell that it still does."""

from __future__ import annotations

import marshal
import os
import stat
import zlib

from casper_core.system import storage
from casper_files.change.commit.project import read_counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from casper_files.change.commit.project import Project

    # Mode, digest, size, user, group, extended attributes, the inode if it has other names, and whether it is doubted.
    Record = tuple[int, str, int, int, int, dict[str, bytes], str, bool]
    Uncovered = tuple[str, int]  # why, and how many bytes or entries it has

_FORMAT = 1
_MOST_LISTED = 20
_PARALLEL_FROM, _PART = 4000, 1000  # paths
UNSURE = 0  # the stamp of what must be read again


def stamp(status: os.stat_result) -> int:
    return hash((status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_mode))


class Inventory:
    """It is empty if there is none, or it is damaged. Whoever uses it holds the project's lock."""

    def __init__(self, project: Project) -> None:
        self.path = f"{project.folder}/inventory"
        self.tops: list[str] = []  # the root, and a git directory that lies elsewhere
        self.stamps: dict[str, int] = {}  # of every path that is covered, and of the top of all that is not
        self.uncovered: dict[str, Uncovered] = {}
        self.time = 0  # when it was taken, in nanoseconds
        self.too_large = ""  # why the project is not covered at all
        self.policy: dict[str, Any] | None = None  # the jail of the latest command
        self.exposed = False  # whether jailed work was alive then
        self.next_id = 0  # the history's changes from here on are news, but for `own`
        self.own: list[int] = []
        self.awaited: list[int] = []  # and so are these
        self.seals: list[tuple[str, int, int, int]] = []  # the store's files, with inode, size and time
        self._packed = b""  # most commands change nothing, and need no records
        self._records: dict[str, Record] | None = None
        self._version = self._version_on_disk()
        try:
            with open(self.path, "rb") as file:
                data = memoryview(file.read())
            if data[:5] == _checksum(data[5:]):
                vars(self).update(marshal.loads(data[5:]))
        except (FileNotFoundError, EOFError, ValueError):
            pass

    @property
    def records(self) -> dict[str, Record]:
        if self._records is None:
            self._records = marshal.loads(self._packed) if self._packed else {}
        return self._records

    def is_current(self) -> bool:
        """Whether no other process has saved it since."""
        return self._version == self._version_on_disk()

    def _version_on_disk(self) -> int:
        try:
            return stamp(os.lstat(self.path))
        except FileNotFoundError:
            return 0

    def suspects(self) -> list[str]:
        """The paths that may have changed, and the directories that may have gained some. It opens no file."""
        if not self._is_sealed():
            return list(self.stamps)
        found = self._restamped()
        if 0 < len(found) <= _MOST_LISTED and not self._has_news() and all(map(self._has_gained_nothing, found)):
            return []
        return found

    def _has_news(self) -> bool:
        """Whether a file tool may have made a file, whose going would then be a change."""
        counter = read_counter()
        return bool(self.awaited) or (counter[0] if counter else 1) != self.next_id + len(self.own)

    def _has_gained_nothing(self, path: str) -> bool:
        """Whether it is a directory in which files have only come and gone, as a lock does. That spares a scan."""
        try:
            if not stat.S_ISDIR(mode := os.lstat(path).st_mode) or path in self.uncovered:
                return stat.S_ISDIR(mode) and path.endswith("/__pycache__") and path in self.uncovered
            new = [name for name in os.listdir(path) if f"{path}/{name}" not in self.stamps]
        except OSError:
            return False
        if new and path.endswith("/.git"):
            from casper_jail.names import COPIES

            new = [name for name in new if name != COPIES]  # the jail's mount point, which is never recorded
        return not new and self.records.get(path, (0,))[0] == mode

    def _restamped(self) -> list[str]:
        if len(self.stamps) < _PARALLEL_FROM:
            return _differing(self.stamps.items())
        from casper_core.process.parallel import run_in_parallel

        paths, stamps = list(self.stamps), list(self.stamps.values())
        parts = [slice(start, start + _PART) for start in range(0, len(paths), _PART)]

        def work(tasks: Iterator[int]) -> list[str]:
            return [path for n in tasks for path in _differing(zip(paths[parts[n]], stamps[parts[n]], strict=True))]

        return [path for found in run_in_parallel(len(parts), work) for path in found]

    def _is_sealed(self) -> bool:
        """Whether the store has only grown. If not, everything is read again, which mends it."""
        try:
            for path, inode, size, time in self.seals:
                now = os.lstat(path)
                if now.st_ino != inode or now.st_size < size or (now.st_size == size and now.st_mtime_ns != time):
                    return False
        except OSError:
            return False
        return True

    def seal(self, paths: list[str]) -> None:
        found = [(path, os.lstat(path)) for path in paths if os.path.lexists(path)]
        self.seals = [(path, status.st_ino, status.st_size, status.st_mtime_ns) for path, status in found]

    def save(self) -> None:
        if self._records is not None:
            self._packed = marshal.dumps(self._records, 4)
        fields = {name: value for name, value in vars(self).items() if name not in ("path", "_records", "_version")}
        data = marshal.dumps(fields, 4)
        storage.replace(self.path, _checksum(data) + data)
        self._version = self._version_on_disk()


def _differing(stamps: Iterable[tuple[str, int]]) -> list[str]:
    found, lstat = [], os.lstat
    for path, known in stamps:
        try:
            s = lstat(path)  # `stamp` is spelled out, since this loop is most of what a command pays
            if hash((s.st_ino, s.st_ctime_ns, s.st_mtime_ns, s.st_size, s.st_mode)) != known:
                found.append(path)
        except OSError:
            found.append(path)
    return found


def _checksum(data: bytes | memoryview) -> bytes:
    return bytes([_FORMAT]) + zlib.crc32(data).to_bytes(4)
