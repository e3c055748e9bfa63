"""An open file as text, readable from any byte without reading what comes before."""

from __future__ import annotations

import codecs
import os

from casper_core.errors import Failure
from casper_core.fs.opening import open_regular
from casper_core.system.encodings import UTF_8, detect, has_stray_zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

BLOCK = 1 << 16
_MOST_GENERATED = 64 << 20
_MOST_CR_ONLY = 16 << 20


class TextFile:
    """A regular file, open for reading as text. `encoding` is judged by the first block, and is None if it is binary.

    A later block may be in another, so 8-bit text is always decoded as UTF-8 with surrogates for the other bytes.
    `encodings.redecode` makes sense of those in the part that is finally shown.
    """

    def __init__(self, absolute: str, name: str) -> None:
        self.name = name
        self._descriptor, status = open_regular(absolute, name)
        try:
            self.head = self._read_up_to(BLOCK)
            self.size = status.st_size if len(self.head) == BLOCK else len(self.head)
            if self.size < len(self.head):  # as under /proc, where text is made as it is read and the size is 0
                self.head += self._read_up_to(_MOST_GENERATED) if b"\0" not in self.head else b""
                self.size = len(self.head)
                if self.size > _MOST_GENERATED:
                    raise Failure(f"{name} has no size and did not end within 64 MB; use `shell` with `head`")
        except BaseException:
            os.close(self._descriptor)
            raise
        self.encoding = detect(self.head, whole=len(self.head) == self.size)
        self._units = self.encoding if self.encoding and self.encoding.wide else UTF_8
        self.start = len(self.encoding.bom) if self.encoding else 0

    def __enter__(self) -> TextFile:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    @property
    def searchable(self) -> bool:
        """Whether it is text, or in no known format and text but for stray zero bytes, like a log after a crash."""
        if self.encoding or b"\0" not in self.head:
            return True
        from casper_core.fs.media import UNKNOWN, identify

        return identify(self.head) == UNKNOWN and has_stray_zeros(self.head)

    def newline(self) -> str:
        """The line ending: a carriage return only if there is no line feed at all, as in `one\\rtwo\\r`.

        To learn that, the file is read as far as its first line feed, however little of it is wanted.
        """
        if self.size > _MOST_CR_ONLY:
            return "\n"
        returns = False
        for block in self.blocks(self.start):
            if "\n" in block:
                return "\n"
            returns = returns or "\r" in block
        return "\r" if returns else "\n"

    def blocks(self, position: int) -> Iterator[str]:
        """The text from byte `position` on, in pieces that are never empty."""
        errors = "replace" if self._units.wide else "surrogateescape"
        decoder = codecs.getincrementaldecoder(self._units.codec)(errors)
        while True:
            data = self._at(position, BLOCK)
            if text := decoder.decode(data, not data):
                yield text
            if not data:
                return
            position += len(data)

    def from_end(self, lines: int, ending: str, before: int | None = None) -> tuple[int, bool]:
        """Where the last so many lines start, of the file or of the part `before`, and whether there are more."""
        newline = ending.encode(self._units.codec)
        width = len(newline)
        size = self.size if before is None else before
        end = size - size % width - width  # the last line is one, with or without its newline
        while end > self.start:
            position = max(self.start, end - BLOCK)
            data, found = self._at(position, end - position), end - position
            if width == 1 and (inside := data.count(newline)) < lines:
                lines -= inside
                found = 0
            while (found := data.rfind(newline, 0, found)) >= 0:
                if found % width:  # the halves of two other characters
                    found += width - 1
                elif (lines := lines - 1) == 0:
                    return position + found + width, True
            end = position
        return self.start, False

    def _at(self, position: int, length: int) -> bytes:
        if position + length <= len(self.head) or self.size == len(self.head):
            return self.head[position : position + length]
        return os.pread(self._descriptor, max(0, min(length, self.size - position)), position)

    def _read_up_to(self, length: int) -> bytes:
        parts = []
        try:
            while length > 0 and (part := os.read(self._descriptor, min(length, BLOCK))):
                parts.append(part)
                length -= len(part)
        except OSError as error:
            raise Failure(f"cannot read {self.name}: {error.strerror}") from None
        return b"".join(parts)
