"""What is at a path, as a value."""

from __future__ import annotations

import os
import stat

from casper_core.errors import Failure
from casper_core.system.opening import open_regular
from casper_files.read.seen import stamp_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from casper_files.change.commit.store import Stored

MAX_BYTES = 64 << 20


class Node:
    """A file, a symbolic link (whose `data` is its target) or a directory.

    Without an `owner` it is yet to be created, so the umask applies to its `mode`. An `inode` marks a file that must
    be rewritten in place, since a new one could not have the same hard links or the same owner. One that was
    read from the disk has a `stamp`, which tells whether it is still there. `contents` that are in the history's store
    are fetched at each use, so that a change may be larger than the memory. A node is `doubted` if it may have been
    written from inside a jail.
    """

    __slots__ = ("contents", "doubted", "inode", "mode", "owner", "stamp", "xattrs")

    def __init__(
        self,
        mode: int,
        contents: bytes | Stored = b"",
        owner: tuple[int, int] | None = None,
        xattrs: dict[str, bytes] | None = None,
        inode: str = "",
        stamp: str = "",
    ) -> None:
        self.mode = mode
        self.contents = contents
        self.owner = owner
        self.xattrs = xattrs or {}
        self.inode = inode
        self.stamp = stamp
        self.doubted = False

    @property
    def data(self) -> bytes:
        return self.contents if isinstance(self.contents, bytes) else b"".join(self.contents.pieces())

    @property
    def size(self) -> int:
        return len(self.contents) if isinstance(self.contents, bytes) else self.contents.size

    def pieces(self) -> Iterable[bytes]:
        return [self.contents] if isinstance(self.contents, bytes) else self.contents.pieces()

    @property
    def kind(self) -> int:
        return stat.S_IFMT(self.mode)

    def with_data(self, data: bytes | Stored) -> Node:
        return Node(self.mode, data, self.owner, self.xattrs, self.inode)

    def with_mode(self, mode: int) -> Node:
        return Node(mode, self.contents, self.owner, self.xattrs, self.inode)

    def kept_as(self, stored: Stored) -> Node:
        """The same node, whose contents are also in the store."""
        node = Node(self.mode, stored, self.owner, self.xattrs, self.inode, self.stamp)
        node.doubted = self.doubted
        return node


class Change:
    """One path's change: what the resolved path holds, and what it is to hold. None is nothing."""

    __slots__ = ("after", "appends", "before", "link_to", "path")

    def __init__(self, path: str, before: Node | None, after: Node | None, appends: bool = False) -> None:
        self.path = path
        self.before = before
        self.after = after
        self.appends = appends  # whether to add to the end of the very file, which another program may hold open
        self.link_to = ""  # a file that holds `after` already, and of which this is to be another name

    @property
    def affects_file(self) -> bool:
        """Whether it concerns anything but a directory, which mostly comes and goes with what is in it."""
        nodes = [node for node in (self.before, self.after) if node]
        return not nodes or not all(map(is_directory, nodes))

    @property
    def in_place(self) -> bool:
        return bool(self.before and self.after and self.before.inode and self.before.inode == self.after.inode)


def listed(changes: list[Change]) -> list[Change]:
    """Those that count by themselves: all but a directory that only comes or goes with another of them."""
    files = {change.path for change in changes if change.affects_file}
    above = {change.path.rpartition("/")[0] for change in changes}
    return [
        change
        for change in changes
        if change.path in files
        or (change.before and change.after)
        or (change.path not in above and files.isdisjoint(ancestors(change.path)))
    ]


def ancestors(path: str) -> Iterator[str]:
    """The directories above a resolved `path`, nearest first."""
    while path != "/":
        path = path.rpartition("/")[0] or "/"
        yield path


def new_file(data: bytes) -> Node:
    return Node(stat.S_IFREG | 0o666, data)


def is_directory(node: Node | None) -> bool:
    return node is not None and node.kind == stat.S_IFDIR


def alike(found: Node | None, meant: Node | None) -> bool:
    """Whether `found` is what `meant` describes. The mode of a node that is yet to be created does not count."""
    if found is None or meant is None:
        return found is meant
    return (not meant.owner or found.mode == meant.mode) and same_contents(found, meant)


def same_contents(one: Node, other: Node) -> bool:
    """Whether they are of one kind and hold the same. It fetches nothing."""
    a, b = one.contents, other.contents
    if one.kind != other.kind:
        return False
    if isinstance(a, bytes):
        return a == b if isinstance(b, bytes) else b.holds(a)
    return a.holds(b) if isinstance(b, bytes) else a.digest == b.digest


def stamp_now(path: str) -> str:
    """The stamp of what is at `path`, or "" if nothing is."""
    try:
        return stamp_of(os.lstat(path))
    except OSError:
        return ""


def read_node(path: str, name: str, max_bytes: int = MAX_BYTES) -> Node | None:
    """What is at `path` itself, without following a link there. Failures call it `name`."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Failure(f"cannot reach {name}: {error.strerror}") from None
    if stat.S_IFMT(status.st_mode) not in (stat.S_IFLNK, stat.S_IFDIR):
        return read_file(path, name, max_bytes)
    target = os.fsencode(os.readlink(path)) if stat.S_ISLNK(status.st_mode) else b""
    return Node(status.st_mode, target, (status.st_uid, status.st_gid), stamp=stamp_of(status))


def read_file(path: str, name: str, max_bytes: int = MAX_BYTES) -> Node:
    """The regular file that `path` leads to."""
    descriptor, status = open_regular(path, name)
    with open(descriptor, "rb") as file:
        require_size(status.st_size, name, max_bytes)
        data = file.read(status.st_size + 1)
        if len(data) > status.st_size:  # still growing, or in /proc, where sizes are zero
            data += file.read(max_bytes)
            require_size(len(data), name, max_bytes)
        inode = _identity(status) if status.st_nlink > 1 or not _can_own(status) else ""
        return Node(
            status.st_mode, data, (status.st_uid, status.st_gid), xattrs_of(descriptor), inode, stamp_of(status)
        )


def identity(path: str) -> str:
    """The `inode` that marks the file at `path`."""
    return _identity(os.lstat(path))


def require_size(size: int, name: str, max_bytes: int) -> None:
    if size > max_bytes:
        raise Failure(
            f"{name} is too large: {size:,} bytes, and the limit is {max_bytes / (1 << 20):g} MiB. "
            "Use a streaming command, such as `sed` or `diff`, through `shell`"
        )


def require_writable(path: str, node: Node, name: str) -> None:
    """Fail if the file is read-only. A rename would replace it without complaint, and so would root."""
    if node.mode & 0o222 and os.access(path, os.W_OK):
        return
    mode, user = f"mode {stat.S_IMODE(node.mode):o}", node.owner[0] if node.owner else os.geteuid()
    if os.statvfs(path).f_flag & os.ST_RDONLY:
        raise Failure(f"cannot write {name}: Read-only file system. No change of mode helps; work on a copy elsewhere")
    if node.mode & 0o222 and user != os.geteuid():
        raise Failure(f"{name} is read-only for this user: it belongs to user {user}, with {mode}")
    if node.mode & 0o200:
        raise Failure(f"{name} is read-only in spite of its {mode}: it may be immutable, which `lsattr` shows")
    raise Failure(f"{name} is read-only ({mode}); if it is meant to change, make it writable first")


def _identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


def _can_own(status: os.stat_result) -> bool:
    user = os.geteuid()
    return user == 0 or (status.st_uid == user and status.st_gid in (os.getegid(), *os.getgroups()))


def xattrs_of(descriptor: int) -> dict[str, bytes]:
    try:
        return {name: os.getxattr(descriptor, name) for name in os.listxattr(descriptor)}
    except (AttributeError, OSError):  # not on this system, or not on this file system
        return {}
