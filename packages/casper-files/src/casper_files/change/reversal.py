"""Working out the changes that take an earlier one back, or the later work that forbids it."""

from __future__ import annotations

import os
import stat

from casper_core.errors import Failure
from casper_files.change.commands.git import equivalent
from casper_files.change.commit.nodes import (
    Change,
    Node,
    alike,
    ancestors,
    identity,
    is_directory,
    read_node,
    require_writable,
    same_contents,
)
from casper_files.change.commit.store import Stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Sum:
    """Several changes in a row, as one. `interleaved` names the files that someone else changed between two of them."""

    def __init__(self) -> None:
        self.interleaved: set[str] = set()
        self._steps: dict[str, list[Change]] = {}

    def add(self, changes: list[Change]) -> None:
        for change in changes:
            steps = self._steps.setdefault(change.path, [])
            versions = (node for step in reversed(steps) for node in (step.after, step.before))
            if steps and change.affects_file and not any(_holds(change.path, change.before, v) for v in versions):
                self.interleaved.add(change.path)
            steps.append(change)

    def changes(self) -> list[Change]:
        found = []
        for path, steps in self._steps.items():
            before, after = steps[0].before, steps[-1].after
            if not (before or after) and is_directory(steps[-1].before):  # it went only if it was empty
                after = steps[-1].before
            if len(steps) == 1 or is_directory(after) or not alike(after, before):
                found.append(Change(path, before, after))
        return found


def regain_access(made: list[Change]) -> None:
    """Give back the mode of what a `chmod` closed to its own owner, since nothing can be read until then."""
    for change in sorted(made, key=lambda change: change.path):
        before, after = change.before, change.after
        needed = stat.S_IRUSR | stat.S_IXUSR if is_directory(after) else stat.S_IRUSR
        if (
            before
            and after
            and before.kind == after.kind
            and ~after.mode & needed
            and not os.access(change.path, needed >> 6)
        ):
            try:
                if os.path.realpath(change.path) == change.path and os.lstat(change.path).st_mode == after.mode:
                    os.chmod(change.path, stat.S_IMODE(before.mode))
            except OSError:
                pass


class Reversal:
    """The `changes` that take back `made`.

    `later` names the files that have changed since. The changes would overwrite those. `obstacles` are what nothing
    can overcome, and `left` are the files that a command made too large or unreadable for the history.
    A file that is as it was already has a change from its node to the same node.
    """

    def __init__(self, made: list[Change], links: dict[str, str], lacks: Callable[[Node], bool]) -> None:
        """`links` has the other names of hard-linked files, as in the history. That `lacks` some contents."""
        self.left: list[str] = []
        self.changes: list[Change] = []
        self.later: list[str] = []
        self.obstacles: dict[str, str] = {}  # by path
        self._now: dict[str, Node | None] = {}
        self._files: set[str] = set()  # the paths in `_now` that hold anything but a directory
        self._checked: set[str] = set()  # directories that no link leads away from
        made = sorted(made, key=lambda change: change.path)  # a directory comes before what is in it
        for change in made:
            try:
                now, after = self._read(change.path), change.after
                if (
                    now
                    and after
                    and isinstance(after.contents, Stored)
                    and same_contents(now, after)
                    and not lacks(after)
                ):
                    now = now.kept_as(after.contents)  # a whole project need not fit in memory
                self._now[change.path] = now
                if now and not is_directory(now):
                    self._files.add(change.path)
            except Failure as failure:
                if change.after and isinstance(change.after.contents, Stored) and not change.after.contents.digest:
                    self.left.append(change.path)
                else:
                    self.obstacles[change.path] = str(failure)
        self._links = dict(links)
        self._inodes: dict[str, str] = {}  # what each was then, and is now
        for change in made:
            now = self._now.get(change.path)
            if change.after and change.after.inode and now and now.kind == stat.S_IFREG:
                self._inodes[change.after.inode] = now.inode = identity(change.path)
        for change in made:
            if change.path in self._now:
                self._reverse(change, self._now[change.path])
        self._require_room()

    def _read(self, path: str) -> Node | None:
        if self._files and not self._files.isdisjoint(ancestors(path)):
            return None  # what a link there leads to is no part of the change
        if (parent := os.path.dirname(path)) not in self._now and parent not in self._checked:
            if os.path.realpath(parent) != parent:
                raise Failure("a link has taken the place of one of its directories")
            self._checked.add(parent)
        return read_node(path, "it")

    def _reverse(self, made: Change, now: Node | None) -> None:
        path, before, after = made.path, made.before, made.after
        if not made.affects_file:  # a directory goes only if it is empty, and comes back only if it is missing
            mode_changed = before and after and not alike(after, before) and not alike(now, before)
            if before and now and not is_directory(now):
                self.obstacles[path] = "it was a directory, and a file has taken its place"
            elif (before and not now) or (not before and is_directory(now)) or mode_changed:
                self.changes.append(Change(path, now, before))
            return
        if is_directory(now) and not (is_directory(before) or is_directory(after)):
            self.obstacles[path] = "a directory has taken its place"
            return
        wanted = before and self._restored(before, after, now)
        if wanted and before:
            wanted.doubted = before.doubted
        if now:
            now.doubted = not after or after.doubted or not same_contents(now, after)
        if equivalent(path, now, wanted):
            self.changes.append(Change(path, now, now))
            return
        if not _is_as_left(now, made):
            self.later.append(path)
        if now and wanted and after and now.kind == stat.S_IFREG and not now.mode & 0o222 and after.mode & 0o222:
            try:
                require_writable(path, now, "it")
            except Failure as failure:
                self.obstacles[path] = str(failure)
        if now and wanted and not (now.inode or (before and before.inode)) and _is_for_in_place(path, now, wanted):
            now.inode = wanted.inode = identity(path)
        self.changes.append(change := Change(path, now, wanted))
        if before and before.inode and wanted and not wanted.inode:
            change.link_to = self._other_name(before, path)

    def _other_name(self, node: Node, path: str) -> str:
        """The file to link `path` to, if `node` had another name that still holds the same, or that comes back too."""
        other = self._links.setdefault(node.inode, path)
        if other in self._now:
            return "" if other == path else other
        try:
            return other if alike(self._read(other), node) else ""
        except Failure:
            return ""

    def _restored(self, before: Node, after: Node | None, now: Node | None) -> Node:
        """`before`, with what the change left alone as it is today: a later `chmod` or hard link stays."""
        if now and after and now.kind == before.kind == stat.S_IFREG and _differs_only_in_data(before, after):
            return now.with_data(before.contents)
        return Node(before.mode, before.contents, before.owner, before.xattrs, self._inodes.get(before.inode, ""))

    def _require_room(self) -> None:
        """A file cannot come back in the place of a directory that has gained something."""
        leaving = {change.path for change in self.changes if not change.after}
        for change in self.changes:
            if is_directory(change.before) and change.affects_file:
                for directory, directories, files in os.walk(change.path):
                    if gained := [name for name in files + directories if f"{directory}/{name}" not in leaving]:
                        self.obstacles[change.path] = f"it is a directory, and holds {directory}/{gained[0]}"
                        break


def _is_for_in_place(path: str, now: Node, wanted: Node) -> bool:
    """Whether only a file's mode is to change, or its directory could not take a new one."""
    if not now.kind == wanted.kind == stat.S_IFREG:
        return False
    return same_contents(now, wanted) or (not os.access(os.path.dirname(path), os.W_OK) and os.access(path, os.W_OK))


def _differs_only_in_data(before: Node, after: Node) -> bool:
    return all(getattr(before, field) == getattr(after, field) for field in ("mode", "owner", "inode", "xattrs"))


def _is_as_left(now: Node | None, made: Change) -> bool:
    """Whether `now` is what the change left. Its mode counts only if taking the change back would alter it."""
    before, after = made.before, made.after
    if not now or not after:
        return now is after
    if before and after.owner and before.mode != after.mode and now.mode != after.mode:
        return False
    return _holds(made.path, now, after)


def _holds(path: str, node: Node | None, other: Node | None) -> bool:
    """Whether they hold the same, whatever their modes."""
    return equivalent(path, node, other and Node(other.mode, other.contents))
