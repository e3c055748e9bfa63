"""One file of ignore rules, read as git reads it."""

from __future__ import annotations

from casper_core.system.text import split_lines
from casper_files.search.glob.matcher import split_names, tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class IgnoreFile:
    """The rules in `text`, for paths beneath `directory`, which ends in a slash."""

    def __init__(self, text: str, directory: str) -> None:
        lines = [_trimmed(line) for line in split_lines(text.removeprefix("\ufeff")) if not line.startswith("#")]
        self._rules = [_Rule(line) for line in lines if line.lstrip("!").strip("/")]
        self._start = len(directory)

    def __bool__(self) -> bool:
        return bool(self._rules)

    def verdicts(self, directory: str, names: list[str], are_directories: bool) -> dict[str, bool]:
        """For each name that a rule matches, whether the last such rule ignores it."""
        verdicts = {}
        listing = f"/{'/'.join(names)}/"  # one look at this dismisses most rules for the whole directory
        for rule in self._rules:
            if rule.fragment in listing and (are_directories or not rule.directories_only):
                for name in names:
                    if rule.fragment in f"/{name}/" and rule.matches(directory[self._start :], name):
                        verdicts[name] = not rule.negated
        return verdicts


class _Rule:
    """One line of an ignore file."""

    def __init__(self, line: str) -> None:
        self.negated = line.startswith("!")
        self.directories_only = line.endswith("/")
        self._text = line.removeprefix("!").removesuffix("/")
        self._match: Callable[[str], object] | None = None
        name = self._text.rpartition("/")[2]
        if "]" in name:  # sets are read only when needed, so all from the first to the last counts as unknown
            name = name[: max(name.find("["), 0)].rstrip("\\") + "*" + name.rpartition("]")[2]
        name = "".join("*" if token[0] in "?[" else token[-1] for token in tokenize(name))
        # Text that every matching name has, once put between slashes: `.log/` for `*.log`.
        self.fragment = max(f"/{name}/".split("*"), key=len)

    def matches(self, directory: str, name: str) -> bool:
        self._match = self._match or _matcher(self._text)
        return bool(self._match(directory + name if "/" in self._text else name))


def matches_path(pattern: str, path: str) -> bool:
    """Whether the whole of `path` matches, as git's conditions have it."""
    return _Rule("/" + pattern).matches("", path)


def _matcher(text: str) -> Callable[[str], object]:
    if not any(mark in text.removeprefix("*") for mark in "*?[\\"):  # like `/dist` or `*.o`; `re` is slow to import
        if not text.startswith("*"):
            return text.removeprefix("/").__eq__
        if "/" not in text:
            return lambda name: name.endswith(text[1:])
    from casper_files.search.glob.regex import rule_matcher
    from casper_files.search.ignore.sets import with_plain_sets

    tokens = tokenize(with_plain_sets(text).removeprefix("/"))
    if "[" in tokens or "\\" in tokens:  # git matches nothing with an unfinished set or escape
        return lambda _: False
    return rule_matcher(split_names(tokens))


def _trimmed(line: str) -> str:
    """A line without its ending and trailing spaces, but for one that a backslash protects."""
    line = line.removesuffix("\n").removesuffix("\r")
    bare = line.rstrip(" ")
    return line[: len(bare) + (len(bare) - len(bare.rstrip("\\"))) % 2]
