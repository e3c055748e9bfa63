"""What git's own files say about ignoring. git is never run, since a repository can make it run other programs."""

from __future__ import annotations

import os
from bisect import bisect_left

from casper_files.search.ignore import index
from casper_jail import gitconfig
from casper_jail.paths import home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_MOST_SCANS = 8
_DEEPEST, _MOST_INCLUDES = 10, 200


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
        self._includes = _MOST_INCLUDES
        self._files = system + gitconfig.user_files() + own
        self._config = dict(self._settings(self._files))
        self._index: bytes | None = None
        self._tracked: list[bytes] | None = None
        self._scans = 0

    def exclude_files(self) -> list[str]:
        """The files of rules that apply to the whole repository, the stronger first."""
        named = os.path.expanduser(self._config.get("core.excludesfile", gitconfig.user_directory() + "/ignore"))
        return [self._common + "/info/exclude", os.path.join(self._top, named)]

    def tracks(self, absolute: str) -> bool:
        """Whether the index has this file or, if the path ends in a slash, any beneath it or a submodule there."""
        path = os.fsencode(absolute.removeprefix(self._top))
        bare = path.removesuffix(b"/")
        if self._index is None:
            self._index = self._read(self._git_directory + "/index")
        if self._tracked is None:
            self._scans += 1  # scanning a large index for a few paths, like `build/`, is quicker than parsing it
            may_scan = self._scans <= _MOST_SCANS and index.spells_out(self._index)
            if may_scan and path not in self._index and bare + b"\0" not in self._index:
                return False
            hash_size = 32 if self._config.get("extensions.objectformat") == "sha256" else 20
            self._tracked = index.paths(
                self._index, hash_size, lambda name: self._read(f"{self._git_directory}/{name}")
            )
        return self._first_from(bare) == bare or (path != bare and self._first_from(path).startswith(path))

    def _first_from(self, path: bytes) -> bytes:
        tracked = self._tracked or []
        return tracked[at] if (at := bisect_left(tracked, path)) < len(tracked) else b""

    def _settings(self, files: list[str], depth: int = 0) -> Iterator[tuple[str, str]]:
        for file, key, value in gitconfig.entries(files, self._read):
            yield key, value
            if key.startswith("includeif.") and key.endswith(".path") and depth < _DEEPEST and self._includes:
                self._includes -= 1
                if self._holds(key.removeprefix("includeif.").removesuffix(".path"), file):
                    yield from self._settings([gitconfig.named_path(file, value)], depth + 1)

    def _holds(self, condition: str, file: str) -> bool:
        """Whether the condition of an `includeIf` in `file` is met."""
        from casper_files.search.ignore.ignorefile import matches_path

        kind, _, pattern = condition.partition(":")
        pattern += "**" if pattern.endswith("/") else ""
        if kind == "onbranch":
            _, found, branch = self._text(self._git_directory + "/HEAD").strip().partition("ref: refs/heads/")
            return bool(found) and matches_path(pattern, branch)
        if kind == "hasconfig" and pattern.startswith("remote.*.url:"):
            settings = gitconfig.entries(self._files, self._read)
            urls = (value for _, key, value in settings if key.startswith("remote.") and key.endswith(".url"))
            return any(matches_path(condition.split(":", 2)[2], url) for url in urls)
        if pattern.startswith(("./", "~/")):
            start = os.path.dirname(os.path.realpath(file)) if pattern[0] == "." else os.path.realpath(home())
            pattern = "".join("\\" * (each in "*?[\\") + each for each in start) + pattern[1:]
        pattern, directory = (
            pattern if pattern.startswith("/") else "**/" + pattern,
            os.path.realpath(self._git_directory),
        )
        if kind == "gitdir/i":
            return matches_path(pattern.lower(), directory.lower())
        return kind == "gitdir" and matches_path(pattern, directory)

    def _text(self, path: str) -> str:
        return os.fsdecode(self._read(path)).replace("\0", "")


def is_repository(top: str) -> bool:
    """Whether `.git` there makes one. git passes over a directory that has no HEAD, such as an empty one."""
    return not os.path.isdir(top + ".git") or os.path.lexists(top + ".git/HEAD")
