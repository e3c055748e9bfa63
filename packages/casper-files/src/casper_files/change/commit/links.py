"""Finding another name of a hard-linked file, so that `undo` can join a deleted name to it again."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from casper_files.change.commit.nodes import identity

if TYPE_CHECKING:
    from casper_files.change.commit.nodes import Change

_MOST_ENTRIES = 50_000


def other_names(root: str, changes: list[Change], inodes: set[str]) -> dict[str, str]:
    """For each of `inodes`, a name beneath `root` that `changes` leave alone, if a bounded search finds one."""
    changed, numbers = {change.path for change in changes}, {int(inode.partition(":")[2]) for inode in inodes}
    found: dict[str, str] = {}
    directories, looked_at = [root], 0
    for directory in directories:  # which grows, so the shallow ones come first
        with suppress(OSError), os.scandir(directory) as entries:
            for entry in entries:
                looked_at += 1
                if entry.is_dir(follow_symlinks=False):
                    directories.append(entry.path)
                elif entry.inode() in numbers and entry.path not in changed and identity(entry.path) in inodes:
                    found[identity(entry.path)] = entry.path
        if len(found) == len(inodes) or looked_at > _MOST_ENTRIES:
            break
    return found
