"""Finding runs of whole lines, in time that is linear however much the lines repeat."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import accumulate


class Index:
    """The lines of a file, compared after `convert`, which must keep every line feed."""

    def __init__(self, text: str, convert: Callable[[str], str]) -> None:
        self._convert = convert
        self._text = "\n" + convert(text)
        self._feeds = array("q", accumulate((len(line) + 1 for line in self._text.split("\n")[1:-1]), initial=0))

    def rows(self, block: str, first: int = 0, last: int | None = None) -> Iterator[int]:
        """Every row from `first` to `last` at which the lines of `block` start."""
        wanted = "\n" + self._convert(block)
        if first >= len(self._feeds):
            return
        end = len(self._text) if last is None or last >= len(self._feeds) else self._feeds[last] + len(wanted)
        hit = self._text.find(wanted, self._feeds[max(first, 0)], end)
        while hit >= 0:
            yield bisect_left(self._feeds, hit)
            hit = self._text.find(wanted, hit + 1, end)
