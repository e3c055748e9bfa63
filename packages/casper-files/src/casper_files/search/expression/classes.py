"""The named classes of characters, which mean what Unicode's guide to regular expressions says, as in ripgrep.

`re` differs on a few characters: it takes `²` for a `\\w`, and not a Hindi vowel sign. A table of them all would take
longer to compile than most searches run, so the classes are corrected for just those that a text turns out to hold.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

POSIX = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
NOT_SPACES = "\x1c\x1d\x1e\x1f"
_AGREED = bytes(code for code in range(128) if chr(code) not in NOT_SPACES)
_ENCLOSED_LETTERS = ((0x24B6, 0x24E9), (0x1F130, 0x1F149), (0x1F150, 0x1F169), (0x1F170, 0x1F189))


class Alphabet:
    """The characters that have been met, and for `w` and `s` those that `re` has wrong."""

    def __init__(self) -> None:
        self._met: set[str] = set()
        self.wrong = {"w": "", "s": ""}

    def learn(self, data: bytes) -> None:
        if data.isascii() and not any(map(data.__contains__, b"\x1c\x1d\x1e\x1f")):
            return
        new = set(data.translate(None, _AGREED).decode(errors="ignore")) - self._met
        self.wrong["s"] += "".join(new.intersection(NOT_SPACES))
        self.wrong["w"] += "".join(each for each in new if _is_word(each) != each.isalnum())
        self._met |= new  # last, since a deadline may come at any step

    def corrected(self, letter: str) -> str:
        """The spelling of `\\w`, `\\S` and their like, if they need correcting."""
        if not (wrong := self.wrong.get(letter.lower())):
            return ""
        fewer = "".join(re.findall(f"\\{letter}", wrong))
        more = escaped(each for each in wrong if each not in fewer)
        return f"(?:(?![{escaped(fewer)}])[\\{letter}{more}])" if fewer else f"[\\{letter}{more}]"


def escaped(characters: Iterable[str]) -> str:
    """Characters as they stand for themselves in a set."""
    return "".join(map(re.escape, characters))


def _is_word(character: str) -> bool:
    from unicodedata import category

    kind, code = category(character), ord(character)
    enclosed = any(first <= code <= last for first, last in _ENCLOSED_LETTERS)
    return kind[0] in "LM" or kind in ("Nd", "Nl", "Pc") or character in "\u200c\u200d" or enclosed
