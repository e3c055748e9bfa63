"""Which version of each file a caller has seen, so that `write` can refuse to replace a later one.

A file's record is a small file in the caller's directory. Keeping it never fails a call: without one, the file counts
as never read.
"""

from __future__ import annotations

import os
import time

from casper_core.caller import slot
from casper_core.errors import Failure
from casper_core.system import directories, storage
from casper_core.system.opening import open_regular

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable

    from casper_core.call import Call

    Version = tuple[str, str]  # a stamp, and the digest that goes with it

MOST_FILES = 1000
MOST_HASHED = 4 << 20
WHOLE = -1
_FOLDER = "seen"
_HEADER_BYTES = 200  # fixed, so that one write replaces a record


class Seen:
    """What a caller knows of the file at the resolved `path`."""

    __slots__ = ("by_command", "digest", "lines", "missed", "path", "stamp")

    def __init__(
        self, path: str, version: Version, lines: int = WHOLE, by_command: bool = False, missed: bool = False
    ) -> None:
        self.path = path
        self.stamp, self.digest = version
        self.lines = lines  # how many were read, from the first on without a gap
        self.by_command = by_command  # whether one of the caller's commands has changed it since
        self.missed = missed  # whether someone else changed it between two reads, and only a part was read after

    def encode(self) -> bytes:
        header = f"{self.stamp} {self.digest} {self.lines} {self.by_command:d} {self.missed:d}"
        return header.encode().ljust(_HEADER_BYTES) + os.fsencode(self.path)

    @classmethod
    def decode(cls, record: bytes) -> Seen | None:
        try:
            stamp, digest, lines, by_command, missed = record[:_HEADER_BYTES].decode().split()
            path = os.fsdecode(record[_HEADER_BYTES:])
            return cls(path, (stamp, digest), int(lines), by_command == "1", missed == "1")
        except ValueError:
            return None


def stamp_of(status: os.stat_result) -> str:
    """A text that changes whenever the file is written or replaced, and also when it is merely touched."""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def digest_of(data: bytes, stamp: str) -> str:
    """A text that changes only with the contents. For a file too large to hash on every read, the stamp must do."""
    return storage.sha256(data) if len(data) <= MOST_HASHED else stamp


def recall(call: Call, paths: list[str]) -> dict[str, Seen]:
    """The records that there are of the resolved `paths`."""
    return {file.path: file for file in map(Seen.decode, call.unconfined(_load, paths)) if file}


def keep(call: Call, files: Iterable[Seen]) -> None:
    call.unconfined(_store, [(file.path, file.encode()) for file in files])


def record_read(call: Call, absolute: str, status: os.stat_result, first: int, last: int | None) -> None:
    """Record that the caller was shown whole lines `first` to `last`, or with None to the end, of a file.

    `status` is from before it was read, so that a change made meanwhile does not pass for seen.
    """
    path, stamp = os.path.realpath(absolute), stamp_of(status)
    earlier = recall(call, [path]).get(path)
    now = _version(path)
    version = now if now and now[0] == stamp else (stamp, "unknown")
    lines = earlier.lines if earlier and earlier.digest == version[1] and not earlier.by_command else 0
    if lines != WHOLE and 0 < first <= lines + 1:
        lines = WHOLE if last is None else max(lines, last)
    missed = lines != WHOLE and earlier is not None and (earlier.missed or earlier.digest != version[1])
    seen = Seen(path, version, lines, missed=missed)
    if not earlier or earlier.encode() != seen.encode():
        keep(call, [seen])


class OwnCommand:
    """A `with` block in which the caller's command runs. What changes meanwhile is taken to be that command's work.

    A file that had changed already stays changed, whatever the command does to it. So do those that `others`, given a
    time, names as the work of other callers since.
    """

    def __init__(self, call: Call, others: Callable[[Call, float], Collection[str]]) -> None:
        self._call = call
        self._others = others

    def __enter__(self) -> None:
        self._began = time.time()
        files = _everything(self._call)
        now = _moved_on(self._call, files)
        self._current = [file for file in files if file.path not in now or now[file.path][1] == file.digest]

    def __exit__(self, *_: object) -> None:
        if now := _moved_on(self._call, self._current):
            own = now.keys() - self._others(self._call, self._began)
            files = recall(self._call, list(own)).values()  # again, since another call may have run beside this one
            for file in files:
                file.by_command |= file.digest != now[file.path][1]
                file.stamp, file.digest = now[file.path]
            keep(self._call, files)


def _moved_on(call: Call, files: list[Seen]) -> dict[str, Version]:
    """The versions of those of `files` that are there under another stamp."""
    paths = []
    for file in files:
        try:
            if stamp_of(os.lstat(file.path)) != file.stamp:
                paths.append(file.path)
        except OSError:
            if call.settings.jailed and file.path.startswith("/tmp/"):  # a jail may have its own, which only it sees
                paths.append(file.path)
    if not (paths and call.settings.jailed):
        return _versions(call, paths)
    from casper_core.process.confined import confined  # a jailed command chooses where those paths lead

    try:
        return confined(call, _versions, paths)
    except (Failure, OSError):
        return {}


def _versions(call: Call, paths: list[str]) -> dict[str, Version]:
    return {path: version for path in paths if (version := _version(path))}


def _version(path: str) -> Version | None:
    try:
        descriptor, status = open_regular(path, path)
        with open(descriptor, "rb", buffering=0) as file:
            stamp = stamp_of(status)
            if status.st_size > MOST_HASHED:
                return stamp, stamp
            return stamp, digest_of(file.read(status.st_size), stamp)
    except (Failure, OSError):
        return None


def _everything(call: Call) -> list[Seen]:
    """The caller's records. Every command looks at them all, so the oldest are dropped once there are too many."""
    paths = [f"{call.caller.path}/{_FOLDER}/{name}" for name in call.caller.entries(_FOLDER)]
    try:
        if len(paths) > MOST_FILES:
            paths.sort(key=os.path.getmtime, reverse=True)
            while len(paths) > MOST_FILES:
                os.unlink(paths.pop())
        return [file for path in paths if (file := Seen.decode(storage.read(path)))]
    except OSError:
        return []


def _load(call: Call, paths: list[str]) -> list[bytes]:
    records = []
    for path in paths if directories.is_private(os.path.dirname(call.caller.path)) else ():
        try:
            records.append(storage.read(f"{call.caller.path}/{_FOLDER}/{slot('file', path)}"))
        except OSError:
            pass
    return records


def _store(call: Call, records: list[tuple[str, bytes]]) -> None:
    try:
        directory = call.caller.directory(_FOLDER)
        for path, record in records:
            with open(os.open(f"{directory}/{slot('file', path)}", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.write(record)
    except (Failure, OSError):
        pass
