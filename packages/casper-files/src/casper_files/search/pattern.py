"""One pattern: what it matches, and what text it cannot match."""

from __future__ import annotations

import re

from casper_core.errors import Failure
from casper_files.search.expression import python, sieve
from casper_files.search.expression.classes import Alphabet
from casper_files.search.expression.parser import Parser
from casper_files.search.expression.tree import Char, Invalid, parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_core.call import Call
    from casper_files.search.expression.tree import Group


class Pattern:
    """A regular expression or literal text to search for. A bad one is a Failure."""

    def __init__(
        self, call: Call, text: str, literal: bool = False, ignore_case: bool = False, multiline: bool = False
    ) -> None:
        self.call = call
        self.text = text
        self.literal = literal
        self.ignore_case = ignore_case
        self.multiline = multiline
        self._alphabet = Alphabet()
        self._corrected = dict(self._alphabet.wrong)
        self._properties: dict[str, str] = {}
        self._compiled: dict[object, re.Pattern[str]] = {}
        try:
            try:
                parser = self._parse(flat=False)
            except Invalid:
                parser = self._parse(flat=True)
            if not multiline and "\n" in parser.spelled:
                raise Failure("the pattern holds a newline, and grep matches one line at a time; set multiline=true")
            self.expression(python.whole if multiline else python.any_in_line)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            why = error if isinstance(error, Invalid) else getattr(error, "msg", "it is too large")
            raise Failure(
                f"the pattern is not a valid regular expression: {why}. "
                "Escape special characters with a backslash, or set `literal` to search for the exact text"
            ) from None
        self._has_classes = parser.has_classes
        self.crlf = "\r" not in parser.spelled  # a line's CR is not part of it, unless that is what is looked for
        # Whether it spells out a character that a wrong guess of an encoding would hide.
        self.names_wide = any(
            isinstance(node, Char) and not (node.plain or node.source.isascii()) for node in parts(self.tree)
        )
        required = sieve.required(self.tree)
        self._folds = sieve.folds(self.tree) and all(required)
        self.required = (
            [(text.lower() if self._folds else text).encode() for text in required] if all(required) else [b""]
        )

    def could_match(self, data: bytes) -> bool:
        """False only if the pattern cannot match `data`, whichever extension of ASCII that is in."""
        if self._folds:
            data = data.lower()
        return sieve.holds_any(data, self.required)

    def decode(self, data: bytes) -> str:
        """UTF-8 as text. Ask for an `expression` only afterwards, since that depends on the characters in it."""
        if self._has_classes:
            self._alphabet.learn(data)
        if self._corrected != self._alphabet.wrong:
            self._parse(self._flat)
            self._compiled, self._corrected = {}, dict(self._alphabet.wrong)
        return data.decode(errors="surrogateescape")

    def expression(self, spell: Callable[[Group], str]) -> re.Pattern[str]:
        """The pattern, compiled as `spell` has it."""
        if spell not in self._compiled:
            self._compiled[spell] = re.compile(spell(self.tree), re.MULTILINE)
        return self._compiled[spell]

    def _parse(self, flat: bool) -> Parser:
        parser, self._flat = Parser(self.text, self._alphabet, self._members, flat), flat
        self.tree = parser.parse(self.literal, self.ignore_case, self.multiline)
        return parser

    def _members(self, name: str) -> str:
        from casper_files.search.ripgrep import members

        if name not in self._properties:
            self._properties[name] = members(self.call, name)
        return self._properties[name]
