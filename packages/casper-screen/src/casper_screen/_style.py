"""How text looks, as callers see it."""

from typing import NamedTuple

RGB = tuple[int, int, int]

FOREGROUND: RGB = (229, 229, 229)
BACKGROUND: RGB = (0, 0, 0)

_NAMED = "000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5"
_BRIGHT = "7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff"
_NAMES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_LEVELS = (0, 95, 135, 175, 215, 255)

# xterm's: 16 named colours, a cube of 216, and 24 greys.
PALETTE: tuple[RGB, ...] = (
    *((r, g, b) for r, g, b in map(bytes.fromhex, _NAMED.split() + _BRIGHT.split())),
    *((r, g, b) for r in _LEVELS for g in _LEVELS for b in _LEVELS),
    *((grey, grey, grey) for grey in range(8, 248, 10)),
)
COLOURS = (*PALETTE, FOREGROUND, BACKGROUND, FOREGROUND)  # all that a program can set; the last is the cursor's


def colour_name(colour: int | RGB) -> str:
    if isinstance(colour, tuple):
        return f"#{bytes(colour).hex()}"
    return _NAMES[colour] if colour < 8 else f"bright-{_NAMES[colour - 8]}" if colour < 16 else f"colour-{colour}"


class Style(NamedTuple):
    """A colour is what the program asked for: a palette index, `(r, g, b)`, or None for the default."""

    fg: int | RGB | None = None
    bg: int | RGB | None = None
    bold: bool = False
    dim: bool = False
    italic: bool = False
    underline: bool = False
    blink: bool = False
    reverse: bool = False
    hidden: bool = False
    strike: bool = False

    @property
    def fg_rgb(self) -> RGB | None:
        """`fg`, with an index looked up in xterm's palette. `reverse` is not applied."""
        return PALETTE[self.fg] if isinstance(self.fg, int) else self.fg

    @property
    def bg_rgb(self) -> RGB | None:
        """`bg`, with an index looked up in xterm's palette. `reverse` is not applied."""
        return PALETTE[self.bg] if isinstance(self.bg, int) else self.bg
