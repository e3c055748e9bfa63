"""The jail of the root user, who is usual in a container, where the project often belongs to someone else.

Root keeps its rights over files, and Landlock holds them to the jail. It would then read any key in /etc, so whatever
is closed to other users there is left out.
"""

from __future__ import annotations

import marshal
import os
import stat
import time

from casper_jail.cpython import libc
from casper_jail.paths import around, beneath, read_file, resolve, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy

    Public = tuple[list[str], list[str]]  # directories and files

_CAPABILITY_VERSION = 0x20080522
_CHOWN, _DAC_OVERRIDE, _FOWNER = 1, 2, 8
SETTINGS = "/etc"
_TRUSTED_SECONDS = 60  # a search of all of it takes longer than a call, so only its top is looked at each time


def drop_capabilities(chown: bool) -> None:
    """Give up all, or as root all but those over files. Landlock does not limit `chown`, so mounts or casper must."""
    kept = 0 if os.geteuid() else _DAC_OVERRIDE | _FOWNER | (_CHOWN if chown else 0)
    while True:
        try:
            libc("capset", words(_CAPABILITY_VERSION), words(kept | kept << 32, 0, 0))
            return
        except PermissionError:  # a container has taken some away
            if not kept:
                raise
            kept = _DAC_OVERRIDE if kept > _DAC_OVERRIDE else 0


def map_everyone(pid: int) -> None:
    """Give the new user namespace of `pid` every id of this one, if root may. Its rights reach only those."""
    for name in ("uid_map", "gid_map"):
        with open(f"/proc/self/{name}", "rb", buffering=0) as own:
            ranges = [line.split() for line in own.read().splitlines()]
        try:
            with open(f"/proc/{pid}/{name}", "wb", buffering=0) as file:
                file.write(b"".join(b"%s %s %s\n" % (first, first, count) for first, _, count in ranges))
        except OSError:  # the child then maps root alone
            pass


def secrets(policy: Policy) -> tuple[list[str], Public]:
    """What only root could read in /etc, and the rest of it. A grant that names a secret opens it."""
    if os.geteuid():
        return [], ([], [])
    file = f"{policy.records}/secrets"
    try:
        made, stamps, found, public = marshal.loads(b"" if policy.fault else read_file(file))
        fresh = 0 <= time.time() - made < _TRUSTED_SECONDS and stamps == _stamps(list(stamps))
    except (EOFError, ValueError, TypeError, OSError):
        fresh = False
    if not fresh:
        found = _search(SETTINGS)
        public = _public(found, [])
        try:
            stamps = _stamps([SETTINGS, *map(os.path.dirname, found)])
            with open(draft := f"{file}.{os.getpid()}", "wb") as stream:
                stream.write(marshal.dumps((time.time(), stamps, found, public)))
            os.rename(draft, file)
        except OSError:  # the next call then searches again
            pass
    granted = [real for path in policy.read if (real := resolve(path, policy.untrusted)) and _overlaps(real, found)]
    if not granted:
        return found, public
    closed = [path for path in found if not beneath(path, granted)]
    return closed, _public(closed, [path for path in granted if beneath(path, closed)])


def _overlaps(path: str, others: list[str]) -> bool:
    return beneath(path, others) or any(beneath(other, [path]) for other in others)


def _public(closed: list[str], granted: list[str]) -> Public:
    parts = around([SETTINGS], closed) + granted
    return list(filter(os.path.isdir, parts)), list(filter(os.path.isfile, parts))


def _stamps(directories: list[str]) -> dict[str, int]:
    return {path: os.stat(path).st_ctime_ns for path in directories}


def _search(directory: str) -> list[str]:
    found = []
    try:
        with os.scandir(directory) as entries:
            for entry in entries:
                if entry.is_symlink():
                    continue
                mode = entry.stat().st_mode
                if not mode & (stat.S_IXOTH if stat.S_ISDIR(mode) else stat.S_IROTH):
                    found.append(entry.path)
                elif stat.S_ISDIR(mode):
                    found += _search(entry.path)
    except OSError:
        found.append(directory)
    return found
