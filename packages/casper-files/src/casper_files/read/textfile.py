"""An open file as text, readable from any byte without reading what comes before."""

from __future__ import annotations

import codecs
import os

from casper_core.errors import Failure
from casper_core.system.encodings import (
    DAMAGED_UTF_8,
    UNDECIDED,
    UTF_8,
    evident,
    guess,
    has_stray_zeros,
    is_mostly_utf_8,
)
from casper_core.system.opening import open_regular

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.system.encodings import Encoding

_INSTEAD = "; use `ls` to see what is in it", "; use `shell` to reach it"
BLOCK = 1 << 16
_MOST_GENERATED = 64 << 20
_MOST_CR_ONLY = 16 << 20
_MOST_GUESSED = 16 << 20


class TextFile:
    """A regular file, open for reading as text. `given` is the encoding that the caller named, if any.

    Whether it is `binary`, and the `units` that its blocks are decoded with, is judged by the first block. A later one
    may be in a code page, so 8-bit text is decoded as UTF-8 with surrogates for the other bytes, and `redecode` makes
    sense of those in the part that is wanted.
    """

    def __init__(self, absolute: str, name: str, given: Encoding | None = None) -> None:
        self.name = name
        self._descriptor, self.status = open_regular(absolute, name, _INSTEAD)
        try:
            self.head = self._read_up_to(BLOCK)
            self.size = self.status.st_size if len(self.head) == BLOCK else len(self.head)
            if self.size < len(self.head):  # as under /proc, where text is made as it is read and the size is 0
                self.head += self._read_up_to(_MOST_GENERATED) if b"\0" not in self.head else b""
                self.size = len(self.head)
                if self.size > _MOST_GENERATED:
                    raise Failure(f"{name} has no size and did not end within 64 MB; use `shell` with `head`")
        except BaseException:
            os.close(self._descriptor)
            raise
        self._judge(given)

    def _judge(self, given: Encoding | None) -> None:
        found = evident(self.head, len(self.head) == self.size, given)
        self.binary = found is None
        self._declared = found if found and found.declared else None
        self.units = UTF_8 if found is None or found is UNDECIDED or found.declared else found
        self.start = len(self.units.bom)
        self._certain = given is not None or self.units.wide or self._declared is not None
        self._head_is_utf_8 = found is not UNDECIDED
        self._guessed: Encoding | None = None

    def __enter__(self) -> TextFile:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    @property
    def searchable(self) -> bool:
        """Whether it is text, or in no known format and text but for stray zero bytes, like a log after a crash."""
        if not self.binary or b"\0" not in self.head:
            return True
        from casper_core.system.media import UNKNOWN, identify

        return identify(self.head) == UNKNOWN and has_stray_zeros(self.head)

    @property
    def encoding(self) -> Encoding | None:
        """The encoding that its first block shows, or None if it is binary. It may take a guess, which is slow."""
        if self.binary:
            return None
        return self._declared or (self.units if self._certain or self._head_is_utf_8 else self._guess(self.head))

    def read_as(self, encoding: Encoding) -> None:
        """Decode blocks with `encoding` from here on."""
        self.units, self._certain, self._declared = encoding, True, None

    def substitute(self, text: bytes, name: str) -> None:
        """Read the UTF-8 `text`, which failures call `name`, in place of the file's own bytes."""
        self.head, self.size, self.name = text, len(text), name
        self.start, self.binary = 0, False
        self.read_as(UTF_8)

    def whole(self, most: int) -> bytes | None:
        """All of its bytes, unless there are more than `most`."""
        return self._at(0, self.size) if self.size <= most else None

    def redecode(self, text: str) -> tuple[str, Encoding]:
        """Whole lines from `blocks` as the characters that they stand for, and the encoding that they are in."""
        if text.isascii() or self.units.codec != "utf-8":
            return text, self.units
        data = text.encode("utf-8", "surrogateescape")
        encoding = self._encoding_of(data, valid=data.decode("utf-8", "ignore") == text)
        return data.decode(encoding.codec, "replace"), encoding

    def _encoding_of(self, part: bytes, valid: bool) -> Encoding:
        """That of the whole file, as `edit` will see it, unless the file mixes UTF-8 with another, as a log may."""
        if self._declared and self._declared.code_page:
            return self._declared
        if valid and (self._certain or self._head_is_utf_8):
            return UTF_8
        if self._certain:
            return DAMAGED_UTF_8
        guessed = self._guess(part if self._head_is_utf_8 else self.head)
        if guessed.code_page and not guessed.western:
            return guessed
        if valid or is_mostly_utf_8(part):
            return UTF_8 if valid else DAMAGED_UTF_8
        return guessed if guessed.western else guess(part)

    def _guess(self, part: bytes) -> Encoding:
        """One guess for the file: from all of it, or from `part` if it is huge."""
        self._guessed = self._guessed or guess(self.whole(_MOST_GUESSED) or part, self.size <= _MOST_GUESSED)
        return self._guessed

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
        errors = "surrogateescape" if self.units.codec == "utf-8" else "replace"
        decoder = codecs.getincrementaldecoder(self.units.codec)(errors)
        while True:
            data = self._at(position, BLOCK)
            if text := decoder.decode(data, not data):
                yield text
            if not data:
                return
            position += len(data)

    def from_end(self, lines: int, ending: str, before: int | None = None) -> tuple[int, bool]:
        """Where the last so many lines start, of the file or of the part `before`, and whether there are more."""
        newline = ending.encode(self.units.codec)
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
