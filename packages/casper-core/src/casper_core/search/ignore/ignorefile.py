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
        self._rules = [_Rule(line) for line in lines if line.lstrip("!").strip("/")]
        self._start = len(directory)

    def __bool__(self) -> bool:
        return bool(self._rules)

    def verdicts(self, directory: str, names: list[str], are_directories: bool) -> dict[str, bool]:
        """For each name that a rule matches, whether the last such rule ignores it."""
        verdicts = {}
        listing = f"/{'/'.join(names)}/"  # one look at this dismisses most rules for the whole directory
        for rule in self._rules:
            if rule.clue in listing and (are_directories or not rule.directories_only):
                for name in names:
                    if rule.clue in f"/{name}/" and rule.matches(directory[self._start :], name):
                        verdicts[name] = not rule.negated
        return verdicts


class _Rule:
    def __init__(self, line: str) -> None:
        for name, members in _CLASSES.items() if "[:" in line else ():
            line = line.replace(name, members)
        self.negated = line.startswith("!")
        self.directories_only = line.endswith("/")
        self._text = line[self.negated :].removesuffix("/")
        self._match: Callable[[str], object] | None = None
        name = "".join("*" if token[0] in "?[" else token[-1] for token in tokenize(self._text.rpartition("/")[2]))
        self.clue = max(f"/{name}/".split("*"), key=len)  # any name that matches has it, once put between slashes

    def matches(self, directory: str, name: str) -> bool:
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
