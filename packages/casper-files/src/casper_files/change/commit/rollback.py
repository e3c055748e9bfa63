"""Rolling back changes that were made in part, after an error or a kill."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_files.change.commit.disk import remove_temporaries, write_changes
from casper_files.change.commit.nodes import Change, Node, alike, ancestors, identity, is_directory, read_node
from casper_files.change.diff.runs import shared_prefix


class Survey:
    """How far some changes got. Making one removes the temporary files that they left."""

    def __init__(self, changes: list[Change], overtaken: str | None = None) -> None:
        """`overtaken` is a path that is known to hold someone else's work."""
        self.changed_since: list[Change] = []  # by someone else, so they are to be left alone
        self.unfinished = False  # whether a file is still as it was, or half written
        self._changes = changes
        self._back: dict[str, Change] = {}
        read = {c.before.inode: c.before for c in changes if c.before and c.before.inode}
        afters = [change.after for change in changes if change.after]
        self._rewritten = {node.inode: (read[node.inode].data, node.data) for node in afters if node.inode in read}
        self._largest = max((node.size for c in changes for node in (c.before, c.after) if node), default=0)
        self._links = {change.path for change in changes if os.path.islink(change.path)}
        # The directories that the changes take for granted. Nothing is put back into one that has gone.
        granted = {os.path.dirname(change.path) for change in changes} - {change.path for change in changes}
        gone = {directory for directory in granted if not os.path.isdir(directory)}
        self.vanished = bool(gone) and gone == granted
        for change in changes:
            if change.affects_file:
                remove_temporaries(change.path)
            if change.path == overtaken or (gone and not gone.isdisjoint(ancestors(change.path))):
                self.changed_since += [change] if change.affects_file else []
            else:
                self._look_at(change)

    def roll_back(self) -> None:
        """Put every path back as it was, except for those that have `changed_since`."""
        # A file cannot come back in the place of a directory that must stay.
        staying = {up for change in self.changed_since for up in ancestors(change.path)}
        blocked = [change for change in self._changes if change.path in staying]
        self.changed_since += [change for change in blocked if change.before and not is_directory(change.before)]
        for change in self.changed_since:
            self._back.pop(change.path, None)
        write_changes(list(self._back.values()))

    def finish(self) -> None:
        """Do all that can be left once no file is `unfinished`: remove the directories that were emptied."""
        emptied = [change for change in self._changes if is_directory(change.before) and not change.after]
        write_changes([change for change in emptied if not self._is_hidden(change.path)])

    def _is_hidden(self, path: str) -> bool:
        """Whether a link stands where a directory above `path` was or was to be. Its target is not the change's."""
        return bool(self._links) and not self._links.isdisjoint(ancestors(path))

    def _look_at(self, change: Change) -> None:
        try:
            now = None if self._is_hidden(change.path) else read_node(change.path, change.path, self._largest)
        except Failure:
            self.changed_since.append(change)
            return
        if now and change.in_place and identity(change.path) in self._rewritten:
            now.inode = identity(change.path)  # it may be the jail that called for rewriting it in place
        if alike(now, change.before):
            self.unfinished |= change.affects_file
        elif self._is_our_doing(now, change):
            self.unfinished |= change.affects_file and not alike(now, change.after)
            self._back[change.path] = Change(change.path, now, change.before)
        else:
            self.changed_since.append(change)

    def _is_our_doing(self, now: Node | None, change: Change) -> bool:
        """Whether `now` is a state that the change itself could have left."""
        before, after = change.before, change.after
        if now is None:
            return after is None or is_directory(before) != is_directory(after)
        if now.inode in self._rewritten:
            return _is_torn(now.data, *self._rewritten[now.inode])
        return alike(now, after)


def _is_torn(now: bytes, old: bytes, new: bytes) -> bool:
    """Whether writing `new` over `old`, and then perhaps `old` over that, could have stopped at `now`."""
    restored = shared_prefix(now, old)
    reached = restored + shared_prefix(now[restored:], new[restored:])
    return now[reached:] == old[reached:] or reached == len(now) >= len(new)
