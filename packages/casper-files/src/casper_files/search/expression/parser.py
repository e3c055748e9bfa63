"""Reading a pattern. The syntax is ripgrep's, with what `re` adds to it: look-around and back-references above all."""

from __future__ import annotations

import re

from casper_files.search.expression.sets import Members, SetReader
from casper_files.search.expression.tree import Anchor, Char, Group, Invalid, Reference, Repeat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_files.search.expression.tree import Node

_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_ALSO = {"k": "\u212a", "s": "\u017f"}  # the Kelvin sign and the long s fold to ASCII
_STARTS, _ENDS = "(?<!{0})(?={0})", "(?<={0})(?!{0})"
_WORD_EDGES = {
    "b{start}": _STARTS,
    "b{end}": _ENDS,
    "b{start-half}": "(?<!{0})",
    "b{end-half}": "(?!{0})",
    "<": _STARTS,
    ">": _ENDS,
    "b": f"(?:{_STARTS}|{_ENDS})",
    "B": "(?:(?<={0})(?={0})|(?<!{0})(?!{0}))",
}


class Parser(SetReader):
    """Reads one pattern. `spelled` gains each line ending that stands in it as such, outside a set."""

    def parse(self, literal: bool, ignore_case: bool, multiline: bool) -> Group:
        self.flags, self.spelled, self._multiline = "mi" if ignore_case else "m", "", multiline
        if literal:
            self.spelled = self.text
            return Group("(?:", [[self._literal(character) for character in self.text]])
        choices = self._choices()
        if self.at < len(self.text):
            raise Invalid("unbalanced parenthesis")
        return Group("(?:", choices)

    def _choices(self) -> list[list[Node]]:
        choices: list[list[Node]] = [[]]
        while self.at < len(self.text) and self.text[self.at] != ")":
            items = choices[-1]
            if "x" in self.flags and self.match(" \t\n\r\f\v#", r"\s+|#.*\n?"):
                continue
            if self.take("|"):
                choices.append([])
            elif counts := self._counts():
                if not items:
                    raise Invalid("nothing to repeat")
                items[-1] = Repeat(items[-1], *counts, lazy=bool(self.take("?")) != ("U" in self.flags))
            elif item := self._item_or_flags():
                items.append(item)
        return choices

    def _counts(self) -> tuple[int, int | None] | None:
        if mark := self.take(*_COUNTS):
            return _COUNTS[mark]
        if not (found := self.match("{", r"\{(?:,([0-9]*)| *([0-9]+) *(?:(,) *([0-9]*) *)?)\}")):
            return None
        most = found[4] if found[3] else found[2] or found[1]
        if most and int(most) < int(found[2] or 0):
            raise Invalid("min repeat greater than max repeat")
        return int(found[2] or 0), int(most) if most else None

    def _item_or_flags(self) -> Node | None:
        character = self.next("")
        if character == "(":
            return self._group()
        if character == "[":
            return self._char(self.set())
        if character == ".":
            return Char(".", wide=True, flags="s" if "s" in self.flags and self._multiline else "")
        if character in "^$":
            return self._line_edge(character, of_text="m" not in self.flags)
        if character == "\\":
            return self._escaped()
        self.spelled += character
        return self._literal(character)

    def _group(self) -> Node | None:
        outer, opening = self.flags, "("
        if self.take("?"):
            if name := self.match("P", r"P=(\w+)\)"):
                return self._reference(f"(?P={name[1]})")
            if self.match("#", r"#[^)]*\)"):
                return None
            if known := self.take(":", "=", "!", "<=", "<!", ">"):
                opening = "(?" + known
            elif name := self.match("P<", r"P?<([^>]+)>"):
                opening = "(?P<" + re.sub(r"[.\[\]]", "_", name[1]) + ">"
            elif condition := self.match("(", r"\(\w+\)"):
                opening = "(?" + condition[0]
            elif flags := self.match("aimsuxUR-", r"([aimsuxUR]*)(?:-([imsuxUR]+))?([:)])"):
                on, off = flags[1], flags[2] or ""
                on, off = on + "a" * ("u" in off), off + "a" * ("u" in on)
                self.flags, opening = "".join(flag for flag in self.flags + on if flag not in off), "(?:"
                if flags[3] == ")":  # they hold for the rest of the enclosing group
                    return None
            else:
                raise Invalid("unknown extension ?" + self.text[self.at : self.at + 1])
        choices, self.flags = self._choices(), outer
        self.next("missing ), unterminated subpattern")
        return Group(opening, choices)

    def _escaped(self) -> Node:
        if edge := self.take("A", "z", "Z"):
            return self._line_edge("^" if edge == "A" else "$", of_text=True)
        if edge := self.take(*_WORD_EDGES):
            word = self.named_class("w")
            source = r"\b" if edge == "b" and not word.others else _WORD_EDGES[edge].format(word.source())
            return Anchor(f"(?a:{source})" if "a" in self.flags else source, "b" if edge in ("b", "<", ">") else "")
        if number := self.match("123456789", "(?![0-7]{3})[0-9]{1,2}"):
            return self._reference("\\" + number[0])
        self.spelled += {"n": "\n", "r": "\r"}.get(self.text[self.at : self.at + 1], "")
        found = self.escape()
        return self._literal(found) if isinstance(found, str) else self._char(found)

    def _line_edge(self, kind: str, of_text: bool) -> Anchor:
        return Anchor({"^": r"\A", "$": r"\Z"}[kind] if of_text and self._multiline else kind, kind)

    def _reference(self, source: str) -> Reference:
        return Reference(f"(?{'i' * ('i' in self.flags)}:{source})")

    def _literal(self, character: str) -> Char:
        folds = "i" in self.flags
        if not character.isascii():
            return Char(character, wide=True, flags="i" if folds else "")
        if not (folds and character.isalpha()):
            return Char(re.escape(character), wide=False, plain=character)
        also = _ALSO.get(character.lower(), "")
        source = f"[{character.lower()}{character.upper()}{also}]"
        return Char(source, wide=bool(also), plain=character, folds=True)

    def _char(self, members: Members) -> Char:
        flags = "".join(flag for flag in "ai" if flag in self.flags)
        char = Char(members.source(), members.wide, flags)
        char.wide = char.wide or ("i" in flags and not {*"iks"}.isdisjoint(char.in_ascii()))
        return char
