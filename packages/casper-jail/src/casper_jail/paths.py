"""Comparing, resolving and opening paths that a jailed command may be tampering with. All are absolute."""

from __future__ import annotations

import os

from casper_jail.cpython import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

AT_FDCWD = -100
_OPENAT2, _RESOLVE_NO_SYMLINKS = 437, 4
_MOST_LINKS = 40


def beneath(path: str, tops: Iterable[str]) -> bool:
    """Whether `path` is one of `tops`, or is inside one."""
    for top in tops:  # noqa: SIM110  # `any` takes three times as long, on every jailed call
        if path.startswith(top) and (top == "/" or path[len(top) : len(top) + 1] in ("", "/")):
            return True
    return False


def outermost(paths: Iterable[str]) -> list[str]:
    """Those of `paths` that are not inside another."""
    kept: list[str] = []
    for path in sorted(paths, key=lambda path: path.rstrip("/") + "/"):  # what is inside a path comes right after it
        if not beneath(path, kept[-1:]):
            kept.append(path)
    return kept


def around(paths: list[str], closed: list[str]) -> list[str]:
    """`paths`, less `closed`. Landlock can only grant, so a directory that holds one is given entry by entry."""
    holders = set()
    for path in closed:
        while path := path.rpartition("/")[0]:
            holders.add(path)
    parts, left = [], [path for path in paths if path not in closed]
    for path in left:  # which grows by the entries
        if path not in holders:
            parts.append(path)
            continue
        try:
            with os.scandir(path) as found:
                left += [entry.path for entry in found if not entry.is_symlink() and entry.path not in closed]
        except OSError:
            pass
    return parts


def resolve(path: str, untrusted: Collection[str] = (), links: list[str] | None = None) -> str | None:
    """The real path of `path`, which need not exist. None if the way there follows a link beneath `untrusted`.

    So `project/.venv/bin` on PATH opens nothing once a command has made it a link to `~/.ssh`. Each link that is
    followed is added to `links`.
    """
    real, links = "", [] if links is None else links
    left = path.split("/")[::-1]
    while left:
        name = left.pop()
        if name == "..":
            real = real.rpartition("/")[0]
        elif name not in ("", "."):
            try:
                target = os.readlink(f"{real}/{name}")
            except OSError:
                real = f"{real}/{name}"
                continue
            links.append(f"{real}/{name}")
            if len(links) > _MOST_LINKS or beneath(real or "/", untrusted):
                return None
            if target.startswith("/"):
                real = ""
            left += target.split("/")[::-1]
    return real or "/"


def open_exact(path: str, flags: int = os.O_PATH) -> int:
    """Open a real path, and fail if any part of it has become a link."""
    how = words(flags | os.O_CLOEXEC, 0, _RESOLVE_NO_SYMLINKS)
    try:
        return libc("syscall", _OPENAT2, AT_FDCWD, os.fsencode(path), how, len(how))
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def words(*numbers: int) -> bytes:
    """A C structure of 64-bit numbers."""
    return b"".join([number.to_bytes(8, "little") for number in numbers])


def home() -> str:
    return os.environ.get("HOME") or os.path.expanduser("~").removeprefix("~") or "/nonexistent"


def read_file(path: str, most: int = 1 << 20) -> bytes:
    """Up to `most` bytes of the file at a real path; none if it is anything else."""
    try:
        fd = open_exact(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return b""
    try:
        return os.read(fd, min(most, os.fstat(fd).st_size or 4096))  # files in /proc have no size
    except OSError:
        return b""
    finally:
        os.close(fd)


def first_line(path: str) -> str:
    return os.fsdecode(read_file(path, 4096)).replace("\0", "\n").partition("\n")[0].strip()
