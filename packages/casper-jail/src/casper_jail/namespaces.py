"""The full level's namespaces: its own users, mounts, IPC and, without `reach`, network."""

from __future__ import annotations

import errno
import os

from casper_jail.cpython import libc
from casper_jail.paths import first_line, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_NEW_MOUNTS, _NEW_IPC, _NEW_USERS, _NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x40000000
_RECURSIVE_AND_PRIVATE = 0x44000
_FIRST_USERS = "user:[4026531837]"  # the machine's own
_REFUSALS = (errno.ENOSPC, errno.EPERM, errno.EACCES, errno.EINVAL, errno.ENOSYS, errno.EROFS)
_SIOCSIFFLAGS, _UP = 0x8914, 1


class Forbidden(Exception):
    """This system does not let a program make namespaces."""


def unshare(offline: bool, network: Sequence[int], map_users: Callable[[], object]) -> None:
    """Move into new namespaces. When `offline` the network is new too, or is that of the descriptors in `network`.

    `map_users` may have another process map the ids. Otherwise there is only this user.
    """
    user, group = os.geteuid(), os.getegid()
    for namespace in network:
        libc("setns", namespace, 0)
    try:
        if network:
            libc("unshare", _NEW_MOUNTS | _NEW_IPC)
            libc("mount", None, b"/", None, _RECURSIVE_AND_PRIVATE, None)
            return
        libc("unshare", _NEW_USERS | _NEW_MOUNTS | _NEW_IPC | (_NEW_NETWORK if offline else 0))
        _write("setgroups", "deny")
        map_users()
        for name, own in (("uid_map", user), ("gid_map", group)):
            if user or not first_line(f"/proc/{os.readlink('/proc/self')}/{name}"):
                _write(name, f"{own} {own} 1")
        libc("mount", None, b"/", None, _RECURSIVE_AND_PRIVATE, None)
    except OSError as error:
        if error.errno == errno.ENOSPC and (network or not _none_allowed()):
            raise OSError(
                "this system allows no more namespaces. End some jobs or terminals, or raise "
                "`user.max_user_namespaces` and its like with sysctl"
            ) from None
        if not network and error.errno in _REFUSALS:
            raise Forbidden from None
        raise
    if offline:
        socket = libc("socket", 2, 2, 0)  # any will do
        libc("ioctl", socket, _SIOCSIFFLAGS, b"lo".ljust(16, b"\0") + words(_UP, 0, 0))
        os.close(socket)


def _write(name: str, text: str) -> None:
    fd = os.open(f"/proc/self/{name}", os.O_WRONLY)
    os.write(fd, text.encode())
    os.close(fd)


def _none_allowed() -> bool:
    """Whether namespaces have run out by a rule. If a command could have used them up, the level must not drop.

    Another sandbox sets its limit where it cannot be read from here. But a command can hold namespaces only while some
    process lives in one beneath this, and those are the only others whose namespace can be read.
    """
    if any(first_line(f"/proc/sys/user/max_{kind}_namespaces") == "0" for kind in ("user", "mnt", "ipc")):
        return True
    if (own := os.readlink("/proc/self/ns/user")) == _FIRST_USERS:
        return False
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            if os.readlink(f"/proc/{pid}/ns/user") != own:
                return False
        except OSError:
            pass
    return True
