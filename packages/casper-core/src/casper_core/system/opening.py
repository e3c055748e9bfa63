"""Opening a file without the risk of waiting on it."""

from __future__ import annotations

import os
import stat

from casper_core.errors import Failure

_KINDS = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "directory",
    stat.S_IFLNK: "link",
    stat.S_IFIFO: "named pipe",
    stat.S_IFSOCK: "socket",
    stat.S_IFCHR: "device",
    stat.S_IFBLK: "device",
}


def kind(status: os.stat_result) -> str:
    """The type of an entry, in the words that replies use."""
    return _KINDS.get(stat.S_IFMT(status.st_mode), "device")


def open_regular(absolute: str, name: str, advice: tuple[str, str] = ("", "")) -> tuple[int, os.stat_result]:
    """A descriptor for reading, which the caller closes, and its status.

    Failures call the file `name`. They end with the `advice` for a directory, or for any other that is no file.
    """
    try:
        # Checked before, because merely opening a device or a pipe can disturb it, and after, in case it was swapped.
        _require_regular(os.stat(absolute), name, advice)
        descriptor = os.open(absolute, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and os.path.islink(absolute):
            raise Failure(f"{name} is a link to {os.readlink(absolute)}, which does not exist") from None
        raise Failure(f"cannot read {name}: {error.strerror}") from None
    try:
        status = os.fstat(descriptor)
        _require_regular(status, name, advice)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor, status


def _require_regular(status: os.stat_result, name: str, advice: tuple[str, str]) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise Failure(f"{name} is a directory, not a file{advice[0]}")
    if not stat.S_ISREG(status.st_mode):
        raise Failure(f"{name} is a {kind(status)}, not a regular file, and might never end{advice[1]}")
