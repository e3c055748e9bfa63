"""What the OSC and DCS strings mean: the title, colours, hyperlinks and the clipboard."""

import re
from binascii import a2b_base64

from . import _replies as replies
from ._pen import with_link
from ._screen import Screen
from ._style import COLOURS, PALETTE, RGB

_LONGEST_STRING = 4096
_LONGEST_COPY = 1 << 20  # in base64

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# By the number that a program gives, the place in Screen.colours.
_INDEXED = {str(index): index for index in range(len(PALETTE))}
_DYNAMIC = {"10": 256, "11": 257, "12": 258}
_SCALED = re.compile(r"rgb:([0-9a-f]{1,4})/([0-9a-f]{1,4})/([0-9a-f]{1,4})")  # rgb:f/8/0, where f is full
_SHIFTED = re.compile(r"#((?:[0-9a-f]{3}){1,4})")  # #f80, where f is f0


def longest_string(body: str) -> int:
    """A longer one is read to its end and ignored."""
    return _LONGEST_COPY if body.startswith("52;") else _LONGEST_STRING


def run_string(screen: Screen, introducer: str, body: str, end: str) -> str | None:
    """Act on an OSC, DCS, SOS, PM or APC string. A reply to an OSC ends as the question did."""
    if introducer == "P" and body.startswith("$q"):
        return replies.setting(screen, body[2:])
    if introducer != "]":
        return None
    command, _, text = _CONTROL.sub("", body).partition(";")
    fields = text.split(";")
    if command in ("0", "2"):
        screen.set_title(text)
    elif command == "8":
        screen.pen = with_link(screen.pen, text.partition(";")[2])
    elif command == "52" and len(fields) == 2:
        _copy(screen, fields[1])
    elif command == "4":
        pairs = zip(fields[::2], fields[1::2], strict=False)
        return "".join(_colour(screen, f"4;{n}", _INDEXED[n], spec, end) for n, spec in pairs if n in _INDEXED)
    elif command in _DYNAMIC:  # each further field is about the next colour
        pairs = zip(map(str, range(int(command), 13)), fields, strict=False)
        return "".join(_colour(screen, n, _DYNAMIC[n], spec, end) for n, spec in pairs)
    elif command == "104":
        _restore(screen, {_INDEXED[n] for n in (fields if text else _INDEXED) if n in _INDEXED})
    elif command in ("110", "111", "112"):
        _restore(screen, {_DYNAMIC[command[1:]]})
    return None


def _copy(screen: Screen, encoded: str) -> None:
    """A request to read it, `?`, gets no answer: that would let anything that is printed type at the program."""
    if encoded != "?":
        try:
            screen.clipboard = a2b_base64(encoded + "=" * (-len(encoded) % 4), strict_mode=True).decode(
                errors="replace"
            )
        except ValueError:  # which is how a program clears it
            screen.clipboard = ""


def _colour(screen: Screen, name: str, place: int, spec: str, end: str) -> str:
    """Report a colour or set it."""
    if spec == "?":
        return f"\x1b]{name};rgb:" + "/".join(f"{level * 257:04x}" for level in screen.colours[place]) + end
    if rgb := _parse_colour(spec.lower()):
        screen.colours = (*screen.colours[:place], rgb, *screen.colours[place + 1 :])
    return ""


def _restore(screen: Screen, places: set[int]) -> None:
    screen.colours = tuple(COLOURS[place] if place in places else rgb for place, rgb in enumerate(screen.colours))


def _parse_colour(spec: str) -> RGB | None:
    if scaled := _SCALED.fullmatch(spec):
        r, g, b = (int(digits, 16) * 0xFFFF // (16 ** len(digits) - 1) >> 8 for digits in scaled.groups())
    elif shifted := _SHIFTED.fullmatch(spec):
        size = len(shifted[1]) // 3
        r, g, b = (int((shifted[1][n * size : (n + 1) * size] + "0")[:2], 16) for n in range(3))
    else:
        return None
    return r, g, b
