"""A stream of bytes as lines, in bounded memory."""

from __future__ import annotations

_END_BYTES = 256


class Oversized:
    """The two ends of a line that was too long to keep."""

    def __init__(self, ends: bytes, limit: int) -> None:
        self.ends = ends
        self.limit = limit


class Lines:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._kept = bytearray()
        self._size = 0

    def feed(self, data: bytes) -> list[bytes | Oversized]:
        """The lines that `data` completes, without the blank ones."""
        *ended, rest = data.split(b"\n")
        lines: list[bytes | Oversized] = []
        for part in ended:
            self._add(part)
            if self._size > self._limit:
                lines.append(Oversized(bytes(self._kept), self._limit))
            elif self._kept and not self._kept.isspace():
                lines.append(bytes(self._kept))
            self._kept, self._size = bytearray(), 0
        self._add(rest)
        return lines

    def _add(self, part: bytes) -> None:
        self._kept += part
        self._size += len(part)
        if self._size > self._limit:
            del self._kept[_END_BYTES:-_END_BYTES]
