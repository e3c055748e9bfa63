"""In a flood most lines scroll off unseen. Simple ones go to the scrollback and never become cells."""

import re
from collections.abc import Iterator
from functools import cache, partial

from ._line import Line
from ._pen import parse_sgr
from ._screen import Screen
from ._width import NARROW

# Text one cell wide, tabs, SGR, and the erase to the end of the line that grep and compilers put after a colour.
_TEXT = rf"[{NARROW}\t]*+"
_STYLING = re.compile(r"\x1b\[(?:[0-;]{0,64}+m|K)")
_LINES = re.compile(rf"\r\n((?:{_TEXT}(?:\r\n|(?:{_STYLING.pattern}{_TEXT})+\r\n))+)")
_PIECES = re.compile(rf"({_STYLING.pattern}|\t|\r\n)")


def find(text: str, rows: int) -> Iterator[tuple[int, int, int, int]]:
    """Where each stretch of simple lines starts, has filled the screen, has a screenful left, and ends."""
    for lines in _LINES.finditer(text):
        start, end = lines.span(1)
        if text.count("\n", start, end) > 3 * rows:
            filled, tail = start, end
            for _ in range(rows):
                filled = text.index("\n", filled) + 1
                tail = text.rindex("\n", 0, tail - 1) + 1
            yield start, filled, tail, end


def skip(screen: Screen, text: str) -> str:
    """Pass over whole lines, a screenful from either end of their stretch, if that can be done exactly.

    Returns what must still be run in their place: the SGR that leaves the pen as they would, or else all of them.
    """
    if not screen.scrolls_plainly():
        return text
    styled, tabs = "\x1b" in text, "\t" in text
    plain = _STYLING.sub("", text) if styled else text
    lines = (re.sub(r"\t+\r", "\r", plain).expandtabs() if tabs else plain).split("\r\n")
    lines.pop()
    if tabs and screen.tabstops != set(range(8, screen.columns, 8)):
        return text
    # Tabs and erasing both act otherwise at the edge.
    if (tabs or (styled and "\x1b[K" in text)) and max(map(len, lines)) >= screen.columns:
        return text
    screen.pass_over(lines, cache(partial(_redraw, text, screen.pen, screen.columns)) if styled or screen.pen else None)
    last_reset = max(0, text.rfind("\x1b[m"), text.rfind("\x1b[0m")) if styled else len(text)
    return "".join(_STYLING.findall(text, last_reset)) + "\x1b[K"  # the fresh row takes the pen's background


def _redraw(text: str, pen: int, cols: int) -> list[Line]:
    """The rows that skipped lines would have made, for when someone asks for their styles."""
    screen = Screen(1, cols, scrollback=len(text))
    screen.pen = pen
    screen.erase_line(0)
    for piece in _PIECES.split(text):
        if piece == "\r\n":
            screen.new_line()
        elif piece == "\t":
            screen.tabs_forward()
        elif piece == "\x1b[K":
            screen.erase_line(0)
        elif piece.startswith("\x1b"):
            keep, put = parse_sgr(piece[2:-1])
            screen.pen = screen.pen & keep | put
        else:
            screen.draw(piece)
    return screen.scrollback.lines()
