"""Telling what a look has found that is new from what the history has already, such as an `edit` since the last."""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_files.change import timeline
from casper_files.change.commands.git import equivalent
from casper_files.change.commit import layout
from casper_files.change.commit.nodes import Change, Node, alike

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_files.change.commit.inventory import Inventory

_PATIENCE_SECONDS = 120  # an entry that is pending for longer is not waited for


class News:
    """The changes to a project that have entered the history since its inventory was taken.

    Make it before the scan, and `close` it after. A change that was not finished before may or may not have been seen,
    so its paths are `unsettled`, and wait for the next look.
    """

    def __init__(self, call: Call, inventory: Inventory) -> None:
        self._call = call
        self._tops = tuple(f"{top}/" for top in inventory.tops)
        self.next_id = layout.counter()[0]
        self.awaited = list(filter(_is_recent, layout.ids(layout.pending_directory())))
        self.changes: dict[str, list[Change]] = {}
        self._rewritten: dict[str, Node] = {}  # by inode, since its other names change with it
        self.unsettled: set[str] = set()
        if self._tops:
            since = range(inventory.next_id, self.next_id)
            later = since if len(since) < 100 else filter(since.__contains__, layout.ids())
            for number in sorted({*inventory.awaited, *later}.difference(self.awaited, inventory.own)):
                for change in self._load(number):
                    self.changes.setdefault(change.path, []).append(change)
                    if change.after and change.in_place:
                        self._rewritten[change.after.inode] = change.after

    def close(self) -> None:
        for number in (*self.awaited, *range(self.next_id, layout.counter()[0])) if self._tops else ():
            self.unsettled.update(change.path for change in self._load(number))

    def _load(self, number: int) -> list[Change]:
        for path in layout.places(number):
            try:
                with open(path, "rb") as file:
                    line = file.readline()
                    if not self._may_concern(line):
                        return []
                    changes = timeline.parse(self._call, line + file.read())[1]
            except FileNotFoundError:
                continue
            except (Failure, OSError):
                return []
            return [c for c in changes if c.before is not c.after and f"{c.path}/".startswith(self._tops)]
        return []

    def _may_concern(self, line: bytes) -> bool:
        """It spares parsing other projects' entries. JSON may spell a name otherwise, unless that is plain."""
        plain = all(top.isascii() and top.isprintable() and '"' not in top and "\\" not in top for top in self._tops)
        return not plain or any(top.encode() in line for top in self._tops)

    def gaps(self, path: str, before: Node | None, now: Node | None) -> tuple[list[Change], Node | None]:
        """The steps from `before` to `now` that the history lacks, and what the inventory is to hold."""
        found, last = [], before
        steps = self.changes.get(path, [])
        for step in steps:
            if step.affects_file:
                if not _agree(path, last, step.before):
                    found.append(Change(path, last, step.before))
                last = step.after
            elif step.after:
                last = step.after
            elif not now:  # a directory goes only if it is empty
                last = None
        if path in self.unsettled:
            return found, last
        if now and last and last.inode == now.inode:
            last = self._rewritten[now.inode] if alike(now, self._rewritten.get(now.inode)) else last
        return found if _agree(path, now, last) else [*found, Change(path, last, now)], now


def _agree(path: str, one: Node | None, other: Node | None) -> bool:
    return alike(other, one) or equivalent(path, one, other)


def _is_recent(number: int) -> bool:
    try:
        return os.lstat(layout.places(number)[0]).st_mtime > time.time() - _PATIENCE_SECONDS
    except OSError:
        return True
