"""A command's output: a ring in a file, so that a job which prints for ever uses a fixed amount of disk."""

from __future__ import annotations

import os

from casper_core.system import storage

RING_BYTES = 4 << 20
_HEADER = 8  # how many bytes were ever written
_MOST_AT_ONCE = 1 << 16


class Log:
    """The file: a count of all the bytes ever written, then the last `RING_BYTES` of them."""

    def __init__(self, directory: str | None = None) -> None:
        """Without a `directory` it is in memory, and shared with the processes that are forked later."""
        self.fd = os.open(f"{directory}/log", os.O_RDWR | os.O_CREAT, 0o600) if directory else storage.nameless()
        self.unlogged = 0  # the bytes that a full disk cost

    def total(self) -> int:
        return int.from_bytes(os.pread(self.fd, _HEADER, 0))

    def append(self, data: bytes) -> None:
        total = self.total()
        try:
            while data:
                at = total % RING_BYTES
                written = os.pwrite(self.fd, data[: min(RING_BYTES - at, _MOST_AT_ONCE)], _HEADER + at)
                total, data = total + written, data[written:]
                os.pwrite(self.fd, total.to_bytes(_HEADER), 0)
        except OSError:
            self.unlogged += len(data)

    def since(self, start: int) -> tuple[int, bytes]:
        """How many bytes after `start` have been written over, and the bytes that follow them."""
        total = self.total()
        first = max(start, total - RING_BYTES)
        at = first % RING_BYTES
        data = os.pread(self.fd, min(total - first, RING_BYTES - at), _HEADER + at)
        data += os.pread(self.fd, total - first - len(data), _HEADER)
        # The writer may have come round again meanwhile, and may be one write further than it has said.
        spoilt = min(max(self.total() + _MOST_AT_ONCE - RING_BYTES - first, 0), len(data))
        return first + spoilt - start, data[spoilt:]

    def close(self) -> None:
        os.close(self.fd)
