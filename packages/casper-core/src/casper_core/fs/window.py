"""A bounded window on a file of any size."""

from __future__ import annotations

import time

from casper_core.errors import Failure
from casper_core.fs.locate import locate
from casper_core.fs.textfile import TextFile
from casper_core.system.encodings import redecode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.call import Call

_SECONDS_TO_SEEK = 30
_SMALL_ENOUGH_TO_COUNT = 1 << 20


def read(
    call: Call, path: str, *, offset: int = 1, column: int = 1, limit: int = 2000, max_bytes: int = 50 << 10
) -> dict[str, object]:
    """At most `limit` lines and `max_bytes` of UTF-8, from character `column` of line `offset`."""
    if limit < 1 or max_bytes < 4:
        raise Failure("`limit` must be at least 1, and `max_bytes` at least 4")
    absolute = locate(call, path)
    with TextFile(absolute, path) as file:
        about: dict[str, object] = {"path": absolute, "size": file.size}
        if file.encoding is None:
            from casper_core.fs.media import identify

            media, kind = identify(file.head)
            return about | {"binary": True, "media": media, "kind": kind}

        newline = file.newline()
        position, counts_back = file.from_end(-offset, newline) if offset < 0 else (file.start, False)
        first = offset if counts_back else max(offset, 1)
        column = max(column, 1)
        cursor = _Cursor((block.replace(newline, "\n") for block in file.blocks(position)), path)
        cursor.skip_lines(max(first - 1, 0))
        cursor.skip_characters(column - 1, first)
        ahead = cursor.take(max_bytes + 1)
        raw = _fitted(ahead, limit, max_bytes)
        text, encoding = redecode(raw, file.encoding)
        while (size := _size(text)) > max_bytes:  # an 8-bit character may take three bytes of UTF-8
            raw = _fitted(raw, limit, max(_size(raw) * max_bytes // size, 1))
            text, encoding = redecode(raw, file.encoding)

        goes_on = len(raw) < len(ahead)
        if (goes_on or counts_back) and file.size <= _SMALL_ENOUGH_TO_COUNT:
            about["lines"] = lines = "".join(file.blocks(file.start)).count(newline, 0, -1) + 1
            first += lines + 1 if counts_back else 0
        if goes_on:
            ended = raw.count("\n")
            about["next"] = {"offset": first + ended, "column": None if ended else column + len(raw)}
        last = first + raw.count("\n", 0, -1)
        return about | {"text": text.replace("\n", newline), "encoding": encoding.name, "first": first, "last": last}


def _size(text: str) -> int:
    return len(text.encode("utf-8", "surrogateescape"))


def _fitted(text: str, lines: int, most: int) -> str:
    """The whole lines at the start of `text` that fit in `most` bytes, or else as much of its first line as does."""
    parts = text.split("\n", min(lines, len(text)))
    if len(parts) > lines:
        text = text.removesuffix(parts[-1])
    data = text.encode("utf-8", "surrogateescape")
    if len(data) <= most:
        return text
    if end := data.rfind(b"\n", 0, most) + 1:
        return data[:end].decode("utf-8", "surrogateescape")
    start = data[:most].decode("utf-8", "surrogateescape")
    while not text.startswith(start):  # the cut fell inside a character
        start = start[:-1]
    return start


class _Cursor:
    """Moves forward through blocks of text, holding one at a time."""

    def __init__(self, blocks: Iterator[str], name: str) -> None:
        self._blocks = blocks
        self._name = name
        self._held = ""
        self._deadline = time.monotonic() + _SECONDS_TO_SEEK

    def skip_lines(self, count: int) -> None:
        passed, unfinished = 0, False
        while passed < count and self._fill():
            inside = min(self._held.count("\n"), count - passed)
            passed += inside
            unfinished = passed < count and not self._held.endswith("\n")
            self._held = self._held.split("\n", inside)[-1] if passed == count else ""
        if count and not self._fill():
            lines = passed + unfinished
            raise Failure(
                f"offset {count + 1} is past the end: {self._name} has {lines} line{'s' * (lines != 1)}. "
                "A negative offset counts from the end."
            )

    def skip_characters(self, count: int, line: int) -> None:
        passed = 0
        while passed < count:
            step = self._held[: count - passed] if self._fill() else "\n"
            if "\n" in step:
                length = passed + step.index("\n")
                raise Failure(f"column {count + 1} is past the end of line {line}, which has {length} characters")
            passed += len(step)
            self._held = self._held[len(step) :]

    def take(self, count: int) -> str:
        """The next `count` characters, or all that are left."""
        while len(self._held) < count and (block := next(self._blocks, "")):
            self._held += block
        return self._held[:count]

    def _fill(self) -> bool:
        """Whether any text is left."""
        if time.monotonic() > self._deadline:
            raise Failure(f"that place in {self._name} was not reached in {_SECONDS_TO_SEEK} s; try a negative offset")
        self._held = self._held or next(self._blocks, "")
        return bool(self._held)
