"""Ignore rules, as rignore reads them. ripgrep is built on the same library, and is given the same choices."""

from __future__ import annotations

import os

from casper_core.errors import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

IGNORE_FILES = frozenset([".gitignore", ".ignore", ".rgignore"])


class Rules:
    """In a repository, git's rules stop at its top. Outside any, a `.gitignore` is still obeyed."""

    def __init__(self, root: str) -> None:
        self._root = os.path.abspath(root)
        self._kept: dict[str, set[str]] = {}
        self._lineage = [self._root]
        while (parent := os.path.dirname(self._lineage[-1])) != self._lineage[-1]:
            self._lineage.append(parent)
        for directory in self._lineage:
            _check_ignore_files(directory)
        self.in_repository = self._above(".git")

    @property
    def inherited(self) -> bool:
        """Whether any rule may reach the root from outside it."""
        return self.in_repository or any(map(self._above, IGNORE_FILES))

    def walk(self, directory: str, depth: int | None) -> Iterator[str | OSError | None]:
        """The absolute path of each entry that is not ignored, parents first.

        None stands for an entry whose path is not UTF-8, which rignore judges but cannot name.
        """
        import rignore

        if not is_utf_8(directory):
            yield None
            return
        entries = rignore.walk(
            directory,  # type: ignore[arg-type]  # it takes a str too
            ignore_hidden=False,
            require_git=self.in_repository,
            read_global_git_ignore=self.in_repository,
            additional_ignore_paths=[".rgignore"],
            overrides=["!.git"],
            max_depth=depth,
        )
        while True:
            try:
                yield from map(str, entries)
                return
            except ValueError:
                yield None
            except OSError as error:
                yield error

    def keep(self, path: str) -> bool:
        """Whether a walk from the root reaches this relative path."""
        directory = self._root
        for name in path.split("/"):
            entry = os.path.join(directory, name)
            if name != "." and is_utf_8(entry) and entry not in self._children(directory):
                return False
            directory = entry
        return True

    def _children(self, directory: str) -> set[str]:
        if directory not in self._kept:
            self._kept[directory] = {entry for entry in self.walk(directory, 1) if isinstance(entry, str)}
        return self._kept[directory]

    def _above(self, name: str) -> bool:
        return any(os.path.exists(os.path.join(directory, name)) for directory in self._lineage)


def _check_ignore_files(directory: str) -> None:
    for name in IGNORE_FILES:
        if os.path.exists(path := os.path.join(directory, name)) and not (os.path.isfile(path) or os.path.isdir(path)):
            raise Failure(f"{path} is a pipe or a device, which would never end; remove it, or set ignored=true")


def is_utf_8(path: str) -> bool:
    return path.isascii() or not any("\udc80" <= character <= "\udcff" for character in path)
