"""One file of ignore rules, read as git reads it."""

from __future__ import annotations

from casper_core.search.glob import split_names, tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_CLASSES = {
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:blank:]": " \t",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:space:]": " \t-\r",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9A-Fa-f",
}


class IgnoreFile:
    """The rules in `text`, for paths beneath `directory`, which ends in a slash."""

    def __init__(self, text: str, directory: str) -> None:
        lines = [_trimmed(line) for line in text.removeprefix("\ufeff").split("\n") if not line.startswith("#")]
        self._rules = [_Rule(line) for line in reversed(lines) if line.lstrip("!").strip("/")]
        self._start = len(directory)
        self._by_shape: dict[str, list[_Rule]] = {}

    def __bool__(self) -> bool:
        return bool(self._rules)

    def verdict(self, directory: str, name: str, is_directory: bool) -> bool | None:
        """Whether the last rule that matches ignores this entry. None if no rule does."""
        shape = name[0] + _extension(name)
        if (rules := self._by_shape.get(shape)) is None:  # few rules can match a given initial and extension
            rules = self._by_shape[shape] = [
                rule for rule in self._rules if rule.initial in ("", name[0]) and rule.extension in (None, shape[1:])
            ]
        for rule in rules:
            if rule.clue in name and rule.matches(directory[self._start :], name, is_directory):
                return not rule.negated
        return None


class _Rule:
    def __init__(self, line: str) -> None:
        for name, members in _CLASSES.items() if "[:" in line else ():
            line = line.replace(name, members)
        self.negated = line.startswith("!")
        self._directories_only = line.endswith("/")
        self._text = line[self.negated :].removesuffix("/")
        self._match: Callable[[str], object] | None = None

        # What any name that matches must have.
        name = self._text.rpartition("/")[2]
        pieces = "".join("*" if token[0] in "?[" else token[-1] for token in tokenize(name)).split("*")
        self.clue = max(pieces, key=len)
        self.initial = pieces[0][:1]
        self.extension = _extension(pieces[-1]) if len(pieces) == 1 or "." in pieces[-1] else None

    def matches(self, directory: str, name: str, is_directory: bool) -> bool:
        if self._directories_only and not is_directory:
            return False
        self._match = self._match or _matcher(self._text)
        return bool(self._match(directory + name if "/" in self._text else name))


def _matcher(text: str) -> Callable[[str], object]:
    if not any(mark in text.removeprefix("*") for mark in "*?[\\"):  # most are, and `re` is slow to import
        if not text.startswith("*"):
            return text.removeprefix("/").__eq__
        if "/" not in text:
            return lambda name: name.endswith(text[1:])
    from casper_core.search.globregex import rule_matcher

    tokens = tokenize(text.removeprefix("/"))
    if "[" in tokens or "\\" in tokens:  # git matches nothing with an unfinished set or escape
        return lambda _: False
    return rule_matcher(split_names(tokens))


def _trimmed(line: str) -> str:
    """Without trailing spaces, but for one that a backslash protects."""
    line = line.removesuffix("\r")
    bare = line.rstrip(" ")
    return line[: len(bare) + (len(bare) - len(bare.rstrip("\\"))) % 2]


def _extension(name: str) -> str:
    return name[name.rfind(".") :] if "." in name else ""
