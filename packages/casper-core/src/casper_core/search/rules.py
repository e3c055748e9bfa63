"""The ignore rules in force in a directory. Directories are absolute, and end in a slash."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from casper_core.search.ignorefile import IgnoreFile
    from casper_core.search.repository import Repository
    from casper_core.search.rulereader import RuleReader

MARKS = frozenset([".git", ".gitignore", ".ignore", ".rgignore"])


class Rules:
    """In a repository, git's rules stop at its top and spare what it tracks. Outside any, a `.gitignore` still counts.

    `.rgignore` and `.ignore` are stronger than git's rules.
    """

    def __init__(self, reader: RuleReader) -> None:
        self.repository: Repository | None = None
        self._reader = reader
        self._own: list[IgnoreFile] = []  # in both, the stronger first
        self._gits: list[IgnoreFile] = []
        self._only_tracked = False

    def down_to(self, directory: str) -> Rules:
        """Those that `directory` inherits, even if they ignore it."""
        rules = self
        for end, character in enumerate(directory[:-1], 1):
            if character == "/":
                rules = rules.within(directory[:end])
        return rules

    def within(self, directory: str, names: Container[str] | None = None) -> Rules:
        """With the rules of `directory` itself, which has entries of these `names`."""
        if names is None:
            names = [name for name in MARKS if os.path.lexists(directory + name)]
        rules = self._copy()
        if ".git" in names:
            from casper_core.search.repository import Repository

            rules.repository, rules._only_tracked = Repository(directory, self._reader.read), False
            rules._gits = self._reader.parse(directory, rules.repository.exclude_files())
            self._reader.unlike_ripgrep |= rules.repository.names_exclude_file
        if ".gitignore" in names:
            found = self._reader.parse(directory, [path := directory + ".gitignore"])
            if rules.repository and os.path.islink(path):  # git follows no such link
                self._reader.unlike_ripgrep = True
            else:
                rules._gits = found + rules._gits
        own = [directory + name for name in (".rgignore", ".ignore") if name in names]
        rules._own = self._reader.parse(directory, own) + rules._own
        return rules

    def __bool__(self) -> bool:
        return bool(self._own or self._gits)

    def keeps(self, directory: str, name: str) -> bool:
        """Whether this file is to be searched."""
        return self._judge(directory, name, False) is not None

    def beneath(self, directory: str, name: str) -> Rules | None:
        """The rules that this subdirectory inherits, or None if it is ignored."""
        return self._judge(directory, name, True)

    def _judge(self, directory: str, name: str, is_directory: bool) -> Rules | None:
        for file in self._own:
            if (ignored := file.verdict(directory, name, is_directory)) is not None:
                return None if ignored else self
        ignored = self._only_tracked
        for file in () if ignored else self._gits:
            if (ignored := file.verdict(directory, name, is_directory)) is not None:
                break
        if not ignored:
            return self
        if not (self.repository and self.repository.tracks(directory + name + "/" * is_directory)):
            return None
        self._reader.unlike_ripgrep = True
        rules = self._copy()
        rules._only_tracked = True
        return rules

    def _copy(self) -> Rules:
        rules = Rules(self._reader)
        vars(rules).update(vars(self))
        return rules
