"""From a patch as it was sent, among prose, in a fence or indented, to what it asks for."""

from __future__ import annotations

import re
from collections.abc import Callable

from casper_core.errors import Failure
from casper_core.system.text import split_lines
from casper_files.change.patch.diffs import read_diffs
from casper_files.change.patch.envelope import read_envelopes
from casper_files.change.patch.model import FilePatch

_OPENING = r"(?:(\*\*\* (?:Begin Patch|(?:Add|Delete|Update) File:))|diff --(?:git|cc|combined) |--- .*\n\1\+\+\+ )"


def parse(patch: str, has_line: Callable[[str, str], bool] = lambda name, line: True) -> list[FilePatch]:
    """The files of a patch. Its first header decides the format, and how much indentation every line loses.

    `has_line` tells whether a file has a line, for one that could be either its context or an indented marker.
    """
    patch = patch.removeprefix("\ufeff")
    if "\n" not in patch:
        patch = patch.replace("\r", "\n")
    opening = re.search(f"^(){_OPENING}", patch, re.MULTILINE) or re.search(
        f"^([ \t]++){_OPENING}", patch, re.MULTILINE
    )
    if not opening:
        raise Failure(
            "no patch was found. Send a unified diff, with `--- a/FILE` and `+++ b/FILE` above each file's `@@` hunks, "
            "or one between `*** Begin Patch` and `*** End Patch`"
        )
    # A CR on a header was added on the way; one on a body line alone is the file's.
    if patch[opening.start() :].partition("\n")[0].endswith("\r"):
        patch = patch.replace("\r\n", "\n").removesuffix("\r")
    indent = _envelope_indent(patch[opening.start() :]) if opening[2] else opening[1]
    lines = [line.removeprefix(indent) for line in split_lines(patch)]
    if lines[-1].isspace() and not lines[-1].endswith("\n"):
        lines[-1] = "\n"
    elif not lines[-1].endswith("\n"):
        lines[-1] += "\r\n" if len(lines) > 1 and lines[-2].endswith("\r\n") and lines[-1][-1:] != "\r" else "\n"
    files = read_envelopes(lines, has_line) if opening[2] else read_diffs(lines)
    if not files:
        raise Failure("the patch names no file, so there is nothing to apply")
    return files


def _envelope_indent(patch: str) -> str:
    """The indentation of the first file's marker, if the changes have it too, and not the marker alone."""
    first = re.search(r"^([ \t]*+)\*\*\* (?:Add|Delete|Update) File:", patch, re.MULTILINE)
    if not first or not first[1]:
        return ""
    body = patch[first.start() :].partition("*** End Patch")[0]
    return "" if re.search(r"^(?:[-+]|@@)", body, re.MULTILINE) else first[1]
