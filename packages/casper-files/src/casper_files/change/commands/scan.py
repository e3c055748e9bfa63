"""Reading the paths that may have changed, and whatever is new beneath them, into the store. It runs inside the jail.

Every path is opened from its directory's descriptor, so no link is followed, whenever it is swapped in.
"""

from __future__ import annotations

import errno
import os
import stat
import time

from casper_files.change.commands import coverage, git, intake
from casper_files.change.commit import store
from casper_files.change.commit.inventory import UNSURE, stamp
from casper_files.change.commit.nodes import MAX_BYTES, ancestors, xattrs_of
from casper_jail.paths import beneath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from casper_core.call import Call
    from casper_files.change.commit.inventory import Record, Uncovered

    class Scanned(TypedDict):
        """What was found at each path that was looked at."""

        stamps: dict[str, int]
        records: dict[str, Record]
        uncovered: dict[str, Uncovered]
        gone: list[str]
        unseen: list[str]  # new to the inventory, but perhaps not to the project
        too_large: bool


TICK = 20_000_000  # nanoseconds by which a file's time may lag behind the clock
_FILE_CLOCK = 5  # CLOCK_REALTIME_COARSE, from which the kernel takes it
_COARSE_TICK = 2_000_000_000  # on a file system that keeps no fine times
_BATCH = 4 << 20
_GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


class Directories:
    """Descriptors of the directories on the way to the last one that was asked for."""

    def __init__(self) -> None:
        self._open = [("", os.open("/", os.O_PATH))]

    def __enter__(self) -> Directories:
        return self

    def __exit__(self, *_: object) -> None:
        for _path, descriptor in self._open:
            os.close(descriptor)

    def get(self, path: str) -> int:
        opened = self._open
        while path != opened[-1][0] and not path.startswith(opened[-1][0] + "/"):
            os.close(opened.pop()[1])
        for name in path[len(opened[-1][0]) :].split("/")[1:]:
            above, descriptor = opened[-1]
            flags = os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW
            opened.append((f"{above}/{name}", os.open(name, flags, dir_fd=descriptor)))
        return opened[-1][1]


def scan(
    call: Call,
    key: str,
    tops: list[str],
    suspects: list[str],
    records: dict[str, Record],
    uncovered: dict[str, Uncovered],
    since: int,
) -> Scanned:
    """Look at `suspects`, of a project whose `records` and `uncovered` paths were right at the time `since`."""
    with Directories() as directories:
        scanner = _Scanner(call, key, tops, records, uncovered, directories)
        scanner.walk(suspects)
        if not scanner.result["too_large"]:
            scanner.read_files(since)
    return scanner.result


class _Scanner:
    def __init__(
        self,
        call: Call,
        key: str,
        tops: list[str],
        records: dict[str, Record],
        uncovered: dict[str, Uncovered],
        directories: Directories,
    ) -> None:
        self.result: Scanned = {
            "stamps": {},
            "records": {},
            "uncovered": {},
            "gone": [],
            "unseen": [],
            "too_large": False,
        }
        self._call, self._key, self._tops = call, key, tops
        self._records, self._uncovered, self._directories = records, uncovered, directories
        self._foreign = set(coverage.foreign(tops))
        self._began = self._sent = time.clock_gettime_ns(_FILE_CLOCK)
        self._found: dict[str, os.stat_result] = {}
        self._closed: dict[str, Uncovered] = {}  # directories in which nothing new is looked for
        self._totals: dict[str, list[int]] | None = None  # the files and bytes beneath each directory
        self._entries: dict[str, int] = {}  # how many each directory has
        self._judged: set[str] = set()  # the large directories, once it is known whether they are ignored
        self._pieces: dict[str, bytes] = {}
        self._unsent = 0

    def walk(self, suspects: list[str]) -> None:
        """Find what is at each suspect, and what is new. It reads no file, so a limit is met before any is copied."""
        waiting, asked = sorted(suspects, reverse=True), set(suspects)
        while waiting and not self.result["too_large"]:
            path = waiting.pop()
            above, _, name = path.rpartition("/")
            known = self._records.get(path)
            try:
                status = os.lstat(name, dir_fd=self._directories.get(above))
            except OSError as error:
                if error.errno in _GONE:
                    self.result["gone"].append(path)
                continue
            self._found[path] = status
            if stat.S_ISDIR(status.st_mode):
                waiting += self._enter(path, path in asked)
                self._send()
            elif known and stat.S_ISDIR(known[0]):  # through a link, what it held would seem to be there still
                inside = (each for each in (*self._records, *self._uncovered) if each.startswith(f"{path}/"))
                self.result["gone"] += inside

    def _enter(self, directory: str, known: bool) -> list[str]:
        """List a directory. Note its new files, and return its new directories."""
        if self._is_shut(directory, known):
            return []
        found = {}
        try:
            descriptor = os.open(".", os.O_RDONLY, dir_fd=self._directories.get(directory))
        except OSError:
            self._closed[directory] = coverage.UNREADABLE, 0
            return []
        try:
            names = os.listdir(descriptor)
            if directory not in self._tops and coverage.is_rebuilt(directory, names):
                self._closed[directory] = coverage.REBUILT, 0
                return []
            for name in names:
                if self._is_new(path := f"{directory}/{name}"):
                    try:
                        found[path] = os.lstat(name, dir_fd=descriptor)
                    except FileNotFoundError:
                        pass
        except OSError:
            self._closed[directory] = coverage.UNREADABLE, 0
            return []
        finally:
            os.close(descriptor)
        files = {path: status for path, status in found.items() if not stat.S_ISDIR(status.st_mode)}
        self._found |= files
        self._entries[directory] = len(names)
        if files:
            self._count(directory, len(files), sum(_weight(path, status.st_size) for path, status in files.items()))
        return sorted(found.keys() - files.keys(), reverse=True)

    def _is_new(self, path: str) -> bool:
        if path in self._records or path in self._uncovered or path in self._foreign:
            return False
        return len(path) < coverage.LONGEST_PATH and not coverage.is_passing(path, self._tops)

    def _is_shut(self, directory: str, known: bool) -> bool:
        """Whether it lies in a directory that is not covered. One that is being looked at again may be, by now."""
        if not (self._closed or (known and self._uncovered)):
            return False
        return any(
            up in self._closed or (up in self._uncovered and up not in self._found) for up in ancestors(directory)
        )

    def _count(self, directory: str, files: int, size: int) -> None:
        """Add new files to the totals above them, and close the outermost directory that outgrows its limit."""
        if self._totals is None:
            self._totals = _totals(self._records)
        root = next(top for top in reversed(self._tops) if beneath(directory, [top]))
        way = [up for up in ancestors(f"{directory}/") if len(up) >= len(root)][::-1]
        grown = []
        for up in way:
            total = self._totals.setdefault(up, [0, 0])
            was_small = _is_small(*total) or (up in self._uncovered and up not in self._judged)
            total[0] += files
            total[1] += size
            if was_small and not _is_small(*total) and up != root:
                grown.append(up)
        self._judged.update(grown)
        if large := next(filter(coverage.is_ignored, grown), None):
            self._close(large, coverage.LARGE_IGNORED, way)
        elif self._totals[root][0] > coverage.MOST_FILES or self._totals[root][1] > coverage.MOST_BYTES:
            self.result["too_large"] = not self._records
            self._close(next((up for up in way if up not in self._records), directory), coverage.LARGE_PROJECT, way)

    def _close(self, directory: str, why: str, way: list[str]) -> None:
        assert self._totals is not None
        self._closed[directory] = why, self._entries.get(directory, 0)
        files, size = self._totals[directory]
        for up in way[: way.index(directory)]:
            self._totals[up][0] -= files
            self._totals[up][1] -= size

    def read_files(self, since: int) -> None:
        result, closed = self.result, self._closed
        store.expect(sum(status.st_size for status in self._found.values()))
        opened = {path for path in self._uncovered if path in self._found and path not in closed}
        digests: set[str] | None = None
        for path, status in self._found.items():
            self._send()
            known = path in self._records
            if not known and closed and path not in self._uncovered and not closed.keys().isdisjoint(ancestors(path)):
                continue
            record = self._read(path, status, known)
            if path in closed:
                result["uncovered"][path] = closed[path]
                record = record if known else None
            if not record:
                continue
            result["records"][path] = record
            if known or not self._records:
                continue
            if opened and (path in opened or not opened.isdisjoint(ancestors(path))):
                result["unseen"].append(path)
            elif stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and status.st_mtime_ns < since - TICK:
                # It may have been moved here from where nothing was seen, and then this is the only copy.
                digests = digests or {each[1] for each in self._records.values()}
                if record[1] not in digests and coverage.was_born_before(path, since - TICK):
                    result["unseen"].append(path)
        self._send(now=True)

    def _read(self, path: str, status: os.stat_result, known: bool) -> Record | None:
        """Stamp one path, and store its contents. None if it is not covered."""
        above, _, name = path.rpartition("/")
        kind, digest, xattrs = stat.S_IFMT(status.st_mode), "", {}
        try:
            if kind == stat.S_IFLNK:
                digest = self._store(os.fsencode(os.readlink(name, dir_fd=self._directories.get(above))))
            elif kind == stat.S_IFREG and git.is_object(path, self._tops[1:]):
                digest = git.object_name(path, status)
            elif kind == stat.S_IFREG and status.st_size <= MAX_BYTES:
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
                with open(os.open(name, flags, dir_fd=self._directories.get(above)), "rb", 0) as file:
                    if not stat.S_ISREG((status := os.fstat(file.fileno())).st_mode):
                        raise OSError(errno.ELOOP, "it was swapped")
                    data, xattrs = _read_all(file.fileno(), status.st_size), xattrs_of(file.fileno())
                digest = self._store(data) if len(data) <= MAX_BYTES else ""
            elif kind not in (stat.S_IFREG, stat.S_IFDIR):  # a pipe, a socket or a device
                self.result["gone"].append(path)
                return None
        except OSError as error:
            if error.errno in (*_GONE, errno.EINVAL):  # it has changed again, so its directory has too
                return None
        self.result["stamps"][path] = UNSURE if _is_recent(status, self._began) else stamp(status)
        if not digest and kind != stat.S_IFDIR:
            why = coverage.LARGE_FILE if status.st_size > MAX_BYTES else coverage.UNREADABLE
            self.result["uncovered"][path] = why, status.st_size
            if not known:
                return None
        inode = f"{status.st_dev}:{status.st_ino}" if kind == stat.S_IFREG and status.st_nlink > 1 else ""
        size = 0 if kind == stat.S_IFDIR else status.st_size
        return status.st_mode, digest, size, status.st_uid, status.st_gid, xattrs, inode, False

    def _store(self, data: bytes) -> str:
        self._unsent += len(data)
        return store.cut(data, self._pieces)

    def _send(self, now: bool = False) -> None:
        """Hand over what has been read, when there is enough or it is time to show progress."""
        if (now and self._pieces) or self._unsent > _BATCH or time.time_ns() - self._sent > 500_000_000:
            self._call.unconfined(intake.receive, self._key, self._pieces, len(self.result["stamps"]), len(self._found))
            self._pieces, self._unsent, self._sent = {}, 0, time.time_ns()


def _read_all(descriptor: int, size: int) -> bytes:
    data = os.read(descriptor, min(size, MAX_BYTES) + 1)
    while len(data) < size and (more := os.read(descriptor, size - len(data))):
        data += more
    return data


def _is_recent(status: os.stat_result, now: int) -> bool:
    """Whether it could be written again and keep its times, as git has to reckon with in its index."""
    return status.st_ctime_ns >= now - (0 if status.st_ctime_ns % 10**7 else _COARSE_TICK)


def _is_small(files: int, size: int) -> bool:
    return files <= coverage.MOST_IGNORED_FILES and size <= coverage.MOST_IGNORED_BYTES


def _weight(path: str, size: int) -> int:
    """How many bytes of it are copied."""
    return 0 if size > MAX_BYTES or git.is_object(path) else size


def _totals(records: dict[str, Record]) -> dict[str, list[int]]:
    totals: dict[str, list[int]] = {}
    for path in sorted(records, reverse=True):  # what a directory holds comes before it
        mode, _, size = records[path][:3]
        files, size = totals.get(path, (0, 0)) if stat.S_ISDIR(mode) else (1, _weight(path, size))
        total = totals.setdefault(path.rpartition("/")[0], [0, 0])
        total[0] += files
        total[1] += size
    return totals
