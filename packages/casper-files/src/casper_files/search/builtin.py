"""Matching with Python's `re`."""

from __future__ import annotations

from casper_core.system.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_files.search.pattern import Extent, Pattern


class BuiltIn:
    """The engine for when ripgrep is missing, or does not take the pattern."""

    def __init__(self, pattern: Pattern) -> None:
        self._pattern = pattern
        self._compiled = pattern.compile()

    def count(self, texts: list[bytes]) -> Iterator[int]:
        return (sum(1 for _ in self._spans(text)) for text in texts)

    def locate(self, texts: list[bytes], _width: int) -> Iterator[Iterator[Extent]]:
        return map(self._spans, texts)

    def _spans(self, data: bytes) -> Iterator[Extent]:
        text = data.decode(errors="surrogateescape")
        matches = self._across_lines(text) if self._pattern.multiline else self._within_lines(text)
        if len(text) == len(data):
            yield from matches
            return
        character = byte = 0
        for first, last in matches:
            byte += len(to_bytes(text[character:first]))
            character = first
            yield byte, byte + len(to_bytes(text[first:last]))

    def _within_lines(self, text: str) -> Iterator[Extent]:
        start = 0
        # Searching many lines at once is far quicker, but such a match may span lines: each is checked alone.
        while start < len(text):
            if not self._pattern.looks_around:
                if not (candidate := self._compiled.search(text, start)):
                    return
                start = text.rfind("\n", 0, candidate.start()) + 1
            if (end := text.find("\n", start)) < 0:
                return
            if match := self._compiled.search(text[start:end]):
                yield start + match.start(), start + match.start()
            start = end + 1

    def _across_lines(self, text: str) -> Iterator[Extent]:
        """Matches that share a line are joined, so that no line is counted or shown twice."""
        span, line_end = None, -1
        for match in self._compiled.finditer(text):
            first, last = match.start(), max(match.start(), match.end() - 1)
            if first == len(text) and text.endswith("\n"):  # as `^` does, where there is no line
                break
            if span and first <= line_end:
                first = span[0]
            elif span:
                yield span
            span = first, last
            if last > line_end and (line_end := text.find("\n", last)) < 0:
                line_end = len(text)
        if span:
            yield span
