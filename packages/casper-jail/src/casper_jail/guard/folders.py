"""An index of a project's directories, to find the guarded names that are anywhere in it.

A directory is listed again only when its change time has moved. Even so, looking at all of a large project takes
a while, so the sweeps that go on between calls, while a job runs, look only at the nearest.
"""

from __future__ import annotations

import os
import stat
import time

from casper_jail import guarded, leases
from casper_jail.names import HARNESS_FILES, INSTRUCTIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

NEAR = 300
_LONGEST_SWEEP = 3.0  # seconds, after which the rest waits for the next
_UNLISTED, _TOO_FRESH = 0, 1  # in place of a stamp
_INSTALLED = frozenset(("node_modules", "site-packages", *HARNESS_FILES))  # where only repositories matter


class Folders:
    """`near` and `far` give each directory's stamp, and `places` the names of note in those that have any.

    `late` are the places just found where the last sweep had not looked, so that what they hold may be old.
    """

    def __init__(self, top: str, saved: tuple[dict[str, int], dict[str, list[str]], int] | None) -> None:
        self.near, self.places, self.far_count = saved or ({top: _UNLISTED}, {}, 0)
        self._top = top
        self.unfinished = False
        self.far: dict[str, int] | None = None
        self.late: set[str] = set()
        self.changed = self.far_changed = False

    def saved(self) -> tuple[dict[str, int], dict[str, list[str]], int]:
        return self.near, self.places, self.far_count

    def sweep(self, load_far: Callable[[], dict[str, int]], everywhere: bool) -> None:
        moved = _moved(self.near)
        if not moved and not (everywhere and self.far_count):
            return
        far = load_far() if self.far_count else {}
        moved_far = _moved(far) if everywhere else []
        if not moved and not moved_far:
            return
        known = self.near | far
        count, deadline = len(known), time.monotonic() + _LONGEST_SWEEP
        gone = {path for path in (*moved, *moved_far) if not guarded.is_directory(path)}
        if gone:
            known = {path: stamp for path, stamp in known.items() if not guarded.holder_of(path, gone)}
            self.places = {path: names for path, names in self.places.items() if path in known}
        queue = [(path, path in far or known[path] == _UNLISTED) for path in (*moved, *moved_far) if path in known]
        for path, late in queue:  # which grows by the new directories
            known[path] = _UNLISTED
            self.unfinished = time.monotonic() > deadline
            if not self.unfinished:
                known[path], inner = self._list(path, late)
                queue += [(each, late) for each in inner if each not in known]
        self.changed = True
        if not (gone or moved_far or len(known) != count):
            self.near = {path: known[path] for path in self.near}
            return
        order = sorted(known, key=lambda path: (self._is_installed(path), path.count("/")))
        self.near = {path: known[path] for path in order[:NEAR]}
        self.far = {path: known[path] for path in order[NEAR:]}
        self.far_count = len(self.far)
        # One that has only now come near has not been looked at lately either.
        self.near |= {path: _UNLISTED for path in self.near if path in far and not everywhere}

    def _is_installed(self, path: str) -> bool:
        return not _INSTALLED.isdisjoint(path[len(self._top) :].split("/"))

    def _list(self, path: str, late: bool) -> tuple[int, list[str]]:
        """Note the names in `path`, and return its stamp and its directories."""
        try:
            status = os.lstat(path)
            with os.scandir(path) as found:
                entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in found}
        except PermissionError:
            status, entries = None, dict.fromkeys(guarded.names_in(path), False)
        except OSError:
            return _TOO_FRESH, []
        names = guarded.of_note(entries)
        if names and self._is_installed(path):
            names = [name for name in names if name.lower() not in HARNESS_FILES | INSTRUCTIONS]
        if not guarded.is_git_directory(names):
            names = [name for name in names if name not in guarded.OF_A_GIT_DIRECTORY]
        self.places.pop(path, None)
        if names:
            self.places[path] = names
            self.late |= {path} if late else set()
        inner = [f"{path}/{name}" for name, is_directory in entries.items() if is_directory and name != ".git"]
        if not status or status.st_ctime_ns > time.time_ns() - leases.TICK:
            return _TOO_FRESH, inner
        return status.st_ctime_ns + status.st_ino, inner


def _moved(stamps: dict[str, int]) -> list[str]:
    moved = []
    for path, stamp in stamps.items():
        try:
            status = os.lstat(path)
            if status.st_ctime_ns + status.st_ino == stamp and stat.S_ISDIR(status.st_mode):
                continue
        except OSError:
            pass
        moved.append(path)
    return moved
