"""The one walk, which decides what `find` and `grep` cover. It follows no link."""

from __future__ import annotations

import os

from casper_core.search.rules import MARKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.search.scope import Scope


def walk(scope: Scope) -> Iterator[tuple[list[str], list[str]]]:
    """The regular files and the links of a scope, a directory at a time, those nearest the top first."""
    depth = scope.glob.depth if scope.glob else None
    pending = [("", scope.rules)] if scope.walks else []
    for directory, rules in pending:
        absolute = scope.root + directory
        try:
            files, directories, links, others = _entries(absolute)
        except OSError as error:
            scope.skip(directory, error)
            continue
        everything = files + directories + links + others
        scope.entries_seen += len(everything)
        if marks := MARKS.intersection(everything):
            if rules is not None:
                rules = rules.within(absolute, marks)
            files, directories, links = ([n for n in names if n != ".git"] for names in (files, directories, links))

        files = scope.select(directory, files)
        links = links and scope.select(directory, links)
        if depth and directory.count("/") + 1 >= depth:
            directories = []
        if rules:
            offered = len(files) + len(links) + len(directories) + len(pending)
            files = [path for path in files if rules.keeps(absolute, path[len(directory) :])]
            links = [path for path in links if rules.keeps(absolute, path[len(directory) :])]
            for name in directories:
                if inherited := rules.beneath(absolute, name):
                    pending.append((f"{directory}{name}/", inherited))
            scope.ignored_some |= len(files) + len(links) + len(pending) < offered
        else:
            for name in directories:
                pending.append((f"{directory}{name}/", rules))
        yield files, links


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
