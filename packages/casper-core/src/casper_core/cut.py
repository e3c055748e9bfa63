"""The one place where output is cut. What is dropped is counted, and kept in a file."""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_core.system import jsontext, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from casper_core.caller import Caller
    from casper_core.settings import Settings

    class Call(Protocol):
        """The part of `call.Call` that cutting needs."""

        caller: Caller
        settings: Settings
        gaps: list[Gap]


MAX_SAID_BYTES = 12 << 20  # as encoded, which leaves room for `shown` in a 16 MiB reply
SPILL_BYTES = 64 << 20
SPILLS_KEPT = 32
SPILLS_KEPT_BYTES = 256 << 20
EVERYONES_SPILLS_BYTES = 512 << 20  # or half of the file system, which is often a small one in memory


def cut(call: Call, said: str) -> str:
    """`said` within `output_bytes`: its two ends, what was dropped between them, and where the whole text is."""
    data = said.encode()
    limit = min(call.settings.output_bytes, MAX_SAID_BYTES)
    while len(data) > MAX_SAID_BYTES // 6 and _encoded_size(data, limit) > MAX_SAID_BYTES:
        limit //= 2
    if len(data) <= limit:
        return said
    head, tail = _first(data, limit // 2), _last(data, limit // 2)
    total = len(data)
    gap = next((gap for gap in call.gaps if gap.marker in data), None)
    if gap:
        total += gap.dropped - len(gap.marker)
        spill = gap.spill
    else:
        spill = Spill(call.caller)
        spill.add(data)
        spill.close()
    return (head + _marker(total - len(head) - len(tail), total) + tail).decode().removesuffix("\n") + f"\n{spill}"


class Gap:
    """A stretch that was dropped before a tool saw the text, so that the final cut can still count it."""

    def __init__(self, dropped: int, total: int, spill: Spill) -> None:
        self.dropped = dropped
        self.marker = _marker(dropped, total)
        self.spill = spill


class Ends:
    """The first and last `keep` bytes of a stream of any length. With a call, the whole goes to a spill file."""

    def __init__(self, keep: int, call: Call | None = None) -> None:
        self._keep = min(keep, MAX_SAID_BYTES) + 4  # room to shrink to whole characters
        self._call = call
        self._head = bytearray()
        self._tail = bytearray()
        self._spill: Spill | None = None
        self.total = 0

    def add(self, data: bytes) -> None:
        self.total += len(data)
        if self._call and self.total > 2 * self._keep:
            if not self._spill:
                self._spill = Spill(self._call.caller)
                self._spill.add(bytes(self._head + self._tail))
            self._spill.add(data)
        room = self._keep - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -self._keep]

    def finish(self) -> bytes:
        if self.total <= 2 * self._keep:
            return bytes(self._head + self._tail)
        head, tail = _first(bytes(self._head), self._keep - 1), _last(bytes(self._tail), self._keep - 1)
        dropped = self.total - len(head) - len(tail)
        if self._call and self._spill:
            self._spill.close()
            self._call.gaps.append(Gap(dropped, self.total, self._spill))
        return head + _marker(dropped, self.total) + tail


class Spill:
    """A capped file in the caller's directory. As text, it is the line that tells the reader about it."""

    def __init__(self, caller: Caller) -> None:
        self._kept = self._offered = 0
        self._fd = -1
        self._trouble = ""
        self.path: str | None = None
        try:
            directory = caller.directory("output")
            _make_room([directory], SPILLS_KEPT, SPILLS_KEPT_BYTES)
            disk = os.statvfs(directory)
            everyones = [f"{other.path}/output" for other in caller.everyone()]
            _make_room(everyones, 1 << 16, min(EVERYONES_SPILLS_BYTES, disk.f_blocks * disk.f_frsize // 2))
            path = f"{directory}/{time.time_ns():x}-{os.getpid()}.txt"
            self._fd, self.path = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), path
        except (OSError, Failure) as error:
            self._trouble = str(error)

    def add(self, data: bytes) -> None:
        self._offered += len(data)
        if not self._trouble and self._kept < SPILL_BYTES:
            try:
                self._kept += os.write(self._fd, data[: SPILL_BYTES - self._kept])
            except OSError as error:
                self._trouble = str(storage.CannotWrite(error, self.path))

    def close(self) -> None:
        if self._fd >= 0:
            os.close(self._fd)

    def __str__(self) -> str:
        if not self._kept:
            return f"The whole text could not be kept: {self._trouble}"
        if self._kept < self._offered:
            return f"The first {self._kept} bytes are in {self.path}"
        return f"The whole text is in {self.path}"


def _make_room(directories: list[str], most_files: int, most_bytes: int) -> None:
    """Remove the oldest spill files, so that one more of the largest size fits. Their names start with the time."""
    used = min(SPILL_BYTES, most_bytes // 2)
    spills = sorted((name, directory) for directory in directories for name in storage.names(directory))
    for age, (name, directory) in enumerate(reversed(spills), 1):
        try:
            used += os.stat(f"{directory}/{name}").st_size
        except OSError:
            continue
        if age >= most_files or used > most_bytes:
            storage.remove(f"{directory}/{name}")


def _marker(dropped: int, total: int) -> bytes:
    return f"\n… {dropped} bytes dropped, of {total} …\n".encode()


def _first(data: bytes, size: int) -> bytes:
    """The first `size` bytes, less any part of a UTF-8 character. `_last` is its mirror."""
    floor = max(size - 3, 0)
    while size > floor and data[size] & 0xC0 == 0x80:
        size -= 1
    return data[:size]


def _last(data: bytes, size: int) -> bytes:
    start = len(data) - size
    ceiling = min(start + 3, len(data))
    while start < ceiling and data[start] & 0xC0 == 0x80:
        start += 1
    return data[start:]


def _encoded_size(data: bytes, limit: int) -> int:
    kept = data if len(data) <= limit else data[: limit // 2] + data[len(data) - limit // 2 :]
    return len(jsontext.dumps(kept.decode(errors="ignore")).encode()) - 2
