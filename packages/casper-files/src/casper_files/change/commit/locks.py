"""Locks on paths, shared by all the processes of a user.

A path stands for one byte of one empty file, and the kernel locks that byte. So any number of paths take a single
descriptor, nothing is left to clean up, and a process that dies holds nothing. Closing any descriptor of that file
drops all of a process's locks, so a process has one `Locks` at a time.
"""

from __future__ import annotations

import os
import stat
import time

from casper_core.errors import Failure
from casper_core.system.lockfile import open_lock_file
from casper_files.change.commit.project import try_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

WAIT_SECONDS = 30.0
_PRIME = 2_147_483_629
_MOST_SINGLY = 2000  # the kernel's time grows with the square of their number, so more take the whole file
_EVERY_SLOT = -1


class Locks:
    """The locks that this process holds. They are all released together."""

    def __init__(self) -> None:
        self._descriptor = open_lock_file()

    def __enter__(self) -> Locks:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        os.close(self._descriptor)

    def take(self, paths: Iterable[str]) -> None:
        """Lock `paths`, waiting up to `WAIT_SECONDS` for other processes."""
        deadline = time.monotonic() + WAIT_SECONDS
        for slot, path in _in_order(paths):
            pause = 0.001
            while not self._try(slot):
                if time.monotonic() > deadline:
                    raise Failure(
                        f"another casper process is still changing {path} after {WAIT_SECONDS:g} s; "
                        "nothing was changed, so try again"
                    )
                time.sleep(pause)
                pause = min(pause * 2, 0.02)

    def take_if_free(self, paths: Iterable[str]) -> bool:
        """Lock `paths` without waiting, and say whether that worked."""
        return all(self._try(slot) for slot, _ in _in_order(paths))

    def _try(self, slot: int) -> bool:
        os.lseek(self._descriptor, max(slot, 0), os.SEEK_SET)
        return try_lock(self._descriptor, _PRIME if slot == _EVERY_SLOT else 1)


def _in_order(paths: Iterable[str]) -> list[tuple[int, str]]:
    """One order for everyone, so there is no deadlock."""
    found = sorted(slots(paths).items())
    return found if len(found) <= _MOST_SINGLY else [(_EVERY_SLOT, "files")]


def slots(paths: Iterable[str]) -> dict[int, str]:
    """The bytes that stand for resolved `paths`. The hard links of one file have one more byte in common."""
    found = {}
    for path in paths:
        found[fingerprint(path.casefold())] = path  # the file system may ignore case
        try:
            status = os.lstat(path)
        except OSError:
            continue
        if status.st_nlink > 1 and stat.S_ISREG(status.st_mode):
            found[fingerprint(f"{status.st_dev}:{status.st_ino}")] = path
    return found


def fingerprint(text: str, prime: int = _PRIME) -> int:
    """A number that every process agrees on, unlike `hash`, and that costs no import."""
    return int.from_bytes(text.encode("utf-8", "surrogatepass")) % prime
