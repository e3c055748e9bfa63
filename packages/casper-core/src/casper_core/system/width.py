"""The width of text on a terminal. Where terminals disagree this takes the larger, so that nothing overflows."""

from __future__ import annotations

import unicodedata

# After a narrow character, this asks for its emoji form, which is wide: U+2764 is a heart of 1 column, or 2 with it.
_AS_EMOJI = "\ufe0f"

# Python calls these printable, but they leave no mark: fillers, the blank braille cell and variation selectors.
_BLANK = (
    (0x034F, 0x034F),
    (0x115F, 0x1160),
    (0x17B4, 0x17B5),
    (0x180B, 0x180F),
    (0x2800, 0x2800),
    (0x3164, 0x3164),
    (0xFE00, 0xFE0E),
    (0xFFA0, 0xFFA0),
    (0xE0100, 0xE01EF),
)


class _Columns(dict[str, int]):
    """The width of each character met so far. A surface measures the same few on every frame."""

    def __missing__(self, character: str) -> int:
        joins = unicodedata.category(character) in ("Mn", "Me", "Cf") and character != "\xad"
        if joins or "\u1160" <= character <= "\u11ff":  # the vowel or the end of a Hangul syllable
            columns = 0
        else:
            columns = 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
        self[character] = columns
        return columns


_columns = _Columns().__getitem__


def width(text: str) -> int:
    """The columns that `text` takes. A control character counts as the one column that its picture, like ␛, takes."""
    if text.isascii():
        return len(text)
    widened = sum(_columns(before[-1]) == 1 for before in text.split(_AS_EMOJI)[:-1] if before)
    return sum(map(_columns, text)) + widened


def clip(text: str, cols: int) -> str:
    """The longest start of `text` that fits in `cols`. A character keeps its accents."""
    if text.isascii():
        return text[: max(cols, 0)]
    if len(text) <= cols and width(text) <= cols:
        return text
    used = start = last = 0
    for index, character in enumerate(text):
        columns = _columns(character)
        if columns:
            start = index
        used += columns
        if character == _AS_EMOJI and last == 1:
            used += 1
        last = columns
        if used > cols:
            return text[:start]
    return text


def wrap(text: str, cols: int) -> list[str]:
    """`text` as rows of at most `cols`, with everything that a terminal would hide or obey spelled out.

    The rows add up to the whole text. A row breaks before a space, which then indents the next row: a space left at
    the end of a row could not be seen, and `/ tmp` would read as `/tmp`.
    """
    shown = text.translate({ord(character): _visible(character) for character in set(text)})
    return [row for line in shown.removesuffix("\n").split("\n") for row in _rows(line, max(cols, 1))]


def _visible(character: str) -> str:
    code = ord(character)
    if character == "\n":
        return "␊\n"
    if code < 0x20:
        return chr(0x2400 + code)
    if 0xDC80 <= code <= 0xDCFF:  # a byte that was not UTF-8
        return f"<0x{code - 0xDC00:02X}>"
    if not character.isprintable() or any(low <= code <= high for low, high in _BLANK):
        return f"<U+{code:04X}>"
    return character


def _rows(line: str, cols: int) -> list[str]:
    rows: list[str] = []
    at = 0
    while True:
        # The slice keeps a long line linear, and leaves room for several accents on every character.
        row = clip(line[at : at + 8 * cols], cols) or line[at : at + 1]
        if at + len(row) == len(line):
            return [*rows, row]
        space = line.rfind(" ", at + len(row) // 2, at + len(row) + 1)
        if space > at:
            row = line[at:space].rstrip(" ") or row
        rows.append(row)
        at += len(row)
