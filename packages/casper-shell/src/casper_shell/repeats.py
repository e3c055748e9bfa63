"""Folding a run of identical lines into one with a count."""

from __future__ import annotations

from itertools import groupby

_SHORTEST_RUN = 3


class Repeats:
    """A stream of text in which 500 lines of `retrying` become `retrying (repeated 500 times)`.

    A run is left alone where the count would take more room than it saves, as with three closing braces.
    """

    def __init__(self) -> None:
        self._line = b""
        self._count = 0
        self._inside_line = False

    def feed(self, text: bytes) -> bytes:
        """Take more text, and return what is settled. The last run is held back, since it may go on."""
        *lines, rest = text.split(b"\n")
        settled = []
        if self._inside_line and lines:
            self._inside_line = False
            settled.append(lines.pop(0) + b"\n")
        for line, run in groupby(lines):
            if line != self._line:
                settled.append(self.finish())
                self._line = line
            self._count += len(list(run))
        if rest:
            self._inside_line = True
            settled += [self.finish(), rest]
        return b"".join(settled)

    def finish(self) -> bytes:
        """The run that was held back."""
        line, count, self._count = self._line, self._count, 0
        if count >= _SHORTEST_RUN:
            folded = b"%s (repeated %d times)\n" % (line or b"(blank line)", count)
            if len(folded) < (len(line) + 1) * count:
                return folded
        return (line + b"\n") * count
