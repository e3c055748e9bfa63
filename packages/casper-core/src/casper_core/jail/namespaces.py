"""What the full level adds: its own users, mounts, IPC and, without `reach`, network."""

from __future__ import annotations

import errno
import os

from casper_core.jail import guarded
from casper_core.jail.paths import beneath, first_line, open_exact, words
from casper_core.system.cpython import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from casper_core.jail.policy import Policy

CONSOLE = "/dev/console"  # where the terminal is bound, for `tty` to find
_NEW_MOUNTS, _NEW_IPC, _NEW_USERS, _NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x40000000
_NO_SUID, _NO_DEVICES, _RECURSIVE_AND_PRIVATE = 2, 4, 0x44000
_OPEN_TREE, _MOVE_MOUNT, _MOUNT_SETATTR = 428, 429, 442
_CLONE, _EMPTY_PATH, _RECURSIVE, _BOTH_PATHS_EMPTY, _READ_ONLY = 1, 0x1000, 0x8000, 0x44, 1
_SIOCSIFFLAGS, _UP = 0x8914, 1
_GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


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


def replaced(policy: Policy) -> list[str]:
    """The directories whose real contents are hidden. /tmp and /run are not, if the user opened them."""
    opened = policy.read + policy.granted
    return ["/dev/shm", "/dev/pts", *(path for path in ("/run", "/tmp") if not beneath(path, opened))]


def mount(policy: Policy, readable: Mapping[str, str], terminal: str) -> None:
    """Make everything read-only but the writable paths. `readable` maps names to real paths."""
    hidden = replaced(policy)
    shown = {**readable, **{real: real for real in readable.values()}, policy.cwd: policy.root}
    sources = {name: real for name, real in shown.items() if beneath(name, hidden) and name not in hidden}
    sources |= {path: path for path in policy.writable}
    if "/tmp" in hidden and policy.writable:
        sources["/tmp"] = policy.tmp
    if terminal and os.path.exists(CONSOLE):
        sources[CONSOLE] = terminal

    # The copies are taken first, while they are still writable and in sight.
    copies = {name: _copy(real, read_only=not policy.may_write(real)) for name, real in sources.items()}
    _make_read_only(os.open("/", os.O_PATH))
    for path in hidden:
        if path == "/dev/pts":
            libc("mount", b"devpts", b"/dev/pts", b"devpts", _NO_SUID, b"newinstance,ptmxmode=0666,mode=0620")
        elif path not in sources and os.path.isdir(path):
            libc("mount", b"tmpfs", path.encode(), b"tmpfs", _NO_SUID | _NO_DEVICES, b"mode=1777")

    attached: list[str] = []
    for name in sorted(copies):
        if (copy := copies[name]) is None:
            continue
        if beneath(name, attached) and name not in policy.writable:
            os.close(copy)  # it is in sight already
            continue
        if beneath(name, hidden) and not beneath(name, attached):
            _make_mount_point(name, os.fstat(copy).st_mode & 0o170000 == 0o040000)
        _attach(copy, name)
        if name not in hidden:
            attached.append(name)
    _freeze(policy)


def _freeze(policy: Policy) -> None:
    """Make the guarded paths read-only. A mount point cannot be renamed, so each directory above one becomes one."""
    frozen = guarded.frozen(policy)
    above = set()
    for path in frozen:
        while policy.may_write(path := os.path.dirname(path)) and path not in policy.writable:
            above.add(path)
    for path in sorted(above.union(frozen)):
        if (copy := _copy(path, read_only=beneath(path, frozen))) is not None:
            _attach(copy, path)


def _copy(path: str, read_only: bool) -> int | None:
    """A detached copy of the mounts at `path`, or None if nothing is there."""
    try:
        source = open_exact(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError as error:
        if error.errno in _GONE or (error.errno == errno.EACCES and not os.path.lexists(path)):
            return None
        raise
    copy = libc("syscall", _OPEN_TREE, source, b"", _CLONE | _EMPTY_PATH | _RECURSIVE | os.O_CLOEXEC)
    os.close(source)
    if read_only:
        _make_read_only(os.dup(copy))
    return copy


def _make_read_only(tree: int) -> None:
    """Close `tree`, having made every mount in it read-only."""
    attributes = words(_READ_ONLY, 0, 0, 0)
    libc("syscall", _MOUNT_SETATTR, tree, b"", _EMPTY_PATH | _RECURSIVE, attributes, len(attributes))
    os.close(tree)


def _attach(copy: int, path: str) -> None:
    target = open_exact(path, os.O_PATH | os.O_NOFOLLOW)
    libc("syscall", _MOVE_MOUNT, copy, b"", target, b"", _BOTH_PATHS_EMPTY)
    os.close(target)
    os.close(copy)


def _make_mount_point(path: str, is_directory: bool) -> None:
    """Create `path` in a replaced directory. Commands write there, so a link or a file in the way is removed."""
    parent = os.open("/", os.O_PATH)
    names = path.split("/")[1:]
    for depth, name in enumerate(names, 1):
        kind = 0o040000 if is_directory or depth < len(names) else 0o100000
        try:
            found = os.lstat(name, dir_fd=parent).st_mode & 0o170000
        except FileNotFoundError:
            found = 0
        try:
            if found and found != kind:
                (os.rmdir if found == 0o040000 else os.unlink)(name, dir_fd=parent)
            if found != kind:
                (os.mkdir if kind == 0o040000 else os.mknod)(name, 0o700, dir_fd=parent)
        except FileExistsError:  # another call has just made it
            pass
        child = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=parent)
        os.close(parent)
        parent = child
    os.close(parent)
