"""Removing escape sequences and redrawn text from whole lines of output."""

import re

# A string sequence stops at a newline, so a stray introducer cannot swallow the rest of the output.
_STRING = rb"\x1b[\]P_^X][^\x07\x1b\n]*+"
_NOT_COLOUR = re.compile(
    rb"\x1b(?!\[[0-9;:]*+m)(?:\[[0-?]*+[ -/]*+[@-~]|[\]P_^X][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[ -/]*+[0-~]|)|\x07"
)
_COLOUR = re.compile(rb"\x1b\[[0-9;:]*+m")
_TO_START = re.compile(rb"\x1b\[[01]?G")
_ERASE_LINE = re.compile(rb"\r\x1b\[0?K|\x1b\[2K")
_LINE_END = re.compile(rb"(?<!\r)\r++\n")
# Stands for an erased line until the lines are collapsed. It is a colour sequence that changes nothing.
_ERASED = b"\x1b[0:0:0m"
UNFINISHED = re.compile(rb"(?:" + _STRING + rb"\x1b?|\x1b(?:\[[0-?]*+)?[ -/]*+)\Z")


def clean(block: bytes) -> tuple[bytes, bytes]:
    """The block with only its colour sequences left, and with none."""
    if b"\x1b" in block or b"\a" in block:
        block = _ERASE_LINE.sub(b"\r" + _ERASED, _TO_START.sub(b"\r", block))
        block = _NOT_COLOUR.sub(b"", block)
    if b"\r" in block:
        block = _LINE_END.sub(b"\n", block)
    if b"\r" in block or b"\b" in block:
        block = b"\n".join(map(_last_drawn, block.split(b"\n"))).replace(_ERASED, b"")
    return block, _COLOUR.sub(b"", block) if b"\x1b" in block else block


def _last_drawn(line: bytes) -> bytes:
    if b"\r" in line:
        drawings = line.split(b"\r")
        after = []  # colours that were set after the last text
        while len(drawings) > 1 and _ERASED not in drawings[-1] and not _COLOUR.sub(b"", drawings[-1]):
            after.append(drawings.pop())
        line = drawings[-1] + b"".join(reversed(after))
    return _backspaced(line) if b"\b" in line else line


def _backspaced(line: bytes) -> bytes:
    kept: list[str] = []
    for index, part in enumerate(re.split(r"(\x1b\[[0-9;:]*m)", line.decode(errors="surrogateescape"))):
        for piece in [part] if index % 2 else part:
            if piece != "\b":
                kept.append(piece)
            elif kept and len(kept[-1]) == 1:
                kept.pop()
    return "".join(kept).encode(errors="surrogateescape")
