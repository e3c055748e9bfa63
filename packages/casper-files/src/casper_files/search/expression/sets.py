"""Reading what stands for one character: an escape, or a set in brackets."""

from __future__ import annotations

import re

from casper_files.search.expression.classes import POSIX, escaped
from casper_files.search.expression.tree import Invalid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_files.search.expression.classes import Alphabet

_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_CODE = r"[xuU]\{([0-9a-fA-F]+)\}|x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})"
_OPERATIONS = {"&&": "(?:(?={1}){0})", "--": "(?:(?!{1}){0})", "~~": "(?:(?!{1}){0}|(?!{0}){1})"}


class Members:
    """Some characters: those `listed` as in a set of `re`'s, and those that the `others`, each a pattern, match."""

    def __init__(self, listed: str = "", other: str = "", wide: bool = True) -> None:
        self.listed = listed
        self.others = [other] if other else []
        self.wide = wide

    def add(self, more: Members) -> None:
        self.listed += more.listed
        self.others += more.others
        self.wide |= more.wide

    def source(self) -> str:
        choices = [f"[{self.listed}]"] * bool(self.listed) + self.others or [r"[^\s\S]"]
        return choices[0] if len(choices) == 1 else f"(?:{'|'.join(choices)})"

    def negated(self) -> Members:
        simple = self.listed and not self.others
        return Members(other=f"[^{self.listed}]" if simple else rf"(?:(?!{self.source()})[\s\S])")


class SetReader:
    """A position in a pattern. `lookup` lists the members of a Unicode property.

    Sets nest, and have `&&`, `--` and `~~`. A pattern that cannot be read so, such as `[[(]`, is read as `flat`.
    """

    def __init__(self, text: str, alphabet: Alphabet, lookup: Callable[[str], str], flat: bool) -> None:
        self.text = text
        self.at = 0
        self.flags = ""
        self.has_classes = False  # that the alphabet may correct
        self._alphabet = alphabet
        self._lookup = lookup
        self._flat = flat

    def take(self, *words: str) -> str:
        """The first of `words` that comes next, which is then passed."""
        word = next((word for word in words if self.text.startswith(word, self.at)), "")
        self.at += len(word)
        return word

    def match(self, start: str, pattern: str) -> re.Match[str] | None:
        """As `take`. The pattern, which is slow to compile, is tried only at one of the characters of `start`."""
        if self.text[self.at : self.at + 1] in start and (found := re.compile(pattern).match(self.text, self.at)):
            self.at = found.end()
            return found
        return None

    def next(self, missing: str) -> str:
        if self.at == len(self.text):
            raise Invalid(missing)
        self.at += 1
        return self.text[self.at - 1]

    def named_class(self, letter: str) -> Members:
        self.has_classes |= letter in "wWsS"
        corrected = "" if "a" in self.flags else self._alphabet.corrected(letter)
        return Members(other=corrected) if corrected else Members("\\" + letter)

    def escape(self) -> str | Members:
        """What follows a backslash: one character, or a class."""
        if code := self.match("xuU", _CODE):
            if (number := int(code[code.lastindex or 0], 16)) > 0x10FFFF:
                raise Invalid(f"bad escape \\{code[0]}")
            return chr(number)
        if octal := self.match("01234567", "[0-7]{1,3}"):
            return chr(int(octal[0], 8))
        if name := self.match("N", r"N\{(.+?)\}"):
            from unicodedata import lookup

            try:
                return lookup(name[1])
            except KeyError:
                raise Invalid(f"undefined character name {name[1]!r}") from None
        if named := self.match("pP", r"[pP](\{[^}]+\}|[A-Za-z])"):
            members = Members(self._lookup(named[1]))
            return members.negated() if named[0][0] == "P" else members
        letter = self.next("bad escape (end of pattern)")
        if letter in "dDsSwW":
            return self.named_class(letter)
        if letter.isascii() and letter.isalnum() and letter not in _CONTROLS:
            raise Invalid(f"bad escape \\{letter}")
        return _CONTROLS.get(letter, letter)

    def set(self) -> Members:
        """What follows a `[`."""
        negated = self.take("^")
        members = self._union(first=True)
        while not self.take("]"):
            if self.take("&&]"):
                raise Invalid("`&&` has nothing after it")  # and so is meant as text
            operation, other = _OPERATIONS[self.take(*_OPERATIONS)], self._union(first=False)
            members = Members(other=operation.format(members.source(), other.source()), wide=members.wide or other.wide)
        return members.negated() if negated else members

    def _union(self, first: bool) -> Members:
        members, ends = Members(wide=False), ("]",) if self._flat else ("]", *_OPERATIONS)
        while first or not self.text.startswith(ends, self.at):
            low = self._item()
            first = first and low == "-" and self.text.startswith("-", self.at)  # `[--]` is no operation
            if isinstance(low, Members):
                members.add(low)
            elif not first and not self.text.startswith(("-]", *ends), self.at) and self.take("-"):
                high = self.escape() if self.take("\\") else self.next("unterminated character set")
                if isinstance(high, Members) or high < low:
                    raise Invalid("bad character range")
                members.add(Members(f"{escaped(low)}-{escaped(high)}", wide=not high.isascii()))
            else:
                members.add(Members(escaped(low), wide=not low.isascii()))
        return members

    def _item(self) -> str | Members:
        if posix := self.match("[", rf"\[:(\^?)({'|'.join(POSIX)}):\]"):
            members = Members(POSIX[posix[2]], wide=False)
            return members.negated() if posix[1] else members
        character = self.next("unterminated character set")
        if character == "[" and not self._flat:
            return self.set()
        if character.isspace() and "x" in self.flags:
            return Members(wide=False)
        return self.escape() if character == "\\" else character
