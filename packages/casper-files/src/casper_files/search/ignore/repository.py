"""What git's own files say about ignoring. git is never run, since a repository can make it run other programs."""

from __future__ import annotations

import os
from bisect import bisect_left

from casper_jail import gitconfig

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_MOST_SCANS = 8


class Repository:
    """A git repository, whose work tree is `top`, which ends in a slash. `read` gives a file's bytes, or none."""

    def __init__(self, top: str, read: Callable[[str], bytes]) -> None:
        self._top = top
        self._read = read
        self._git_directory = top + ".git"
        if not os.path.isdir(self._git_directory):  # a submodule or a linked work tree
            self._git_directory = os.path.join(top, self._text(self._git_directory).removeprefix("gitdir:").strip())
        self._common = os.path.join(self._git_directory, self._text(self._git_directory + "/commondir").strip())
        system = [] if os.environ.get("GIT_CONFIG_NOSYSTEM") else ["/etc/gitconfig"]
        own = [self._common + "/config", self._git_directory + "/config.worktree"]
        self._config = {key: value for _, key, value in gitconfig.entries(system + gitconfig.user_files() + own, read)}
        self._index: bytes | None = None
        self._tracked: list[bytes] | None = None
        self._scans = 0

    def exclude_files(self) -> list[str]:
        """The files of rules that apply to the whole repository, the stronger first."""
        named = os.path.expanduser(self._config.get("core.excludesfile", gitconfig.user_directory() + "/ignore"))
        return [self._common + "/info/exclude", os.path.join(self._top, named)]

    def tracks(self, absolute: str) -> bool:
        """Whether the index has this file or, if the path ends in a slash, any beneath it."""
        path = os.fsencode(absolute.removeprefix(self._top))
        if self._index is None:
            self._index = self._read(self._git_directory + "/index")
        if self._tracked is None:
            self._scans += 1  # scanning a large index for a few paths, like `build/`, is quicker than parsing it
            spelled_out = self._index[4:8] != b"\0\0\0\4" and b"\0link" not in self._index
            if self._scans <= _MOST_SCANS and spelled_out and path not in self._index:
                return False
            self._tracked = self._entries(self._index)
        at = bisect_left(self._tracked, path)
        found = self._tracked[at] if at < len(self._tracked) else b""
        return found.startswith(path) if path.endswith(b"/") else found == path

    def _entries(self, index: bytes) -> list[bytes]:
        hash_size = 32 if self._config.get("extensions.objectformat") == "sha256" else 20
        paths, rest = index_paths(index, hash_size)
        if rest.startswith(b"link"):  # a split index
            shared = self._read(f"{self._git_directory}/sharedindex.{rest[8 : 8 + hash_size].hex()}")
            paths = sorted(paths + index_paths(shared, hash_size)[0])
        return paths

    def _text(self, path: str) -> str:
        return os.fsdecode(self._read(path)).replace("\0", "")


def index_paths(index: bytes, hash_size: int) -> tuple[list[bytes], bytes]:
    """The sorted paths in an index of version 2 to 4, and the bytes after them. A damaged one gives those it can."""
    paths: list[bytes] = []
    compressed = index[4:8] == b"\0\0\0\4"
    position, path = 12, b""
    try:
        for _ in range(int.from_bytes(index[8:12])):
            start = position + 42 + hash_size
            if index[start - 2] & 0x40:  # it has more flags
                start += 2
            if compressed:  # a number says how much of the previous path to drop
                drop = index[start] & 0x7F
                while index[start] & 0x80:
                    start += 1
                    drop = (drop + 1) << 7 | index[start] & 0x7F
                position = index.index(0, start + 1) + 1
                path = path[: len(path) - drop] + index[start + 1 : position - 1]
            else:
                end = index.index(0, start)
                position += (end - position + 8) & ~7
                path = index[start:end]
            paths.append(path)
    except (IndexError, ValueError):
        return paths, b""
    return paths, index[position:]
