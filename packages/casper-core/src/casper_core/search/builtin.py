"""Searching the contents of files without ripgrep."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.fs.textfile import TextFile
from casper_core.system.encodings import UTF_8, redecode

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Iterator

    from casper_core.search.excerpts import MatchPosition
    from casper_core.search.pattern import Pattern
    from casper_core.search.scope import Scope

_LONGEST_LINE = 64 << 20


class BuiltIn:
    """A search with Python's `re`, one file at a time."""

    def __init__(self, scope: Scope, pattern: Pattern) -> None:
        self.met_binary = False
        self._scope = scope
        self._pattern = pattern
        self._compiled: re.Pattern[str] | None = None

    def count(self, path: str) -> int:
        try:
            return sum(1 for _ in self._matches(path))
        except (Failure, OSError) as error:
            self._scope.skip(path, error)
            return 0

    def find_positions(self, paths: list[str], most: int, positions: dict[str, list[MatchPosition]]) -> None:
        for path in paths:
            try:
                for line, before in self._matches(path):
                    positions.setdefault(path, []).append((line, len(before.encode("utf-8", "surrogateescape")), 0))
                    if len(positions[path]) == most:
                        break
            except (Failure, OSError) as error:
                self._scope.skip(path, error)

    def _matches(self, path: str) -> Iterator[tuple[int, str]]:
        """The number of each matching line, and its text before the match."""
        line = 1
        for raw in self._passages(path):
            self._compiled = self._compiled or self._pattern.compile()  # ripgrep may take one that Python does not
            search = self._compiled.search
            text = self._readable(raw) if path == self._scope.named or self._pattern.beyond_ascii else raw
            counted = start = 0
            # Searching many lines at once is far quicker, but such a match may span lines: each is checked alone.
            while start < len(text):
                if not self._pattern.looks_around:
                    if not (candidate := search(text, start)):
                        break
                    start = text.rfind("\n", 0, candidate.start()) + 1
                if (end := text.find("\n", start)) < 0:
                    break
                if match := search(text[start:end]):
                    line += text.count("\n", counted, start)
                    counted = start
                    yield line, raw[start : start + match.start()]
                start = end + 1
            line += text.count("\n", counted)

    def _passages(self, path: str) -> Iterator[str]:
        """The file as runs of whole lines, each with its newline."""
        with TextFile(self._scope.root + path, path) as file:
            if not file.searchable:
                self.met_binary = True
                return
            held: list[str] = []
            for block in file.blocks(file.start):
                lines, newline, rest = block.rpartition("\n")
                if newline:
                    yield self._plain("".join([*held, lines, newline]))
                    held.clear()
                held.append(rest)
                if len(held) * len(block) > _LONGEST_LINE:
                    raise Failure("it has a line too long for the built-in search")
            if last := "".join(held):
                yield self._plain(last + "\n")

    @staticmethod
    def _readable(raw: str) -> str:
        """The text in its own 8-bit encoding, if that moves no character: `é` then matches the Latin-1 byte E9."""
        text, _ = redecode(raw, UTF_8)
        return text if len(text) == len(raw) else raw

    def _plain(self, text: str) -> str:
        return text.replace("\r\n", "\n") if self._pattern.crlf and "\r" in text else text
