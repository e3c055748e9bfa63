"""The full level's view of the files: read-only but for the writable paths, and with its own /tmp, /run and ptys."""

from __future__ import annotations

import errno
import os
import stat

from casper_jail import gitlogins
from casper_jail.cpython import libc, sha256
from casper_jail.paths import beneath, open_exact, outermost, read_file, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from casper_jail.guard import Guard
    from casper_jail.policy import Policy

CONSOLE = "/dev/console"  # where the terminal is bound, for `tty` to find
_NO_SUID, _NO_DEVICES = 2, 4
_OPEN_TREE, _MOVE_MOUNT, _MOUNT_SETATTR = 428, 429, 442
_CLONE, _EMPTY_PATH, _RECURSIVE, _BOTH_PATHS_EMPTY, _READ_ONLY = 1, 0x1000, 0x8000, 0x44, 1
_GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


class Mounts:
    """The mounts of one jail, worked out before the fork, where that is cheaper. `readable` maps names to real paths.

    `replaced` are the directories whose real contents are hidden. What the policy opens beneath them is put back.
    """

    def __init__(
        self,
        policy: Policy,
        readable: Mapping[str, str],
        own_code: Sequence[str],
        programs: bool,
        terminal: str,
        guard: Guard | None,
    ) -> None:
        self._private = guard.copies | guard.links if guard else {}
        redacted = gitlogins.copies(policy) if programs or policy.only_reads else {}
        self._redacted = {path: copy for path, copy in redacted.items() if path not in self._private}
        self._writable = policy.writable
        self._policy = policy
        self.replaced = [path for path in ("/run", "/tmp") if not beneath(path, policy.read + policy.granted)]
        if programs:
            self.replaced += "/dev/shm", "/dev/pts"
        self._withheld = outermost(path for path in policy.withheld if policy.may_write(os.path.dirname(path)))
        self.replaced += self._withheld
        shown = {**readable, **{real: real for real in readable.values()}}
        if policy.may_write(policy.root) or beneath(policy.root, shown):
            shown[policy.cwd] = policy.root
        hidden = outermost(name for name in shown if beneath(name, self.replaced))
        self._sources = {name: shown[name] for name in hidden}
        self._sources |= {path: path for path in self._writable}
        if "/tmp" in self.replaced and policy.writable:
            self._sources["/tmp"] = policy.tmp
        if terminal and os.path.exists(CONSOLE):
            self._sources[CONSOLE] = terminal

        # A mount point cannot be renamed, so each directory above casper's code becomes one. Nothing can be renamed
        # into one either, so of those above a guarded path only git's own does. Moving the others is put back.
        self._frozen = [*own_code, *(guard.frozen if guard else ())]
        # The way to a mount point in /tmp is read-only, or a write beside the project would seem to work.
        tops = {"/".join(path.split("/")[:3]) for path in self._sources if path.startswith("/tmp/")}
        self._ways = tops - self._sources.keys() if "/tmp" in self._sources else set()
        if "/tmp" in self._sources:
            self._frozen += _former_points(policy, sorted(tops))
        self._pinned = set(self._frozen)
        if guard and policy.repository and policy.may_write(common := policy.repository.common or "/"):
            self._pinned |= {common} - {*policy.writable, *policy.above_root()}
        for path in (*own_code, *self._withheld):
            while policy.may_write(path := os.path.dirname(path)) and path not in policy.writable:
                self._pinned.add(path)

    def make(self) -> None:
        for path in self._withheld:  # or a command could make it, and casper would take it for its own
            try:
                os.makedirs(path, 0o700, exist_ok=True)
            except PermissionError:  # then no command can
                pass
        # The copies are taken first, while they are still writable and in sight.
        copies = {name: _copy(real, not self._policy.may_write(real)) for name, real in self._sources.items()}
        private = {path: _copy(source, read_only=False) for path, source in self._private.items()}
        private |= {path: _copy(source, read_only=True) for path, source in self._redacted.items()}
        _make_read_only(os.open("/", os.O_PATH))
        for path in self.replaced:
            if path == "/dev/pts":
                libc("mount", b"devpts", b"/dev/pts", b"devpts", _NO_SUID, b"newinstance,ptmxmode=0666,mode=0620")
            elif path not in copies and path not in self._withheld:
                _empty(path)

        attached: list[str] = []
        for name in sorted({*copies, *self._withheld, *self._ways}):
            if name in self._ways:
                _make_mount_point(name, is_directory=True)
                _empty(name, b"mode=755")
            if name in self._withheld:
                _empty(name, b"mode=111")
                attached = [path for path in attached if not beneath(name, [path])]
            if (copy := copies.get(name)) is None:
                continue
            in_sight = beneath(name, attached)
            if in_sight and name not in self._writable:
                os.close(copy)
                continue
            if name not in self.replaced:
                attached.append(name)
                if beneath(name, self.replaced) and not in_sight:
                    _make_mount_point(name, stat.S_ISDIR(os.fstat(copy).st_mode))
            _attach(copy, name)
        for path in filter(os.path.isdir, (*self._withheld, *self._ways)):
            _make_read_only(os.open(path, os.O_PATH), 0)
        for path in sorted(self._pinned):
            if (copy := _copy(path, read_only=beneath(path, self._frozen))) is not None:
                _attach(copy, path)
        for path, copy in private.items():
            if copy is None:
                raise OSError(f"what should be mounted on {path} has gone")
            _attach(copy, path)


def _former_points(policy: Policy, points: list[str]) -> list[str]:
    """The directories in the private /tmp that were mount points for other grants. Writing there would seem to work.

    They cannot be removed, since that would take the mount from a job that still has the grant.
    """
    file = f"{policy.records}/points/{sha256(os.fsencode(policy.tmp))[:24]}"
    known = os.fsdecode(read_file(file)).split("\0")[:-1]
    if new := [path for path in points if path not in known]:
        try:
            os.makedirs(os.path.dirname(file), 0o700, exist_ok=True)
            with open(file, "ab") as stream:
                stream.write(os.fsencode("".join(f"{path}\0" for path in new)))
        except OSError:
            pass
    return [path for path in known if not beneath(path, points) and _is_empty(policy.tmp + path.removeprefix("/tmp"))]


def _is_empty(path: str) -> bool:
    try:
        return not os.listdir(path)
    except OSError:
        return False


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


def _empty(path: str, options: bytes = b"mode=1777") -> None:
    if os.path.isdir(path):
        libc("mount", b"tmpfs", os.fsencode(path), b"tmpfs", _NO_SUID | _NO_DEVICES, options)


def _make_read_only(tree: int, depth: int = _RECURSIVE) -> None:
    """Close `tree`, having made its mounts read-only."""
    attributes = words(_READ_ONLY, 0, 0, 0)
    libc("syscall", _MOUNT_SETATTR, tree, b"", _EMPTY_PATH | depth, attributes, len(attributes))
    os.close(tree)


def _attach(copy: int, path: str) -> None:
    target = open_exact(path, os.O_PATH | os.O_NOFOLLOW)
    libc("syscall", _MOVE_MOUNT, copy, b"", target, b"", _BOTH_PATHS_EMPTY)
    os.close(target)
    os.close(copy)


def _make_mount_point(path: str, is_directory: bool) -> None:
    """Create `path` in a replaced directory. Commands write there, so a link or a file in the way is removed.

    A file's mount point is a link to nowhere, so that it is not taken for an empty file once its grant has gone.
    """
    parent = os.open("/", os.O_PATH)
    names = path.split("/")[1:]
    for depth, name in enumerate(names, 1):
        kind = stat.S_IFDIR if is_directory or depth < len(names) else stat.S_IFLNK
        try:
            found = stat.S_IFMT(os.lstat(name, dir_fd=parent).st_mode)
        except FileNotFoundError:
            found = 0
        try:
            if found and found != kind:
                (os.rmdir if found == stat.S_IFDIR else os.unlink)(name, dir_fd=parent)
            if found != kind == stat.S_IFDIR:
                os.mkdir(name, 0o700, dir_fd=parent)
            elif found != kind:
                os.symlink("/proc/0", name, dir_fd=parent)
        except FileExistsError:  # another call has just made it
            pass
        child = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=parent)
        os.close(parent)
        parent = child
    os.close(parent)
