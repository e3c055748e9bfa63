"""Matching with ripgrep. It is given text on its standard input, and never a path."""

from __future__ import annotations

import os
import re
from bisect import bisect_left

from casper_core.errors import Failure
from casper_core.process.programs import find_program
from casper_files.search.child import Child

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.call import Call
    from casper_files.search.pattern import Extent, Pattern

# Each matching line gives a record such as `1024:text`, which starts with its byte offset.
_OPTIONS = ["--no-config", "--color=never", "--text", "--encoding=none", "--byte-offset"]


class Refused(Exception):
    """ripgrep could not start, did not take the pattern, or did not run to the end."""


def installed() -> str | None:
    """The program on PATH. A relative directory there would run whatever the project calls `rg`."""
    path = ":".join(filter(os.path.isabs, os.environ.get("PATH", "").split(":")))
    return find_program("rg", path) if path else None


class Ripgrep:
    """The engine that runs ripgrep once for each list of texts, all of which end in a line feed."""

    def __init__(self, call: Call, program: str, pattern: Pattern) -> None:
        self._call = call
        self._argv = [program, *_OPTIONS, "--ignore-case" if pattern.ignore_case else "--case-sensitive"]
        self._regexp = pattern.for_ripgrep()

    def count(self, texts: list[bytes]) -> Iterator[int]:
        output = self._run(texts, self._regexp, "--max-columns=32")
        return (output.count(b"\n", start, end) for _, start, end in _divide(output, texts))

    def locate(self, texts: list[bytes], width: int) -> Iterator[Iterator[Extent]]:
        output = self._run(texts, self._regexp, f"--max-columns={width}")
        starts = [int(start) for start in re.findall(rb"(?m)^(\d+):\[Omitted long", output)]
        columns = self._columns(b"".join(texts), starts) if starts else {}

        def spans(offset: int, start: int, end: int) -> Iterator[Extent]:
            while start < end:
                line = _offset_at(output, start)
                first = line - offset + columns.get(line, 0)
                yield first, first
                start = output.index(b"\n", start) + 1

        return (spans(*part) for part in _divide(output, texts))

    def _columns(self, text: bytes, starts: list[int]) -> dict[int, int]:
        """How far into each of the lines at `starts` its first match is. This is slow, so only long lines are asked."""
        lines = [text[start : text.index(b"\n", start) + 1] for start in starts]
        # ripgrep lists every match in the line, at 16 bytes each, so the first is made to take all the rest.
        output = self._run(lines, f"(?:{self._regexp}).*", "--max-columns=1", "--line-number", "--column")
        records = re.findall(rb"(?m)^(\d+):(\d+):\d+:", output)
        return {starts[int(number) - 1]: int(column) - 1 for number, column in records}

    def _run(self, texts: list[bytes], regexp: str, *options: str) -> bytes:
        try:
            with Child(self._call, [*self._argv, *options, "--regexp", regexp, "-"]) as child:
                if child.finish(texts) in (0, 1):
                    return child.output()
        except (OSError, ValueError, Failure):
            pass
        raise Refused


def _divide(output: bytes, texts: list[bytes]) -> Iterator[tuple[int, int, int]]:
    """For each text, its offset in the input and where its records start and end. Few records are ever parsed."""
    offset = start = 0
    for text in texts:
        end, following = start, offset + len(text)
        if start < len(output) and _offset_at(output, start) < following:
            end = bisect_left(range(len(output)), following, start, key=lambda at: _offset_at(output, at))
        yield offset, start, end
        offset, start = following, end


def _offset_at(output: bytes, position: int) -> int:
    """The offset that is given by the record which `position` is in."""
    start = output.rfind(b"\n", 0, position) + 1
    return int(output[start : output.index(b":", start)])
