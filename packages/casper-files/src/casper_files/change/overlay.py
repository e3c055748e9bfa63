"""A directory as it will be: the disk, with the changes planned so far laid over it."""

from __future__ import annotations

import os
import stat

from casper_core.errors import Failure
from casper_files.change.commit.nodes import Change, Node, alike, ancestors, is_directory, read_node
from casper_files.read.locate import require_short

_MOST_LINKS = 40
_FILES_WORTH = 4


class Overlay:
    """The directory `root` with planned changes. It reads each path from the disk once, and never writes."""

    def __init__(self, root: str, max_bytes: int) -> None:
        self.root = root
        self._max_bytes = max_bytes
        self._room = _FILES_WORTH * max_bytes
        self._before: dict[str, Node | None] = {}
        self._after: dict[str, Node | None] = {}
        self._links: set[str] = set()  # among `_before`

    def name(self, path: str) -> str:
        return os.path.relpath(path, self.root)

    def resolve(self, name: str, follow: bool) -> str:
        """The path of `name` through links, planned ones too, and through a last one only if `follow`."""
        if "\0" in name:
            raise Failure("a path cannot hold a NUL character")
        path, links = "/", 0
        require_short(absolute := os.path.join(self.root, os.path.expanduser(name) if name.startswith("~/") else name))
        parts = absolute.split("/")[::-1]
        while parts:
            part = parts.pop()
            step = os.path.dirname(path) if part == ".." else path if part in ("", ".") else os.path.join(path, part)
            if step == path or part == ".." or not (parts or follow) or (target := self._target(step)) is None:
                path = step
                continue
            if (links := links + 1) > _MOST_LINKS:
                raise Failure("its links form a loop")
            parts += target.split("/")[::-1]
            path = "/" if target.startswith("/") else path
        if self.root not in ancestors(path):
            raise Failure(f"it leads to {path}, which is outside {self.root}; set `path` to a directory that holds it")
        return path

    def original(self, path: str) -> Node | None:
        """What the disk has at `path`."""
        if path not in self._before:
            # Beneath a link that the patch removes there is nothing yet, wherever that link leads today.
            hidden = bool(self._links) and not self._links.isdisjoint(ancestors(path))
            self._before[path] = node = self._counted(None if hidden else read_node(path, "it", self._max_bytes))
            if node and node.kind == stat.S_IFLNK:
                self._links.add(path)
        return self._before[path]

    def get(self, path: str) -> Node | None:
        """What `path` holds after the changes so far."""
        return self._after[path] if path in self._after else self.original(path)

    def put(self, path: str, node: Node | None) -> None:
        """Plan for `path` to hold `node`, or with None to be removed."""
        self.original(path)
        self._after[path] = self._counted(node)

    def changes(self) -> tuple[list[Change], list[str]]:
        """What to do, directories included, and the reasons why it cannot be done, if any."""
        after = {path: node for path, node in self._after.items() if not _is_same(self._before[path], node)}
        problems = []
        present = [path for path, node in after.items() if node]
        for path in present:
            if problem := self._conflict(path, after):
                problems.append(f"{self.name(path)}: {problem}")
        needed = {up for path in present for up in ancestors(path)}
        for path in [path for path, node in after.items() if node is None]:
            if path in needed:
                after[path] = Node(stat.S_IFDIR | 0o777)
                continue
            for up in ancestors(path):  # as git does, remove the directories that this leaves empty
                if up == self.root or up in needed or up in after:
                    break
                self.original(up)
                after[up] = None
        problems += self._clashing_links(after)
        return [Change(path, self._before[path], node) for path, node in after.items()], problems

    def _target(self, path: str) -> str | None:
        if path in self._after and not is_directory(self._before[path]):  # a directory has yet to be emptied
            node = self._after[path]
            return os.fsdecode(node.data) if node and node.kind == stat.S_IFLNK else None
        if not os.path.islink(path) or any(up in self._after for up in ancestors(path)):
            return None
        return os.readlink(path)

    def _counted(self, node: Node | None) -> Node | None:
        """`node`, after charging its size to the limit for the whole patch."""
        self._room -= len(node.data) if node else 0
        if self._room < 0:
            raise Failure("the files of this patch are too large together; send it in parts")
        return node

    def _conflict(self, path: str, after: dict[str, Node | None]) -> str | None:
        """Why there cannot be a file at `path`. It waits for the whole patch, since a later part may make room."""
        gone = False
        for up in [*ancestors(path)][::-1]:
            if after[up] if up in after else not gone and os.path.lexists(up) and not os.path.isdir(up):
                return f"{self.name(up)} is a file, so nothing can be put inside it"
            gone = gone or up in after
        if is_directory(self._before[path]):
            for directory, directories, files in os.walk(path):
                for inner in (os.path.join(directory, name) for name in files + directories):
                    if os.path.isdir(inner) and not os.path.islink(inner):
                        self.original(inner)
                        after[inner] = None
                    elif inner not in after or after[inner]:
                        return f"it is a directory, and the patch leaves {self.name(inner)} in it"
        return None

    def _clashing_links(self, after: dict[str, Node | None]) -> list[str]:
        holders: dict[str, str] = {}
        return [
            f"{self.name(path)}: it is a hard link to {self.name(first)}, which the patch changes too; change only one"
            for path, node in after.items()
            if node and node.inode and (first := holders.setdefault(node.inode, path)) != path
            if not alike(after[first], node)
        ]


def _is_same(before: Node | None, after: Node | None) -> bool:
    return alike(before, after) and (before is None or after is None or before.mode & 0o100 == after.mode & 0o100)
