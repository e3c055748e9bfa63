"""The built-in walk: the regular files of a scope. Like ripgrep's, it follows no link."""

from __future__ import annotations

import os
import stat

from casper_core.search.rules import Rules, is_utf_8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.search.scope import Scope


def files(scope: Scope) -> Iterator[str]:
    for absolute in _obeying(scope, scope.rules) if scope.rules else _everything(scope, scope.root):
        if scope.select([path := absolute.removeprefix(scope.root)]) and _is_regular(scope, absolute):
            yield path


def _is_regular(scope: Scope, absolute: str) -> bool:
    try:
        return stat.S_ISREG(os.lstat(absolute).st_mode)
    except OSError as error:
        scope.skip(absolute, error)
        return False


def _obeying(scope: Scope, rules: Rules) -> Iterator[str]:
    root = last = os.path.abspath(scope.root)
    if not is_utf_8(root):
        yield from _everything(scope, root)
        return
    combed = {os.path.dirname(root)} - {root}
    for entry in rules.walk(root, scope.glob.depth if scope.glob else None):
        if isinstance(entry, str):
            yield (last := entry)
        elif entry is not None:
            if "(os error" in str(entry):  # the others are lines that git, too, would pass over in an ignore file
                scope.skip(last, entry)
        else:  # The entry with no name is somewhere on the way back up from the last one.
            directory = last if os.path.isdir(last) and not os.path.islink(last) else os.path.dirname(last)
            while directory not in combed:
                combed.add(directory)
                yield from _misnamed(scope, directory)
                directory = os.path.dirname(directory)


def _misnamed(scope: Scope, directory: str) -> Iterator[str]:
    for entry in _entries(scope, directory):
        if not is_utf_8(entry.name):
            yield from _everything(scope, entry.path) if entry.is_dir(follow_symlinks=False) else [entry.path]


def _everything(scope: Scope, top: str) -> Iterator[str]:
    pending = [top]
    while pending:
        for entry in _entries(scope, pending.pop()):
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
            else:
                yield entry.path


def _entries(scope: Scope, directory: str) -> list[os.DirEntry[str]]:
    try:
        return [entry for entry in os.scandir(directory) if entry.name != ".git"]
    except OSError as error:
        scope.skip(directory, error)
        return []
