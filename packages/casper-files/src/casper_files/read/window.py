"""The primitive `fs.read`: a window, which is a bounded run of lines from a file of any size."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.encodings import decode, named
from casper_files.read.locate import locate
from casper_files.read.seen import record_read
from casper_files.read.textfile import TextFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import NotRequired, TypedDict

    from casper_core.call import Call

    class Position(TypedDict):
        offset: int  # a line
        column: int | None  # None at the start of the line

    class TextWindow(TypedDict):
        """Part of a text file. lua/types/reading.lua describes the fields."""

        path: str
        size: int
        text: str
        encoding: str
        first: int
        last: int
        lines: NotRequired[int]
        next: NotRequired[Position]
        cells: NotRequired[bool]

    class BinaryFile(TypedDict):
        """What is said of a file that has no text to show."""

        path: str
        size: int
        binary: bool
        media: str
        kind: str
        command: NotRequired[str]


_ALL: tuple[int, int | None] = (1, None)
_SECONDS_TO_SEEK = 30
_SMALL_ENOUGH_TO_COUNT = 1 << 20


def read(
    call: Call,
    path: str,
    *,
    offset: int = 1,
    column: int = 1,
    limit: int = 2000,
    max_bytes: int = 50 << 10,
    encoding: str = "",
    cells: bool = False,
    text: bytes | None = None,
    seen: bool = False,
) -> TextWindow | BinaryFile:
    """At most `limit` lines and `max_bytes` of UTF-8, from character `column` of line `offset`.

    The lines are the file's own, or those of its `cells` if it is a notebook, or those of a `text` made from it.
    """
    if limit < 1 or max_bytes < 4:
        raise Failure("`limit` must be at least 1, and `max_bytes` at least 4")
    given = named(encoding)
    absolute = locate(call, path)
    result: TextWindow | BinaryFile
    with TextFile(absolute, path, given) as file:
        as_cells = cells and absolute.endswith(".ipynb") and (text := _cells(call, file)) is not None
        if text is not None:
            file.substitute(text, f"{path}, as cells," if as_cells else f"the text of {path}")
        if file.binary:
            result, shown = _binary(file, absolute), _ALL
        else:
            result = _window(file, absolute, offset, max(column, 1), limit, max_bytes)
            shown = _lines_shown(result, column, own=text is None)
            if as_cells:
                result["cells"] = True
    if seen:
        record_read(call, absolute, file.status, *shown)
    return result


def _binary(file: TextFile, absolute: str) -> BinaryFile:
    from casper_core.system.media import identify, viewer

    media, kind = identify(file.head)
    result: BinaryFile = {"path": absolute, "size": file.size, "binary": True, "media": media, "kind": kind}
    if command := viewer(file.head, absolute):
        result["command"] = command
    return result


def _cells(call: Call, file: TextFile) -> bytes | None:
    from casper_core.system.text import to_bytes
    from casper_files.read.notebook import MAX_BYTES, cells_of

    data = file.whole(MAX_BYTES)
    if data is not None and (cells := cells_of(decode(data))):
        return to_bytes("".join(part for cell in cells for part in cell))
    why = f"is over {MAX_BYTES >> 20} MiB" if data is None else "has no cells, or is not a valid notebook"
    call.note(f"{file.name} {why}, so it is shown as it is stored")
    return None


def _lines_shown(window: TextWindow, column: int, own: bool) -> tuple[int, int | None]:
    """The first and last whole lines of the file that `window` holds, as `seen.record_read` takes them."""
    after = window.get("next")
    if not own:
        return _ALL if window["first"] == 1 and column <= 1 and not after else (-1, None)
    return window["first"], after["offset"] - 1 if after else None


def _window(file: TextFile, absolute: str, offset: int, column: int, limit: int, max_bytes: int) -> TextWindow:
    newline = file.newline()
    position, counts_back = file.from_end(-offset, newline) if offset < 0 else (file.start, False)
    first = offset if counts_back else max(offset, 1)
    cursor = _Cursor((block.replace(newline, "\n") for block in file.blocks(position)), file.name)
    if first > 1 or column > 1:
        cursor.seek(first, column)
    ahead = cursor.take(max_bytes + 1)
    raw = _fitted(ahead, limit, max_bytes)
    text, encoding = file.redecode(raw)
    if text.isascii():
        encoding = file.encoding or encoding
    if encoding.code_page and not encoding.western and encoding is not file.units:
        file.read_as(encoding)  # a character may take several bytes, so cuts and columns were misplaced
        return _window(file, absolute, offset, column, limit, max_bytes)
    while (size := _size(text)) > max_bytes:  # an 8-bit character may take three bytes of UTF-8
        raw = _fitted(raw, limit, max(_size(raw) * max_bytes // size, 1))
        text, encoding = file.redecode(raw)

    goes_on = len(raw) < len(ahead)
    lines = None
    if (goes_on or counts_back) and file.size <= _SMALL_ENOUGH_TO_COUNT:
        lines = "".join(file.blocks(file.start)).count(newline, 0, -1) + 1
        if counts_back:
            first += lines + 1
    window: TextWindow = {
        "path": absolute,
        "size": file.size,
        "text": text.replace("\n", newline),
        "encoding": encoding.name,
        "first": first,
        "last": first + raw.count("\n", 0, -1),
    }
    if lines is not None:
        window["lines"] = lines
    if goes_on:
        ended = raw.count("\n")
        window["next"] = {"offset": first + ended, "column": None if ended else column + len(raw)}
    return window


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
    """A position in blocks of text. It only moves forward, and holds one block at a time."""

    def __init__(self, blocks: Iterator[str], name: str) -> None:
        self._blocks = blocks
        self._name = name
        self._held = ""

    def seek(self, line: int, column: int) -> None:
        """Go to `column` of `line`. A negative `line` is the one that the blocks start with."""
        from casper_core.system.deadline import Deadline  # most reads start at the top, and need none

        with Deadline(_SECONDS_TO_SEEK) as deadline:
            self._skip_lines(max(line - 1, 0))
            self._skip_characters(column - 1, line)
        if deadline.expired:
            raise Failure(f"that place in {self._name} was not reached in {_SECONDS_TO_SEEK} s; try a negative offset")

    def _skip_lines(self, count: int) -> None:
        passed, unfinished = 0, False
        while passed < count and self._fill():
            inside = min(self._held.count("\n"), count - passed)
            passed += inside
            unfinished = passed < count and not self._held.endswith("\n")
            self._held = self._held.split("\n", inside)[-1] if passed == count else ""
        if count and not self._fill():
            lines = passed + unfinished
            noun = "line" if lines == 1 else "lines"
            raise Failure(
                f"offset {count + 1} is past the end: {self._name} has {lines} {noun}. "
                "A negative offset counts from the end."
            )

    def _skip_characters(self, count: int, line: int) -> None:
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
        self._held = self._held or next(self._blocks, "")
        return bool(self._held)
