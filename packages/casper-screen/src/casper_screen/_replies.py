"""What a program hears when it asks the terminal something."""

from . import _modes as modes
from ._pen import PROTECTED, format_sgr
from ._screen import Screen


def identity(_: Screen, which: int, *, reply: str) -> str | None:
    return None if which else reply


def status(screen: Screen, which: int) -> str | None:
    if which == 6:
        return "\x1b[{};{}R".format(*screen.position())
    return "\x1b[0n" if which == 5 else None


def private_status(screen: Screen, which: int) -> str | None:
    return "\x1b[?{};{};1R".format(*screen.position()) if which == 6 else None


def mode(screen: Screen, number: int, *, private: bool) -> str:
    asked = number if private else -number
    state = 0 if asked not in modes.KNOWN else 1 if screen.is_on(asked) else 2
    return f"\x1b[{'?' * private}{number};{state}$y"


def size(screen: Screen, which: int) -> str:
    """Of the text area (18) or of the display (19), in cells."""
    return f"\x1b[{which - 10};{screen.lines};{screen.columns}t"


def setting(screen: Screen, name: str) -> str:
    """DECRQSS."""
    values = {
        "m": format_sgr(screen.pen),
        "r": f"{screen.top + 1};{screen.bottom + 1}",
        "s": f"{screen.left + 1};{screen.right + 1}",
        " q": str(screen.cursor_shape),
        '"q': "1" if screen.pen & PROTECTED else "0",
    }
    return f"\x1bP1$r{values[name]}{name}\x1b\\" if name in values else "\x1bP0$r\x1b\\"
