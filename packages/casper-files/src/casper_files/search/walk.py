"""The one walk, which decides what `find` and `grep` cover. It follows no link."""

from __future__ import annotations

import os

from casper_core.system.deadline import Deadline
from casper_files.search.ignore.rules import RULE_SOURCES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from casper_files.search.ignore.rules import Rules
    from casper_files.search.scope import Scope

    # Directories still to enter, each with the rules that it inherits.
    Pending = list[tuple[str, Rules | None]]

# With this many directories still to enter, the tree is worth dividing between cores, and splits evenly enough.
_PARALLEL_FROM = 256


class FileList:
    """The first `limit` paths in sorted order, of any number that arrive in none."""

    def __init__(self, limit: int) -> None:
        self.total = 0
        self.limit = limit
        self.timed_out = False
        self._kept: list[str] = []
        self._last: str | None = None

    def add(self, paths: list[str]) -> None:
        self.total += len(paths)
        last = self._last
        self._kept += paths if last is None else [path for path in paths if path < last]
        if len(self._kept) > 2 * self.limit:
            self._kept = self.paths()
            self._last = self._kept[-1]

    def paths(self) -> list[str]:
        return sorted(self._kept)[: self.limit]


def list_files(scope: Scope, limit: int, deadline: Deadline) -> FileList:
    """The regular files and links of `scope`, or those that were found by the deadline."""
    files, pending = FileList(limit), top(scope)
    files.add([scope.named] if scope.named else [])
    with deadline:
        for _, paths in walk(scope, pending):
            files.add(paths)
            if len(pending) >= _PARALLEL_FROM:
                break
    files.timed_out = deadline.expired
    if pending and not deadline.expired:
        _finish_on_every_core(scope, pending, files, deadline)
    return files


def _finish_on_every_core(scope: Scope, pending: Pending, files: FileList, overall: Deadline) -> None:
    from casper_core.process.parallel import run_in_parallel

    def work(tasks: Iterator[int]) -> tuple[list[str], int, bool, dict[str, str], bool]:
        part = FileList(files.limit)
        with Deadline(overall.seconds_left()) as deadline:
            for task in tasks:
                for _, paths in walk(scope, [pending[task]]):
                    if paths:
                        part.add(paths)
        return part.paths(), part.total, scope.ignored_some, scope.problems, deadline.expired

    for paths, total, ignored_some, problems, expired in run_in_parallel(len(pending), work):
        files.add(paths)
        files.total += total - len(paths)
        files.timed_out |= expired
        scope.ignored_some |= ignored_some
        scope.problems |= problems


def top(scope: Scope) -> Pending:
    """The directory that a walk of `scope` starts with, if any."""
    return [("", scope.rules)] if scope.walks else []


def walk(scope: Scope, pending: Pending) -> Iterator[tuple[str, list[str]]]:
    """Each directory at or beneath `pending`, with its regular files and links, those nearest the top first.

    If the walk is left early, `pending` holds what it did not reach.
    """
    depth = scope.glob.depth if scope.glob else None
    while pending:
        directory, rules = pending.pop(0)
        absolute = scope.root + directory
        try:
            files, directories, others = _entries(absolute)
        except OSError as error:
            scope.skip(directory, error)
            continue
        if sources := RULE_SOURCES.intersection(files + directories + others):
            if rules is not None:
                rules = rules.within(absolute, sources)
            files, directories = ([name for name in names if name != ".git"] for names in (files, directories))

        if depth and directory.count("/") + 1 >= depth:
            directories = []
        if directories:
            for name, inherited in _kept(scope, rules, absolute, directories, are_directories=True).items():
                pending.append((f"{directory}{name}/", inherited))
        yield directory, _wanted(scope, rules, directory, files)


def _wanted(scope: Scope, rules: Rules | None, directory: str, names: list[str]) -> list[str]:
    names = scope.select(directory, names)
    kept = _kept(scope, rules, scope.root + directory, names, are_directories=False) if rules else names
    return [directory + name for name in kept]


def _kept(
    scope: Scope, rules: Rules | None, directory: str, names: list[str], are_directories: bool
) -> Mapping[str, Rules | None]:
    if not (rules and names):
        return dict.fromkeys(names, rules)
    kept = rules.kept(directory, names, are_directories)
    scope.ignored_some |= len(kept) < len(names)
    return kept


def _entries(directory: str) -> tuple[list[str], list[str], list[str]]:
    """The names of its regular files and links, of its directories, and of the others."""
    files, directories, others = [], [], []
    with os.scandir(directory) as entries:
        for entry in entries:
            if entry.is_symlink() or entry.is_file():
                files.append(entry.name)
            elif entry.is_dir():
                directories.append(entry.name)
            else:
                others.append(entry.name)
    return files, directories, others
