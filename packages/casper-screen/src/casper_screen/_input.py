"""Keys, mouse events and pastes as the bytes that xterm would send in the given modes."""

import re
from collections.abc import Set

from . import _modes as modes

SHIFT, ALT, CTRL = 1, 2, 4
_MODIFIERS = {"shift": SHIFT, "alt": ALT, "ctrl": CTRL}

# Keys that end in a letter, and keys that are a number and a tilde.
LETTER_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
LETTER_KEYS |= {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
TILDE_KEYS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6}
TILDE_KEYS |= {
    f"f{n}": code for n, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 28, 29, 31, 32, 33, 34), 5)
}
CHARACTER_KEYS = {"space": " ", "enter": "\r", "esc": "\x1b", "tab": "\t", "backspace": "\x7f"}

_ALIASES = {"escape": "esc", "return": "enter"}
_WITH_CTRL = dict(zip(" 2345678/?\x7f", "\0\0\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x7f\b", strict=True))

BUTTONS = ("left", "middle", "right")
_WHEEL = {"scroll_up": 64, "scroll_down": 65}
_MOTION = 32
_NO_BUTTON = 3
# The kinds of event, each with the tracking modes that report it.
_REPORTED = {
    "press": modes.MOUSE_TRACKING,
    **dict.fromkeys(("release", *_WHEEL), modes.MOUSE_TRACKING - {modes.MOUSE_PRESSES}),
    "drag": frozenset({modes.MOUSE_DRAGS, modes.MOUSE_MOVES}),
    "moved": frozenset({modes.MOUSE_MOVES}),
}


def encode_text(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {text!r}: send() takes bytes")
    return text.encode("utf-8", "surrogateescape")


def split_modifiers(name: str) -> tuple[str, int]:
    """`ctrl+alt+x` is x, with CTRL and ALT held."""
    held = 0
    while (prefix := name.partition("+")[0]).lower() in _MODIFIERS and len(name) > len(prefix) + 1:
        name, held = name[len(prefix) + 1 :], held | _MODIFIERS[prefix.lower()]
    return name, held


def parse_key(name: str) -> tuple[str, int]:
    """The key in its usual spelling, and the modifiers that are held."""
    if not isinstance(name, str):
        raise TypeError(f"a key is named by a str, such as 'enter', not by {name!r}")
    key, held = split_modifiers(name)
    if len(key) == 1:
        return key, held
    key = _ALIASES.get(key.lower(), key.lower())
    if key == "backtab":
        return "tab", held | SHIFT
    if key not in CHARACTER_KEYS and key not in LETTER_KEYS and key not in TILDE_KEYS:
        names = " ".join([*CHARACTER_KEYS, "backtab", *(k for k in LETTER_KEYS | TILDE_KEYS if k[0] != "f")])
        raise ValueError(
            f"unknown key {name!r}: use one character, f1 to f20, or one of {names}; ctrl+, alt+, shift+ may lead"
        )
    return key, held


def encode_key(key: str, held: int, mode: Set[int]) -> str:
    """The traditional encoding, which loses some modifiers."""
    if key in LETTER_KEYS:
        application = key.startswith("f") or modes.APPLICATION_CURSOR in mode
        start = f"[1;{held + 1}" if held else "O" if application else "["
        return f"\x1b{start}{LETTER_KEYS[key]}"
    if key in TILDE_KEYS:
        return f"\x1b[{TILDE_KEYS[key]};{held + 1}~" if held else f"\x1b[{TILDE_KEYS[key]}~"
    if key == "tab" and held & SHIFT:
        text = "\x1b[Z"
    elif key == "enter" and modes.NEWLINE in mode:
        text = "\r\n"
    elif key == "backspace" and modes.BACKSPACE_IS_BS in mode:
        text = "\b"
    else:
        text = _modified(CHARACTER_KEYS.get(key, key), held)
    return "\x1b" + text if held & ALT else text


def _modified(char: str, held: int) -> str:
    if held & CTRL:
        return chr(ord(char) & 0x1F) if "@" <= char <= "~" else _WITH_CTRL.get(char, char)
    return char.upper() if held & SHIFT else char


def encode_mouse(kind: str, row: int, col: int, button: str, mode: Set[int]) -> bytes:
    (kind, held), (button, also_held) = split_modifiers(kind), split_modifiers(button)
    held |= also_held
    if kind not in _REPORTED:
        raise ValueError(f"unknown mouse event {kind!r}: use one of {' '.join(_REPORTED)}")
    if button not in BUTTONS:
        raise ValueError(
            f"unknown mouse button {button!r}: use one of {' '.join(BUTTONS)}; ctrl+, alt+, shift+ may lead"
        )
    if _REPORTED[kind].isdisjoint(mode):
        if kind in _WHEEL and modes.WHEEL_IS_ARROWS in mode and modes.ALTERNATE in mode:
            return encode_key(kind.removeprefix("scroll_"), 0, mode).encode()
        return b""
    code = _NO_BUTTON if kind == "moved" else _WHEEL.get(kind, BUTTONS.index(button))
    if kind in ("drag", "moved"):
        code += _MOTION
    modifiers = 0 if modes.MOUSE_PRESSES in mode else held << 2
    if modes.MOUSE_SGR in mode:
        return f"\x1b[<{code + modifiers};{col + 1};{row + 1}{'m' if kind == 'release' else 'M'}".encode()
    code = 32 + modifiers + (_NO_BUTTON if kind == "release" else code)
    if modes.MOUSE_URXVT in mode:
        return f"\x1b[{code};{col + 1};{row + 1}M".encode()
    encoding, largest = ("utf-8", 2047) if modes.MOUSE_UTF8 in mode else ("latin-1", 255)
    return b"\x1b[M" + "".join(chr(min(value, largest)) for value in (code, 33 + col, 33 + row)).encode(encoding)


def encode_focus(focused: bool, mode: Set[int]) -> bytes:
    if modes.FOCUS_EVENTS not in mode:
        return b""
    return b"\x1b[I" if focused else b"\x1b[O"


def encode_paste(text: str, mode: Set[int]) -> bytes:
    data = re.sub(rb"\r?\n", b"\r", encode_text(text))
    if modes.BRACKETED_PASTE in mode:
        # An ESC could close the bracket early, and the rest would be taken as typed.
        data = b"\x1b[200~" + data.replace(b"\x1b", b"") + b"\x1b[201~"
    return data
