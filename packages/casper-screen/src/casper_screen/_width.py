"""How many cells a character takes."""

import re
from functools import lru_cache

TAIL = "\0"  # fills the second cell of a wide character
MARK = "\1"  # comes before a character that has no cell, and joins the one before it

_REMEMBERED = 8192

# Latin, Greek, Cyrillic, dashes and quotes, arrows, boxes, blocks and braille: most of what is not ASCII on a screen.
NARROW = " -~\xa0-\u02ff\u0391-\u0482\u2010-\u2027\u2190-\u21ff\u2500-\u25fc\u2800-\u28ff"
surely_narrow = re.compile(f"[{NARROW}]*").fullmatch


def _char_width(char: str) -> int:
    """0, 1 or 2, a code point at a time, as the C library tells the programs that we run."""
    if surely_narrow(char):
        return 1
    from unicodedata import category

    from wcwidth import wcwidth

    # wcwidth measures these as parts of a cluster, and differently from one release to the next.
    if category(char) == "Mc" or "\U0001f1e6" <= char <= "\U0001f1ff":
        return 1
    if "\U0001f3fb" <= char <= "\U0001f3ff":
        return 2
    return max(0, int(wcwidth(char)))


class _Cells(dict[int, str]):
    def __missing__(self, code: int) -> str:
        if len(self) >= _REMEMBERED:
            self.clear()
        char = chr(code)
        cells = self[code] = (MARK + char, char, char + TAIL)[_char_width(char)]
        return cells


_CELLS = _Cells()


def to_cells(text: str) -> str:
    """The text with TAIL and MARK put in, so that one without marks is as long as it is wide."""
    return text if text.isascii() else text.translate(_CELLS)


def text_width(text: str) -> int:
    cells = to_cells(text)
    return len(cells) - 2 * cells.count(MARK)


@lru_cache(maxsize=1024)
def joined_width(cell: str, char: str) -> int:
    """The cells that the two take as one grapheme, such as 2 for ❤ and U+FE0F; or 0 if `char` begins another."""
    from wcwidth import iter_graphemes, wcswidth

    joined = cell + char
    return min(max(wcswidth(joined), 1), 2) if next(iter_graphemes(joined)) == joined else 0


def clusters(text: str) -> list[tuple[str, int]]:
    """Each character with the marks that follow it, and its width."""
    found: list[tuple[str, int]] = []
    for char in text:
        cells = _CELLS[ord(char)]
        if cells[0] != MARK:
            found.append((char, len(cells)))
        elif found:
            found[-1] = (found[-1][0] + char, found[-1][1])
    return found
