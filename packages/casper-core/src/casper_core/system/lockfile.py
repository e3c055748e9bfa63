"""The one empty file whose bytes all of a user's caspers lock, whether they are jailed or not."""

import errno
import os
import stat

from casper_core.system import directories

_kept: list[int] = []


def open_lock_file() -> int:
    """A new descriptor of the file."""
    if _kept:
        return os.dup(_kept[0])
    # Harnesses pass on different variables, so the first choice depends on none.
    try:
        return _open_own(f"/tmp/casper-{os.geteuid()}.lock")
    except OSError:
        return _open_own(f"{directories.make_private(directories.runtime())}/files.lock")


def keep_open() -> None:
    """Open the file for the rest of this process, which is about to enter a jail where that name leads elsewhere."""
    _kept[:] = [open_lock_file()]


def _open_own(path: str) -> int:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    status = os.fstat(descriptor)
    if status.st_uid != os.geteuid() or not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise PermissionError(errno.EACCES, "it is not this user's lock file", path)
    return descriptor
