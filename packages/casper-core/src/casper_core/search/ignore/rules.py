"""The ignore rules in force in a directory. Directories are absolute, and end in a slash."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from casper_core.search.ignore.ignorefile import IgnoreFile
    from casper_core.search.ignore.repository import Repository
    from casper_core.search.ignore.rulereader import RuleReader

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
            from casper_core.search.ignore.repository import Repository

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

    def kept(self, directory: str, names: list[str], are_directories: bool = False) -> dict[str, Rules]:
        """Those of the entries that are not ignored, each with the rules that it inherits."""
        kept = dict.fromkeys(names, self)
        verdicts = dict.fromkeys(names if self._only_tracked else (), True)
        for file in () if self._only_tracked else reversed(self._gits):
            verdicts |= file.verdicts(directory, names, are_directories)
        own: dict[str, bool] = {}
        for file in reversed(self._own):
            own |= file.verdicts(directory, names, are_directories)
        for name, ignored in (verdicts | own).items():
            if not ignored:
                continue
            if name not in own and self.repository and self.repository.tracks(directory + name + "/" * are_directories):
                self._reader.unlike_ripgrep = True
                kept[name] = self._copy()
                kept[name]._only_tracked = True
            else:
                del kept[name]
        return kept

    def _copy(self) -> Rules:
        rules = Rules(self._reader)
        vars(rules).update(vars(self))
        return rules
