"""The ignore rules in force in a directory. Directories are absolute, and end in a slash."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from casper_files.search.ignore.ignorefile import IgnoreFile
    from casper_files.search.ignore.repository import Repository
    from casper_files.search.ignore.rulereader import RuleReader

# The entries that change the rules for their directory.
RULE_SOURCES = frozenset([".git", ".gitignore", ".ignore", ".rgignore"])


class Rules:
    """The ignore files that apply in one directory.

    In a repository, git's rules stop at its top and spare what it tracks. Outside any, a `.gitignore` still counts.
    `.rgignore` and `.ignore` are stronger than git's rules.
    """

    def __init__(self, reader: RuleReader) -> None:
        self.repository: Repository | None = None
        self._reader = reader
        self._overrides: list[IgnoreFile] = []  # in both, the stronger first
        self._git_files: list[IgnoreFile] = []
        self._only_tracked = False  # inside an ignored directory that was entered for its tracked files

    def down_to(self, directory: str) -> Rules:
        """The rules that `directory` inherits, even if they ignore it."""
        rules = self
        for end, character in enumerate(directory[:-1], 1):
            if character == "/":
                rules = rules.within(directory[:end])
        return rules

    def within(self, directory: str, names: Container[str] | None = None) -> Rules:
        """These rules and those of `directory` itself, which has entries of these `names`."""
        if names is None:
            names = [name for name in RULE_SOURCES if os.path.lexists(directory + name)]
        rules = self._copy()
        if ".git" in names:
            from casper_files.search.ignore.repository import Repository, is_repository

            if is_repository(directory):
                rules.repository, rules._only_tracked = Repository(directory, self._reader.read), False
                rules._git_files = self._reader.parse(directory, rules.repository.exclude_files())
        if ".gitignore" in names:
            found = self._reader.parse(directory, [path := directory + ".gitignore"])
            if not (rules.repository and os.path.islink(path)):  # git follows no such link
                rules._git_files = found + rules._git_files
        overrides = [directory + name for name in (".rgignore", ".ignore") if name in names]
        rules._overrides = self._reader.parse(directory, overrides) + rules._overrides
        return rules

    def __bool__(self) -> bool:
        return bool(self._overrides or self._git_files)

    def kept(self, directory: str, names: list[str], are_directories: bool = False) -> dict[str, Rules]:
        """Those of the entries that are not ignored, each with the rules that it inherits."""
        kept = dict.fromkeys(names, self)
        verdicts = dict.fromkeys(names if self._only_tracked else (), True)
        if not self._only_tracked:
            for file in reversed(self._git_files):
                verdicts |= file.verdicts(directory, names, are_directories)
        overrides: dict[str, bool] = {}
        for file in reversed(self._overrides):
            overrides |= file.verdicts(directory, names, are_directories)
        for name, ignored in (verdicts | overrides).items():
            if not ignored:
                continue
            path = f"{directory}{name}/" if are_directories else directory + name
            if name not in overrides and self.repository and self.repository.tracks(path):
                kept[name] = self._copy()
                kept[name]._only_tracked = True
            else:
                del kept[name]
        return kept

    def _copy(self) -> Rules:
        rules = Rules(self._reader)
        vars(rules).update(vars(self))
        return rules
