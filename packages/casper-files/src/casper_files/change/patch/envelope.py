"""The `*** Begin Patch` format."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise

from casper_core.errors import Failure
from casper_files.change.patch.extent import require_prose
from casper_files.change.patch.hunks import read_hunk, without_trailing_blanks
from casper_files.change.patch.model import FilePatch
from casper_files.change.patch.names import unquoted

_MARKER = re.compile(
    r"[ \t]*+\*\*\* (?:(Begin Patch|End Patch|End of File)[\s*]*$|(Add File|Delete File|Update File|Move to):)"
)


def read_envelopes(lines: list[str], has_line: Callable[[str, str], bool]) -> list[FilePatch]:
    marks = _markers(lines, has_line)
    if not marks or marks[-1][1][1] != "End Patch":
        raise Failure("the patch has no `*** End Patch`, so it may have been cut short. Send it whole, with that line")
    outside, by_line = True, dict(marks)
    for at, line in enumerate(lines):
        if at in by_line:
            outside = by_line[at][1] == "End Patch"
        elif outside:
            require_prose(line, at + 1)
    files: list[FilePatch] = []
    current = None
    for (at, found), (end, _) in pairwise(marks):
        kind, body = found[1] or found[2], without_trailing_blanks(lines[at + 1 : end])
        name = unquoted(lines[at][found.end() :].strip())
        if found[2] and not name:
            raise Failure(f"line {at + 1} of the patch, `*** {kind}:`, needs a path")
        if kind.endswith(" Patch"):
            current = None
            if kind == "Begin Patch" and body:
                raise Failure(
                    f"line {at + 2} of the patch belongs to no file. "
                    "Start each with `*** Add File: PATH`, `*** Update File: PATH` or `*** Delete File: PATH`"
                )
            continue
        if kind in ("Add File", "Delete File", "Update File"):
            current = FilePatch(None if kind == "Add File" else name, None if kind == "Delete File" else name)
            files.append(current)
        elif not (current and current.old and current.new):
            if kind == "End of File" and not body:
                continue
            raise Failure(f"line {at + 1} of the patch, `*** {kind}`, must follow `*** Update File: PATH`")
        elif kind == "Move to":
            current.new = name
        elif current.hunks:
            current.hunks[-1].at_end = True
        _read_hunks(current, body)
    for file in files:
        if file.old == file.new and not file.hunks:
            raise Failure(f"`*** Update File: {file.name}` has no hunks; put the lines to change under it")
    return files


def _markers(lines: list[str], has_line: Callable[[str, str], bool]) -> list[tuple[int, re.Match[str]]]:
    """The markers, by line. An indented one, such as ` *** End Patch`, is context if the file in hand has that line."""
    candidates = [(at, found) for at, line in enumerate(lines) if (found := _MARKER.match(line))]
    marks, updated = [], None
    for at, found in candidates:
        is_last = at == candidates[-1][0] and found[1] == "End Patch"
        if lines[at][0] != "*" and updated and not is_last and has_line(updated, lines[at]):
            continue
        marks.append((at, found))
        if found[2] == "Update File":
            updated = unquoted(lines[at][found.end() :].strip())
        elif found[2] != "Move to":
            updated = None
    return marks


def _read_hunks(file: FilePatch, lines: list[str]) -> None:
    if [line[:4] for line in lines[:2]] == ["--- ", "+++ "] and "".join(lines[2:3]).startswith("@@"):
        lines = lines[2:]  # a unified diff's header, out of habit
    headers: list[str] = []
    body: list[str] = []
    for line in [*lines, "@@"]:
        if not line.startswith("@@"):
            body.append(line)
            continue
        if body := without_trailing_blanks(body):
            file.hunks.append(read_hunk(headers, body))
            headers, body = [], []
        headers.append(line)
