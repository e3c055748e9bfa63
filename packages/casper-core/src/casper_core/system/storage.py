"""Reading and replacing casper's own small files."""

from __future__ import annotations

import os

from casper_core.system import directories, jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_BYTES = 16 << 20


class CannotWrite(OSError):
    """An error in writing one of casper's own files. As text it names the file, which a failed write does not."""

    def __init__(self, error: OSError, path: str | None) -> None:
        super().__init__(error.errno, error.strerror)
        self._path = path

    def __str__(self) -> str:
        import errno

        full = self.errno in (errno.ENOSPC, errno.EDQUOT)
        advice = "; make room on that file system, where casper keeps its own state" if full else ""
        return f"cannot write {self._path}: {self.strerror}{advice}"


def read(path: str) -> bytes:
    """A whole regular file. A FIFO or a device under that name is an OSError, not a hang."""
    fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        found = os.fstat(fd)
        if found.st_mode & 0o170000 != 0o100000:
            raise OSError(0, "not a regular file", path)
        if found.st_size > MAX_BYTES:
            raise OSError(0, f"larger than {MAX_BYTES >> 20} MiB", path)
        return os.read(fd, found.st_size or 4096)  # files in /proc have no size
    finally:
        os.close(fd)


def read_map(path: str) -> dict[str, Any]:
    """The JSON object in `path`; empty when it is missing or corrupt."""
    try:
        value = jsontext.loads(read(path))
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def write_map(path: str, value: dict[str, Any]) -> None:
    # backslashreplace spells a byte that is not UTF-8 as the JSON escape that reads back as that byte.
    replace(path, jsontext.dumps(value).encode(errors="backslashreplace"))


def replace(path: str, data: bytes, mode: int = 0o600, durable: bool = False) -> None:
    """Write a whole file by renaming. Readers see the old bytes or the new, never a mixture."""
    draft = f"{path}.{os.getpid()}.new"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        remove(draft)
        raise CannotWrite(error, path) from None


def nameless(data: bytes = b"") -> int:
    """A descriptor from which `data` can be read, of a file that has no name."""
    if hasattr(os, "memfd_create"):
        fd = os.memfd_create("casper")
    else:  # a Python built against an old C library
        path = f"{directories.temporary()}/casper-{os.urandom(8).hex()}"
        fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        os.unlink(path)
    with open(fd, "wb", closefd=False) as file:
        file.write(data)
    os.lseek(fd, 0, os.SEEK_SET)
    return fd


def names(directory: str) -> list[str]:
    """What the glob `*` matches in `directory`, sorted."""
    try:
        return sorted(name for name in os.listdir(directory) if not name.startswith("."))
    except OSError:
        return []


def remove(path: str) -> None:
    """Remove a file or a tree, as far as that is possible."""
    try:
        if os.lstat(path).st_mode & 0o170000 == 0o040000:  # it is emptied even where it cannot itself be removed
            for name in os.listdir(path):
                remove(f"{path}/{name}")
            os.rmdir(path)
        else:
            os.unlink(path)
    except OSError:
        pass


def sha256(data: bytes) -> str:
    """The digest in hex."""
    from casper_jail import cpython

    return cpython.sha256(data)
