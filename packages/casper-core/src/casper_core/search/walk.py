"""The one walk, which decides what `find` and `grep` cover. It follows no link."""

from __future__ import annotations

import os

from casper_core.search.ignore.rules import RULE_SOURCES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from casper_core.search.ignore.rules import Rules
    from casper_core.search.scope import Scope

    # Directories still to enter, each with the rules that it inherits.
    Pending = list[tuple[str, Rules | None]]


def top(scope: Scope) -> Pending:
    """The directory that a walk of `scope` starts with, if any."""
    return [("", scope.rules)] if scope.walks else []


def walk(scope: Scope, pending: Pending) -> Iterator[tuple[list[str], list[str]]]:
    """The regular files and the links beneath `pending`, a directory at a time, those nearest the top first.

    If the walk is left early, `pending` holds what it did not reach.
    """
    depth = scope.glob.depth if scope.glob else None
    while pending:
        directory, rules = pending.pop(0)
        absolute = scope.root + directory
        try:
            files, directories, links, others = _entries(absolute)
        except OSError as error:
            scope.skip(directory, error)
            continue
        everything = files + directories + links + others
        scope.entries_seen += len(everything)
        if sources := RULE_SOURCES.intersection(everything):
            if rules is not None:
                rules = rules.within(absolute, sources)
            files, directories, links = ([n for n in names if n != ".git"] for names in (files, directories, links))

        if depth and directory.count("/") + 1 >= depth:
            directories = []
        if directories:
            for name, inherited in _kept(scope, rules, absolute, directories, are_directories=True).items():
                pending.append((f"{directory}{name}/", inherited))
        yield _wanted(scope, rules, directory, files), _wanted(scope, rules, directory, links) if links else []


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


def _entries(directory: str) -> tuple[list[str], list[str], list[str], list[str]]:
    """The names of its regular files, directories, links and others."""
    files, directories, links, others = [], [], [], []
    with os.scandir(directory) as entries:
        for entry in entries:
            if entry.is_symlink():
                links.append(entry.name)
            elif entry.is_file():
                files.append(entry.name)
            elif entry.is_dir():
                directories.append(entry.name)
            else:
                others.append(entry.name)
    return files, directories, links, others
