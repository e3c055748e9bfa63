"""A file's text, and the three ways to count in it: characters, the parser's bytes and a server's positions."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sized
from functools import cached_property
from itertools import accumulate, count
from operator import add

from casper_code.languages import source_of

Position = dict[str, int]  # a line from 0, and a character in UTF-16 units
Place = tuple[str, int]  # a real path, and an offset in characters


class Document:
    """The file at the real path `path`, which replies call `name`."""

    def __init__(self, path: str, name: str, text: str) -> None:
        self.path = path
        self.name = name
        self.text = source_of(text).decode().replace("\r", " ")  # a server would start a line at a stray one

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _starts(self) -> list[int]:
        return _line_starts(self.lines)

    @cached_property
    def _byte_starts(self) -> list[int]:
        return _line_starts(self.text.encode().split(b"\n"))

    def line_and_column(self, offset: int) -> tuple[int, int]:
        """Both from 0."""
        line = bisect_right(self._starts, offset) - 1
        return line, offset - self._starts[line]

    def position(self, offset: int) -> Position:
        line, column = self.line_and_column(offset)
        return {"line": line, "character": len(self.lines[line][:column].encode("utf-16-le")) // 2}

    def offset(self, position: Position) -> int:
        if not 0 <= (line := position["line"]) < len(self.lines):
            return len(self.text)
        before = self.lines[line].encode("utf-16-le")[: 2 * position["character"]]
        return self._starts[line] + len(before.decode("utf-16-le", "ignore"))

    def byte(self, offset: int) -> int:
        if self.text.isascii():
            return offset
        line, column = self.line_and_column(offset)
        return self._byte_starts[line] + len(self.lines[line][:column].encode())

    def places(self, word: str) -> list[Place]:
        return [(self.path, offset) for offset in offsets_of(word, self.text)]


def _line_starts(lines: Iterable[Sized]) -> list[int]:
    return [*map(add, accumulate(map(len, lines), initial=0), count())]  # with one more for each line feed before


def offsets_of(word: str, text: str) -> list[int]:
    """Where `word` stands in `text`, and is not part of a longer one."""
    word = re.escape(word)
    return [found.start() for found in re.finditer(rf"{word}(?<!\w{word})(?!\w)", text)]  # fixed text first is faster
