"""The two protocols by which a program can tell apart keys that traditionally send the same bytes.

They are kitty's, https://sw.kovidgoyal.net/kitty/keyboard-protocol/, and xterm's modifyOtherKeys. kitty's wins.
"""

from collections.abc import Set

from ._input import ALT, CHARACTER_KEYS, CTRL, LETTER_KEYS, SHIFT, TILDE_KEYS, encode_key, encode_text, parse_key

_DISAMBIGUATE, _EVENTS, _ALTERNATES, _ALL_KEYS, _TEXT = (1 << bit for bit in range(5))
_KNOWN_FLAGS = 0b11111
_DEEPEST_STACK = 16
_OTHER_KEYS = 4  # modifyOtherKeys, among xterm's key resources

_EVENT_TYPES = {"down": "", "repeat": ":2", "up": ":3"}
# The number and final of each key that types no text. CSI R would read as a cursor report, so F3 has a number.
_FUNCTIONAL = {key: (1, letter) for key, letter in LETTER_KEYS.items()}
_FUNCTIONAL |= {key: (number, "~") for key, number in TILDE_KEYS.items()}
_FUNCTIONAL |= {"f3": (13, "~")} | {f"f{n}": (57376 + n - 13, "u") for n in range(13, 21)}
_CONTROL_KEYS = {char: key for key, char in CHARACTER_KEYS.items() if key != "space"}


class Keyboard:
    def __init__(self) -> None:
        self._stack, self._stack_elsewhere = [0], [0]  # of kitty's flags; each of the two screens has its own
        self._level = 0  # of modifyOtherKeys

    def switch_screens(self) -> None:
        self._stack, self._stack_elsewhere = self._stack_elsewhere, self._stack

    def push(self, flags: int) -> None:
        self._stack = [*self._stack, flags & _KNOWN_FLAGS][-_DEEPEST_STACK:]

    def pop(self, count: int) -> None:
        self._stack = self._stack[:-count] or [0]

    def set_flags(self, flags: int, how: int) -> None:
        """Replace them (1), add to them (2) or take from them (3)."""
        now = self._stack[-1]
        self._stack[-1] = {1: flags, 2: now | flags, 3: now & ~flags}.get(how, now) & _KNOWN_FLAGS

    def report_flags(self) -> str:
        return f"\x1b[?{self._stack[-1]}u"

    def modify(self, resource: int, level: int = 0) -> None:
        """With no parameters, all resources are reset."""
        if resource == _OTHER_KEYS or not (resource or level):
            self._level = min(level, 2)

    def report_level(self, resource: int) -> str | None:
        return f"\x1b[>{_OTHER_KEYS};{self._level}m" if resource == _OTHER_KEYS else None

    def encode(self, name: str, state: str | None, mode: Set[int]) -> bytes:
        if state is None:
            return self.encode(name, "down", mode) + self.encode(name, "up", mode)
        if state not in _EVENT_TYPES:
            raise ValueError(f"unknown key state {state!r}: use one of {' '.join(_EVENT_TYPES)}")
        key, held = parse_key(name)
        flags = self._stack[-1]
        if flags & (_DISAMBIGUATE | _EVENTS | _ALL_KEYS):
            text = _kitty(key, held, state, flags)
        else:
            text = None if state == "up" else _other_key(key, held, self._level)
        return encode_text(text or ("" if state == "up" else encode_key(key, held, mode)))


def _character(key: str, held: int) -> tuple[str, int]:
    """The unshifted character and the modifiers: `A` is shift+a, though `ctrl+A` is how people write ctrl+a."""
    char = CHARACTER_KEYS.get(key, key)
    if char.lower() != char and char.lower().upper() == char:
        return char.lower(), held if held & CTRL else held | SHIFT
    return char, held


def _shifted(char: str, held: int) -> str:
    return char.upper() if held & SHIFT and len(char.upper()) == 1 else char


def _kitty(key: str, held: int, state: str, flags: int) -> str | None:
    """None where the key keeps its traditional bytes, which have no release."""
    if state == "up" and not flags & _EVENTS:
        return None
    event = _EVENT_TYPES[state] if flags & _EVENTS else ""
    alternate = text = ""
    if key in _FUNCTIONAL:
        number, final = _FUNCTIONAL[key]
    else:
        char, held = _character(key, held)
        number, final, typed = ord(char), "u", _shifted(char, held)
        types = char not in _CONTROL_KEYS and not held & (CTRL | ALT)
        if not flags & _ALL_KEYS:
            if char in "\r\t\x7f" and not held:  # so that `reset` can be typed after a crash
                return None
            if state != "up" and (types or not (flags & _DISAMBIGUATE or event)):
                return None
        elif flags & _TEXT and types and state != "up":
            text = str(ord(typed))
        if flags & _ALTERNATES and typed != char:
            alternate = f":{ord(typed)}"
    modifiers = f"{held + 1}{event}" if held or event else ""
    parameters = f"{number}{alternate};{modifiers};{text}".rstrip(";")
    return f"\x1b[{'' if parameters == '1' else parameters}{final}"


def _other_key(key: str, held: int, level: int) -> str | None:
    """Level 1 takes the modified keys that have no well-known meaning, and level 2 nearly all."""
    if not level or key in _FUNCTIONAL:
        return None
    if not held or (key == "backspace" and held == CTRL):  # a capital is text, however it was typed
        return None
    char, held = _character(key, held)
    if char == "\t" and (held == SHIFT or (level == 1 and held != CTRL)):
        return None
    if level == 1:
        has_control = encode_key(char, CTRL, set()) != char
        if not (char in "\r\t" and held & (CTRL | SHIFT)) and (has_control or not held & CTRL or char == "\x1b"):
            return None
    elif held == SHIFT and len(key) == 1 and not char.isalpha():
        return None
    return f"\x1b[27;{held + 1};{ord(_shifted(char, held))}~"
