"""Reading a hunk's header and its lines."""

from __future__ import annotations

import re

from casper_files.change.patch.model import Hunk

_NUMBERS = re.compile(r"@@ *-(\d{1,15})(?:,(\d{1,15}))? +\+\d+(?:,(\d{1,15}))?")
_PLACEHOLDER = re.compile(r"[. …]*|-\S+ \+\S+")


def counts(header: str) -> tuple[int, int] | None:
    """How many old and new lines a header announces."""
    found = _NUMBERS.match(header)
    return (int(found[2] or 1), int(found[3] or 1)) if found else None


def read_hunk(headers: list[str], body: list[str]) -> Hunk:
    """The hunk with these lines. Several headers lead to it in steps: `@@ class Cart`, then `@@ def total`."""
    hunk = Hunk(headers[-1].strip() if headers else "")
    for line in body:
        if line[0] in " +-":
            hunk.steps.append((line[0], line[1:]))
        elif line.startswith("\\ ") and hunk.steps:
            mark, last = hunk.steps.pop()
            if last := last.removesuffix("\n"):
                hunk.steps.append((mark, last))
        else:
            hunk.steps.append((" ", line))  # context that lost its space; it still has to match
            hunk.unmarked = hunk.unmarked or line.strip()
    for header in headers:
        if found := _NUMBERS.match(header):
            hunk.offset = int(found[1]) if found[2] == "0" else max(int(found[1]) - 1, 0)
        elif not _PLACEHOLDER.fullmatch(anchor := header[2:].strip().removesuffix("@@").strip()):
            hunk.anchors.append(anchor)
    return hunk


def is_blank(line: str) -> bool:
    return line in ("\n", "\r\n")


def without_trailing_blanks(lines: list[str]) -> list[str]:
    end = len(lines)
    while end and is_blank(lines[end - 1]):
        end -= 1
    return lines[:end]
