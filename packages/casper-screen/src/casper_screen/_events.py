"""What a person's terminal sends, as key and mouse frames."""

import re
from codecs import getincrementaldecoder
from math import inf
from typing import Any

from ._input import ALT, BUTTONS, CHARACTER_KEYS, CTRL, LETTER_KEYS, SHIFT, TILDE_KEYS

Frame = dict[str, Any]

_SEQUENCE = re.compile(
    r"\x1b\[M(?P<click>...)|\x1b\[\[(?P<console>[A-E])"
    r"|\x1b(?:\[(?P<parameters>[ -?]*)|O(?=[@-~]))(?P<final>[@-~])"
    r"|(?P<alt>\x1b(?!\x1b))?(?P<char>.)",
    re.DOTALL,
)
_UNFINISHED = re.compile(r"\x1b(?:\[(?:[ -?]{0,64}|\[|M.{0,2})|O)?\Z", re.DOTALL)
_MOUSE = re.compile(r"<(\d{1,5});(\d{1,5});(\d{1,5})")
_KEY = re.compile(r"(\d{0,7})(?::(\d{0,7}))?(?::\d*)?(?:;(\d{0,3})(?::(\d))?(?:;((?:\d{1,7}:?)*))?)?")

_BY_CHAR = {char: name for name, char in CHARACTER_KEYS.items()}
_BY_LETTER = {letter: name for name, letter in LETTER_KEYS.items()} | {"Z": "backtab"}
_BY_NUMBER = {number: name for name, number in TILDE_KEYS.items()}
_BY_NUMBER |= {1: "home", 4: "end", 7: "home", 8: "end", 11: "f1", 12: "f2", 13: "f3", 14: "f4"}
# The kitty protocol puts keys that have no character in a private use area. These are the keypad's.
_PRIVATE = range(0xE000, 0xF900)
_KEYPAD = dict(enumerate([*"0123456789./*-+", "enter", "=", ",", "left", "right", "up", "down"], 57399))
_KEYPAD |= dict(enumerate(["pageup", "pagedown", "home", "end", "insert", "delete"], 57421))
_STATES = {"2": "repeat", "3": "up"}


class Decoder:
    """Esc is both a key and the start of a sequence, so when nothing follows for `patience` seconds, flush."""

    def __init__(self) -> None:
        self.holds = False  # the terminal said that it has the kitty keyboard protocol
        self.identified = False  # it answered DA1, so whatever was asked before that has had its answer
        self._utf8 = getincrementaldecoder("utf-8")("replace")
        self._rest = ""

    @property
    def patience(self) -> float:
        """Short for what could be a key, and long for what can only be a sequence held up on its way."""
        return inf if not self._rest else 0.03 if len(self._rest) <= 2 else 1.0

    def feed(self, data: bytes) -> list[Frame]:
        text = self._rest + self._utf8.decode(data)
        unfinished = _UNFINISHED.search(text)
        self._rest = unfinished[0] if unfinished else ""
        return self._decode(text.removesuffix(self._rest))

    def flush(self) -> list[Frame]:
        rest, self._rest = self._rest, ""
        return self._decode(rest) if len(rest) <= 2 else []

    def _decode(self, text: str) -> list[Frame]:
        frames = []
        for found in _SEQUENCE.finditer(text):
            if found["char"]:
                frames += _typed(found["char"], ALT if found["alt"] else 0)
            elif found["click"]:
                code, col, row = (ord(char) - 32 for char in found["click"])
                frames += _mouse(code, col, row, released=code & 0x63 == 3)
            elif found["console"]:
                frames += _key(f"f{ord(found['console']) - 64}")
            else:
                frames += self._sequence(found["parameters"] or "", found["final"])
        return frames

    def _sequence(self, parameters: str, final: str) -> list[Frame]:
        if parameters.startswith("?"):
            self.holds |= final == "u"
            self.identified |= final == "c"
        elif final in "Mm" and (mouse := _MOUSE.fullmatch(parameters)):
            return _mouse(int(mouse[1]), int(mouse[2]), int(mouse[3]), released=final == "m")
        elif key := _KEY.fullmatch(parameters):
            number, held, state = int(key[1] or 0), max(0, int(key[3] or 1) - 1), _STATES.get(key[4], "down")
            if final == "u":
                return _kitty(number, int(key[2] or 0), key[5] or "", held, state)
            name = _BY_NUMBER.get(number) if final == "~" else _BY_LETTER.get(final)
            return _key(name, held, state) if name else []
        return []


def _key(name: str, held: int = 0, state: str = "down") -> list[Frame]:
    if name == "tab" and held & SHIFT:
        name = "backtab"
    return [{"event": "key", "key": "ctrl+" * bool(held & CTRL) + "alt+" * bool(held & ALT) + name, "state": state}]


def _typed(char: str, held: int, state: str = "down") -> list[Frame]:
    if char < " " and char not in _BY_CHAR:
        return _key("space" if char == "\0" else chr(ord(char) + 64).lower(), held | CTRL, state)
    return _key(_BY_CHAR.get(char, char), held, state)


def _kitty(code: int, shifted: int, text: str, held: int, state: str) -> list[Frame]:
    """The text that a key typed comes first, since it reflects Caps Lock and dead keys."""
    if code in _KEYPAD:
        return _key(_KEYPAD[code], held, state)
    codes = [int(digits) for digits in text.split(":") if digits] or [shifted if shifted and held & SHIFT else code]
    chars = [chr(code) for code in codes if 0 < code < 0xD800 or _PRIVATE.stop <= code < 0x110000]
    return [frame for char in chars for frame in _typed(char, held, state)]


def _mouse(code: int, col: int, row: int, *, released: bool) -> list[Frame]:
    button, place = code & 3, {"row": row - 1, "col": col - 1}
    if code & 128 or (code & 64 and button > 1):  # extra buttons and sideways wheels have no frame
        return []
    if code & 64:
        return [{"event": "mouse", "kind": "scroll_down" if button else "scroll_up", **place}]
    if button == 3 and not released:
        return [{"event": "mouse", "kind": "moved", **place}]
    kind = "release" if released else "drag" if code & 32 else "press"
    return [{"event": "mouse", "kind": kind, "button": BUTTONS[button % 3], **place}]
