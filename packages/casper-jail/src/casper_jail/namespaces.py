"""The full level's namespaces: its own users, mounts, IPC and, without `reach`, network."""

from __future__ import annotations

import errno
import os

from casper_jail.cpython import libc
from casper_jail.paths import first_line, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_NEW_MOUNTS, _NEW_IPC, _NEW_USERS, _NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x40000000
_RECURSIVE_AND_PRIVATE = 0x44000
_SIOCSIFFLAGS, _UP = 0x8914, 1


class Forbidden(Exception):
    """This system does not let a program make namespaces."""


def unshare(offline: bool, network: Sequence[int]) -> None:
    """Move into new namespaces. When `offline` the network is new too, or is that of the descriptors in `network`."""
    user, group = os.geteuid(), os.getegid()
    for namespace in network:
        libc("setns", namespace, 0)
    if network:
        libc("unshare", _NEW_MOUNTS | _NEW_IPC)
        libc("mount", None, b"/", None, _RECURSIVE_AND_PRIVATE, None)
        return
    try:
        libc("unshare", _NEW_USERS | _NEW_MOUNTS | _NEW_IPC | (_NEW_NETWORK if offline else 0))
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            fd = os.open(f"/proc/self/{name}", os.O_WRONLY)
            os.write(fd, text.encode())
            os.close(fd)
        libc("mount", None, b"/", None, _RECURSIVE_AND_PRIVATE, None)
    except OSError as error:
        # A command can use up the namespaces that are allowed, so running out counts only when none ever was.
        none_allowed = error.errno == errno.ENOSPC and first_line("/proc/sys/user/max_user_namespaces") == "0"
        if none_allowed or error.errno in (errno.EPERM, errno.EACCES, errno.EINVAL, errno.ENOSYS, errno.EROFS):
            raise Forbidden from None
        raise
    if offline:
        socket = libc("socket", 2, 2, 0)  # any will do
        libc("ioctl", socket, _SIOCSIFFLAGS, b"lo".ljust(16, b"\0") + words(_UP, 0, 0))
        os.close(socket)
