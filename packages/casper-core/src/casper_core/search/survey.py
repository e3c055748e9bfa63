"""A short look at the top of a tree, for what ripgrep does not tell: its links, and what a search passed over."""

from __future__ import annotations

import os

from casper_core.search.rules import IGNORE_FILES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.search.scope import Scope

MOST_ENTRIES = 4000


class Survey:
    """Breadth first, so that in a large tree it covers the entries nearest the top."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._files: list[str] = []
        self._links: list[str] = []
        self._ruled = bool(scope.rules and scope.rules.inherited)
        self._pruned = scope.root_is_ignored
        self._complete = True

        directories = [""] if scope.walks else []
        for seen, directory in enumerate(directories):
            if seen + len(self._files) + len(self._links) > MOST_ENTRIES:
                self._complete = False
                break
            directories += self._visit(directory)

    def files(self, most: int) -> list[str]:
        return [path for path in self._scope.select(self._files)[:most] if self._keeps(path)]

    def links(self) -> list[str]:
        return [path for path in self._scope.select(self._links) if self._keeps(path)]

    def may_have_missed_links(self, found_nothing: bool) -> bool:
        """Worth saying where the tree is seen to use links, or where they may be why nothing was found."""
        return not self._complete and (bool(self._links) or found_nothing)

    def may_have_ignored(self) -> bool:
        """False only if no ignore rule kept a file from the search."""
        if self._pruned or (self._ruled and not self._complete):
            return True
        return not all(map(self._keeps, self._scope.select(self._files + self._links)))

    def _keeps(self, path: str) -> bool:
        return not self._ruled or self._scope.rules is None or self._scope.rules.keep(path)

    def _visit(self, directory: str) -> list[str]:
        """Record what is in `directory`, and return the directories to visit from it."""
        try:
            entries = list(os.scandir(self._scope.root + directory))
        except OSError:  # the search itself reports it
            return []
        beneath = []
        has_rules = False
        for entry in entries:
            if entry.name == ".git" or entry.name in IGNORE_FILES:
                has_rules = self._scope.rules is not None
            if entry.name == ".git":
                continue
            if entry.is_file(follow_symlinks=False):
                self._files.append(directory + entry.name)
            elif entry.is_symlink():
                self._links.append(directory + entry.name)
            elif entry.is_dir():
                beneath.append(directory + entry.name)
        if has_rules:  # Asking costs too much to do everywhere, and the big ignored directories sit beside their rules.
            self._ruled = True
            kept = list(filter(self._keeps, beneath))
            self._pruned = self._pruned or kept != beneath
            beneath = kept
        return [path + "/" for path in sorted(beneath)]
