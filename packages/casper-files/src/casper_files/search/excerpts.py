"""The second pass of `grep`: the text of matching lines and of those around them.

Each line is cut from the very bytes that were matched, so a file that changes meanwhile cannot show a wrong one.
"""

from __future__ import annotations

from casper_core.errors import Failure
from casper_files.search import engine
from casper_files.search.matcher import batches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_files.search.contents import Contents, Passage
    from casper_files.search.engine import Extent
    from casper_files.search.matcher import Matcher

    Line = dict[str, object]  # casper.Line, in lua/types/searching.lua


class Excerpt:
    """The lines to show of one file, which arrives in passages: its first `quota` matches, with their context."""

    def __init__(self, quota: int, before: int, after: int, width: int) -> None:
        self.matches = 0
        self.quota = quota
        self._before = before
        self._after = after
        self._width = width
        self._number = 1  # of the next line
        self._owed = 0  # lines still to show after the last match
        self._recent: list[bytes] = []  # the lines just before the next, if they were not shown

    @property
    def complete(self) -> bool:
        return self.matches == self.quota and not self._owed

    def feed(self, passage: Passage, spans: list[Extent]) -> Iterator[Line]:
        if passage.number:
            self._number, self._recent = passage.number, []
        text, position = passage.data, 0
        for first, last in spans[: self.quota - self.matches]:
            start, end = text.rfind(b"\n", 0, first) + 1, text.find(b"\n", last)
            end = len(text) if end < 0 else end
            yield from self._between(text[position:start])
            self._number -= len(self._recent)
            yield from map(self._line, self._recent)
            opening, *others = text[start:end].split(b"\n")
            self.matches += 1
            yield self._line(opening, first - start)
            yield from (self._line(line, 0) | {"continues": True} for line in others)
            position, self._owed, self._recent = end + 1, self._after, []
        yield from self._between(text[position:])

    def _between(self, text: bytes) -> Iterator[Line]:
        """Show what is owed of some lines that hold no match, and keep the last of them for the next."""
        if text and not text.endswith(b"\n"):
            text += b"\n"
        *shown, text = text.split(b"\n", self._owed)
        self._owed -= len(shown)
        yield from map(self._line, shown)
        self._number += text.count(b"\n")
        if self._before and text:
            lines = text[:-1].rsplit(b"\n", self._before)[-self._before :]
            most = 4 * (self._width + 2)  # bytes that surely hold more characters than are shown
            self._recent = (self._recent + [line[:most] for line in lines])[-self._before :]

    def _line(self, data: bytes, match: int | None = None) -> Line:
        """The next line, cut to the width around byte `match`, where its first match is."""
        text = data.decode(errors="replace").removesuffix("\r")
        column = len(data[:match].decode(errors="replace")) if match else 0
        start = max(min(column - self._width // 4, len(text) - self._width), 0)
        self._number += 1
        return {
            "line": self._number - 1,
            "text": text[start : start + self._width].replace("\0", "␀"),
            "match": match is not None,
            "column": start + 1 if start else None,
            "more": len(text) > start + self._width or None,
        }


def read_lines(
    contents: Contents, matcher: Matcher, excerpts: dict[str, Excerpt], width: int
) -> Iterator[tuple[str, Line]]:
    """The lines of each file's excerpt, with its path. A file is read little further than they need."""
    pattern = matcher.pattern

    def passages(path: str) -> Iterator[Passage]:
        for passage in contents.passages(path, pattern.could_match):
            if excerpts[path].complete:
                break
            yield passage

    def locate(passage: Passage, candidates: bytes) -> tuple[Passage, list[Extent]]:
        excerpt, possible = excerpts[passage.path], bool(candidates) and pattern.could_match(candidates)
        decoded = contents.decode(passage) if possible or any(contents.context) else passage
        candidates, most = candidates if decoded is passage else decoded.data, excerpt.quota - excerpt.matches
        return decoded, engine.match_lines(pattern, decoded.data, candidates, width, most) if possible else []

    def located() -> Iterator[tuple[Passage, list[Extent]]]:
        if not pattern.multiline:
            for batch in batches(passage for path in excerpts for passage in passages(path)):
                yield from matcher.each(batch, locate)
            return
        for path in excerpts:
            try:
                yield from engine.match_across(pattern, map(contents.decode, passages(path)))
            except Failure:  # which the first pass has reported
                continue

    try:
        for passage, spans in located():
            for line in excerpts[passage.path].feed(passage, spans):
                yield passage.path, line | {"encoding": passage.encoding}
    finally:
        contents.close()
