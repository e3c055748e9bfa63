"""The text of matching lines and of those around them, whichever search found them."""

from __future__ import annotations

from casper_core.fs.textfile import BLOCK
from casper_core.system.encodings import UTF_8, redecode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.fs.textfile import TextFile

    # A match's line, its byte within that line, and the line's byte in the file, or 0 where that is not known.
    MatchPosition = tuple[int, int, int]


def excerpts(file: TextFile, positions: list[MatchPosition], context: int, width: int) -> Iterator[dict[str, object]]:
    """The lines at and around `positions`, which are in order. It seeks to distant ones, since decoding is slow."""
    seekable = file.start == 0 and not (file.encoding and file.encoding.wide)
    position, number, last = file.start, 1, (0, 0)
    matches: dict[int, int] = {}
    for line, column, offset in positions:
        if seekable and offset - last[1] > BLOCK and line - last[0] > 2 * context:
            yield from _stretch(file, position, number, matches, context, width)
            position = file.from_end(context, "\n", offset)[0] if context else offset
            number, matches = line - context, {}
        matches[line], last = column, (line, offset)
    yield from _stretch(file, position, number, matches, context, width)


def _stretch(
    file: TextFile, position: int, first: int, matches: dict[int, int], context: int, width: int
) -> Iterator[dict[str, object]]:
    """The excerpts around `matches`, reading on from line `first`, which starts at byte `position`."""
    blocks = file.blocks(position) if matches else iter(())
    for number, skipped, text, more in _lines(blocks, first, _wanted(matches, context), matches, width):
        text, encoding = redecode(text, file.encoding or UTF_8)
        yield {
            "line": number,
            "text": text.replace("\0", "␀"),
            "match": number in matches,
            "column": skipped + 1 if skipped else None,
            "more": more or None,
            "encoding": None if encoding.name == UTF_8.name else encoding.name,
        }


def _wanted(matches: dict[int, int], context: int) -> Iterator[int]:
    last = 0
    for line in matches:
        yield from range(max(last + 1, line - context), line + context + 1)
        last = line + context


def _lines(
    blocks: Iterator[str], number: int, wanted: Iterator[int], matches: dict[int, int], width: int
) -> Iterator[tuple[int, int, str, bool]]:
    """Each wanted line's number, how many characters were cut from its start, its text, and whether it goes on."""
    target = next(wanted, 0)
    clip = _Clip(matches.get(target, 0), width)
    for block in blocks:
        if number + (ended := block.count("\n")) < target:
            number += ended
            continue
        for index, piece in enumerate(block.split("\n")):
            if index:
                if number == target:
                    yield number, *clip.result()
                    if not (target := next(wanted, 0)):
                        return
                    clip = _Clip(matches.get(target, 0), width)
                number += 1
            if number == target:
                clip.feed(piece)
    if number == target and clip.text:
        yield number, *clip.result()


class _Clip:
    """Of a line that arrives in pieces, keeps only what is near byte `match`."""

    def __init__(self, match: int, width: int) -> None:
        self.text = ""
        self._width = width
        self._to_match = match
        self._before = 0  # characters of `text` that come before the match
        self._dropped = 0

    def feed(self, piece: str) -> None:
        if self._to_match:
            data = piece.encode("utf-8", "surrogateescape")[: self._to_match]
            self._to_match -= len(data)
            self._before += len(data.decode("utf-8", "surrogateescape"))
        drop = max(self._before - self._width, 0)
        self.text = (self.text + piece)[drop : self._before + self._width + 2]
        self._before -= drop
        self._dropped += drop

    def result(self) -> tuple[int, str, bool]:
        text = self.text.removesuffix("\r")
        start = max(min(self._before - self._width // 4, len(text) - self._width), 0)
        return self._dropped + start, text[start : start + self._width], len(text) > start + self._width
