"""Escape sequences: the one module that recognises them. It imports `re`, so look for an ESC before importing it."""

import re

# The three forms of sequence, each from after its ESC to before its last byte.
_CONTROL = r"\[[0-?]*+[ -/]*+"  # ESC [ ? 2 5 l
_SHORT = r"[ -/]*+"  # ESC ( B
# ESC ] 0 ; title BEL. It stops at a newline, so a stray introducer cannot swallow the rest of the output.
_STRING = r"[\]P_^X][^\x07\x1b\n]*+"
_COLOUR_CODES = r"[0-9;:]*+"  # of ESC [ 1 ; 3 1 m

_NOT_COLOUR = re.compile(
    rf"\x1b(?!\[{_COLOUR_CODES}m)(?:{_CONTROL}[@-~]|{_STRING}(?:\x07|\x1b\\)|{_SHORT}[0-~]|)|\x07".encode()
)
_COLOUR = re.compile(rf"\x1b\[{_COLOUR_CODES}m".encode())
# Any sequence, even one that is cut short or out of order (ESC [ space 1 m), with a colour's codes as the group.
_ANY = rf"\x1b(?:\[({_COLOUR_CODES})m|\[[ -?]*+[@-~]?|{_STRING}\x07?|{_SHORT}[0-~]?)"
_TO_START = re.compile(rb"\x1b\[[01]?G")
_ERASE_LINE = re.compile(rb"\r\x1b\[0?K|\x1b\[2K")
_LINE_END = re.compile(rb"(?<!\r)\r++\n")
# Stands for an erased line until the lines are collapsed. It is a colour sequence that changes nothing.
_ERASED = b"\x1b[0:0:0m"
UNFINISHED = re.compile(rf"\x1b(?:{_STRING}\x1b?|{_CONTROL}|{_SHORT})\Z".encode())


def split_at_sequences(text: str) -> list[tuple[str | None, str]]:
    """The stretches of text between sequences, each after the codes of the colour that precedes it, if one does."""
    parts = [None, *re.split(_ANY, text)]
    return [(codes, stretch or "") for codes, stretch in zip(parts[::2], parts[1::2], strict=True)]


def harmless(text: str) -> str:
    """`text` made safe to print on a terminal: no sequence, and no control character but newline and tab."""
    return re.sub(rf"{_ANY}|[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def clean(block: bytes) -> tuple[bytes, bytes]:
    """Whole lines as a terminal would leave them: with only their colour sequences, and with none."""
    if b"\x1b" in block or b"\a" in block:
        block = _ERASE_LINE.sub(b"\r" + _ERASED, _TO_START.sub(b"\r", block))
        block = _NOT_COLOUR.sub(b"", block)
    if b"\r" in block:
        block = _LINE_END.sub(b"\n", block)
    if b"\r" in block or b"\b" in block:
        block = b"\n".join(map(_last_drawn, block.split(b"\n"))).replace(_ERASED, b"")
    return block, _COLOUR.sub(b"", block) if b"\x1b" in block else block


def _last_drawn(line: bytes) -> bytes:
    r"""What is left of a line that was drawn over: `1%\r99%` gives `99%`, and `ab\bc` gives `ac`."""
    if b"\r" in line:
        drawings = line.split(b"\r")
        after = []  # colours that were set after the last text
        while len(drawings) > 1 and _ERASED not in drawings[-1] and not _COLOUR.sub(b"", drawings[-1]):
            after.append(drawings.pop())
        line = drawings[-1] + b"".join(reversed(after))
    return _backspaced(line) if b"\b" in line else line


def _backspaced(line: bytes) -> bytes:
    kept: list[str] = []
    for index, part in enumerate(re.split(rf"(\x1b\[{_COLOUR_CODES}m)", line.decode(errors="surrogateescape"))):
        for piece in [part] if index % 2 else part:
            if piece != "\b":
                kept.append(piece)
            elif kept and len(kept[-1]) == 1:
                kept.pop()
    return "".join(kept).encode(errors="surrogateescape")
