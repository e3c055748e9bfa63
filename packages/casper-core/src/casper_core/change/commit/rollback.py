"""Rolling back changes that were made in part, after an error or a kill."""

from __future__ import annotations

import os

from casper_core.change.commit.disk import ancestors, remove_temporaries, write_changes
from casper_core.change.commit.nodes import Change, Node, alike, is_directory, read_node
from casper_core.change.diff.runs import shared_prefix
from casper_core.errors import Failure


def roll_back(changes: list[Change]) -> list[Change]:
    """Put every path back as it was, except for those that someone else has changed since, which are returned."""
    read = {change.before.inode: change.before.data for change in changes if change.before and change.before.inode}
    rewritten = {c.after.inode: (read[c.after.inode], c.after.data) for c in changes if c.after and c.after.inode}
    largest = max((len(node.data) for c in changes for node in (c.before, c.after) if node), default=0)
    links = {change.path for change in changes if os.path.islink(change.path)}
    back: dict[str, Change] = {}
    changed_since = []
    for change in changes:
        remove_temporaries(change.path)
        try:
            # A link may stand where a directory was, or was to be. What it leads to is no part of the change.
            hidden = not links.isdisjoint(ancestors(change.path))
            now = None if hidden else read_node(change.path, change.path, largest)
        except Failure:
            changed_since.append(change)
            continue
        if alike(now, change.before):
            continue
        if _is_our_doing(now, change, rewritten):
            back[change.path] = Change(change.path, now, change.before)
        else:
            changed_since.append(change)
    # A file cannot come back in the place of a directory that must stay.
    staying = {up for change in changed_since for up in ancestors(change.path)}
    changed_since += [c for c in changes if c.path in staying and c.before and not is_directory(c.before)]
    for change in changed_since:
        back.pop(change.path, None)
    write_changes(list(back.values()))
    return changed_since


def _is_our_doing(now: Node | None, change: Change, rewritten: dict[str, tuple[bytes, bytes]]) -> bool:
    """Whether `now` is a state that the change itself could have left."""
    before, after = change.before, change.after
    if now is None:
        return after is None or is_directory(before) != is_directory(after)
    if now.inode in rewritten:
        return _is_torn(now.data, *rewritten[now.inode])
    return alike(now, after)


def _is_torn(now: bytes, old: bytes, new: bytes) -> bool:
    """Whether writing `new` over `old`, and then perhaps `old` over that, could have stopped at `now`."""
    restored = shared_prefix(now, old)
    reached = restored + shared_prefix(now[restored:], new[restored:])
    return now[reached:] == old[reached:] or reached == len(now) >= len(new)
