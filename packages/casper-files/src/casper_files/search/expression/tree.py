"""The parts of a pattern."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_ASCII = "".join(map(chr, range(128)))


class Invalid(ValueError):
    """Why a pattern cannot be read."""


class Char:
    """One character, as `re` spells it under `flags`. It is `wide` if it may be one beyond ASCII.

    `plain` is the ASCII character that it stands for, in either case if it `folds`.
    """

    def __init__(self, source: str, wide: bool, flags: str = "", plain: str = "", folds: bool = False) -> None:
        self.source = source
        self.wide = wide
        self.flags = flags
        self.plain = plain
        self.folds = folds

    def spelled(self, source: str = "") -> str:
        return f"(?{self.flags}:{source or self.source})" if self.flags else source or self.source

    def in_ascii(self) -> str:
        """The ASCII characters that it matches."""
        if self.plain:
            return self.plain.lower() + self.plain.upper() if self.folds else self.plain
        return "".join(re.findall(self.spelled(), _ASCII))


class Anchor:
    """A test of the position. `kind` is `^`, `$`, `b` for the edge of a word, or empty."""

    def __init__(self, source: str, kind: str = "") -> None:
        self.source = source
        self.kind = kind


class Reference:
    """The text that an earlier group matched."""

    def __init__(self, source: str) -> None:
        self.source = source


class Repeat:
    def __init__(self, item: Node, least: int, most: int | None, lazy: bool = False) -> None:
        self.item = item
        self.least = least
        self.most = most
        self.lazy = lazy


class Group:
    """Alternatives. `opening` is as `re` spells it, such as `(?:` or `(?<!`."""

    def __init__(self, opening: str, choices: list[list[Node]]) -> None:
        self.opening = opening
        self.choices = choices
        self.looks = opening in ("(?=", "(?!", "(?<=", "(?<!")
        if opening.startswith("(?(") and len(choices) == 1:  # a condition with no else
            choices.append([])


Node = Char | Anchor | Reference | Repeat | Group


def parts(node: Node) -> Iterator[Node]:
    """`node`, and all that it holds."""
    yield node
    if isinstance(node, Repeat):
        yield from parts(node.item)
    elif isinstance(node, Group):
        for choice in node.choices:
            for item in choice:
                yield from parts(item)
