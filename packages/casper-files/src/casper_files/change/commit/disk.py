"""Bringing paths from one state to another. Going back is the same work with the states exchanged."""

from __future__ import annotations

import errno
import os
import stat

from casper_files.change.commit.locks import fingerprint
from casper_files.change.commit.nodes import ancestors, is_directory, same_contents
from casper_jail.cpython import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Protocol

    from casper_files.change.commit.nodes import Change, Node

    class Checks(Protocol):
        """What may stop changes on their way, by raising."""

        def while_preparing(self) -> None: ...

        def before_touching(self, change: Change) -> None: ...


_INHERITED_ACL = "system.posix_acl_access"
_MOST_SYNCED_SINGLY = 100  # each takes milliseconds, so for more it is quicker to sync the whole file system


def write_changes(changes: list[Change], checks: Checks | None = None) -> None:
    """Make the changes. An OSError names the path that it was for; the caller rolls back what was done by then."""
    changes = sorted(changes, key=lambda change: change.path)  # a directory comes before what is in it
    linked = {change.before.inode: change for change in changes if change.before and change.before.inode}
    retyped = {c.path for c in changes if c.before and c.after and is_directory(c.before) != is_directory(c.after)}
    temporaries: dict[str, str] = {}
    singly = len(changes) <= _MOST_SYNCED_SINGLY

    def in_the_way(change: Change) -> bool:
        return bool(retyped) and not retyped.isdisjoint([change.path, *ancestors(change.path)])

    def check(change: Change) -> None:
        if checks:
            checks.before_touching(change)

    def write_temporary(change: Change) -> None:
        if checks:
            checks.while_preparing()
        if change.after and not is_directory(change.after) and not change.in_place and not change.appends:
            top = min(retyped.intersection(ancestors(change.path)), default=change.path)
            directory = next(up for up in ancestors(top) if os.path.isdir(up))
            temporaries[change.path] = temporary = _temporary_path(directory, change.path)
            _discard(temporary)
            if origin := linked.get(change.after.inode):
                os.link(origin.path, temporary)
            elif change.link_to:
                os.link(temporaries.get(change.link_to, change.link_to), temporary, follow_symlinks=False)
            else:
                _create(temporary, change.after, singly)

    def overwrite(change: Change) -> None:
        if change.appends and change.before and change.after:
            append(change.path, change.after.data[len(change.before.data) :])
        elif change.after and (origin := linked.get(change.after.inode)) and origin.before:
            check(origin)
            _overwrite(origin.path, origin.before, change.after)

    def remove_obstacle(change: Change) -> None:
        if change.before and in_the_way(change):
            check(change)
            _remove(change)

    def install(change: Change) -> None:
        if change.path in temporaries:
            check(change)
            os.rename(temporaries[change.path], change.path)
            _discard(temporaries.pop(change.path))  # a rename onto another link of the same file does nothing
        elif change.after and is_directory(change.after):
            _make_directory(change.path, change.after)

    def open_directory(change: Change) -> None:
        if change.before and change.after and not change.affects_file:
            os.chmod(change.path, stat.S_IMODE(change.after.mode) | stat.S_IRWXU)

    def close_directory(change: Change) -> None:
        if change.after and change.after.owner and is_directory(change.after) and ~change.after.mode & stat.S_IRWXU:
            os.chmod(change.path, stat.S_IMODE(change.after.mode))

    def delete(change: Change) -> None:
        if change.before and not change.after and not in_the_way(change):
            check(change)
            _remove(change)

    # All that needs room on the disk comes first, and what deletes comes last.
    try:
        _each(open_directory, changes)
        _each(write_temporary, changes)
        if not singly:
            _sync_file_systems({os.path.dirname(temporary) for temporary in temporaries.values()})
        _each(overwrite, changes)
        _each(remove_obstacle, changes[::-1])
        _each(install, changes)
        _each(delete, changes[::-1])
        _each(close_directory, changes[::-1])
    finally:
        for temporary in temporaries.values():
            _discard(temporary)


def append(path: str, data: bytes) -> None:
    """Add `data` to the end of a file, or after an error none of it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK)
    written = 0
    try:
        while written < len(data):
            written += os.write(descriptor, memoryview(data)[written:])
        os.fsync(descriptor)
    except OSError:
        if written:
            os.ftruncate(descriptor, os.lseek(descriptor, 0, os.SEEK_CUR) - written)
        raise
    finally:
        os.close(descriptor)


def remove_temporaries(path: str) -> None:
    """Remove the temporary files that a killed process left for `path`."""
    for directory in ancestors(path):
        _discard(_temporary_path(directory, path))
        _discard(os.path.join(directory, f".casper-{fingerprint(path):08x}.tmp"))  # its name in journals 1 and 2


def flush(*directories: str) -> None:
    """Make the names in `directories` outlast a power cut, where the file system can."""
    if len(directories) > _MOST_SYNCED_SINGLY:
        _sync_file_systems(directories)
    else:
        for directory in directories:
            _best_effort(_sync, directory, os.fsync)


def _sync_file_systems(directories: Collection[str]) -> None:
    """Sync each file system that holds any of `directories`, once."""
    synced = set()

    def sync(descriptor: int) -> None:
        if (device := os.fstat(descriptor).st_dev) not in synced:
            libc("syncfs", descriptor)
            synced.add(device)

    for directory in directories:
        _best_effort(_sync, directory, sync)


def _sync(directory: str, how: Callable[[int], None]) -> None:
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        how(descriptor)
    except OSError as error:
        error.filename = directory
        raise
    finally:
        os.close(descriptor)


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def _each(step: Callable[[Change], None], changes: list[Change]) -> None:
    for change in changes:
        try:
            step(change)
        except OSError as error:
            raise OSError(error.errno, error.strerror, change.path) from None


def _temporary_path(directory: str, path: str) -> str:
    """The name under which the new contents of `path` wait in `directory`."""
    # Always the same name, which the lock on `path` makes safe: the next change replaces what a kill left behind.
    # A whole tree may wait in one directory, so two paths must never get the same.
    return os.path.join(directory, f".casper-{fingerprint(path, 10**30 + 57):x}.tmp")


def is_temporary(name: str) -> bool:
    return name.startswith(".casper-") and name.endswith(".tmp")


def _discard(temporary: str) -> None:
    try:
        os.unlink(temporary)
    except OSError:
        pass


def _create(path: str, node: Node, sync: bool) -> None:
    if node.kind == stat.S_IFLNK:
        os.symlink(node.data, path)
        return
    if hasattr(os, "O_TMPFILE"):  # without a name until it is whole, so that a kill leaves nothing behind
        _best_effort(_fill, os.path.dirname(path), os.O_TMPFILE, node, sync, path)
    if not os.path.lexists(path):
        _fill(path, os.O_CREAT | os.O_EXCL, node, sync)


def _fill(where: str, flags: int, node: Node, sync: bool, name: str | None = None) -> None:
    descriptor = os.open(where, os.O_WRONLY | flags, 0o600 if node.owner else stat.S_IMODE(node.mode))
    try:
        for piece in node.pieces():
            _write_all(descriptor, piece)
        _copy_metadata(descriptor, node)
        if sync:
            os.fsync(descriptor)
        if name:
            os.link(f"/proc/self/fd/{descriptor}", name, src_dir_fd=descriptor)  # only then does it follow the link
    finally:
        os.close(descriptor)


def _copy_metadata(file: int | str, node: Node) -> None:
    """Give `file` the owner, attributes and mode of `node`, as far as this user and this file system can."""
    if not node.owner:
        return
    _best_effort(os.chown, file, *node.owner)
    if hasattr(os, "setxattr"):
        _best_effort(os.removexattr, file, _INHERITED_ACL)
        for name, value in node.xattrs.items():
            _best_effort(os.setxattr, file, name, value)
    _best_effort(os.chmod, file, stat.S_IMODE(node.mode))  # last, since chown clears setuid


def _best_effort(action: Callable[..., None], *arguments: object) -> None:
    """Call `action`, and ignore any error but a full or failing disk."""
    try:
        action(*arguments)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EIO):
            raise


def _overwrite(path: str, before: Node, after: Node) -> None:
    """Rewrite a file in place, which keeps its hard links and its owner."""
    if not same_contents(before, after):
        data = after.data
        descriptor = os.open(path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            _write_all(descriptor, data)  # over the old blocks, so that going back needs no new ones
            os.ftruncate(descriptor, len(data))
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    if (before.mode ^ after.mode) & 0o777 or before.mode & ~after.mode:
        os.chmod(path, stat.S_IMODE(after.mode))
    elif after.mode & 0o6000:  # which writing clears
        _best_effort(os.chmod, path, stat.S_IMODE(after.mode))


def _make_directory(path: str, node: Node) -> None:
    node = node.with_mode(node.mode | stat.S_IRWXU)  # until it has been filled
    try:
        os.mkdir(path, stat.S_IMODE(node.mode))
    except FileExistsError:
        if not os.path.isdir(path):
            raise
    else:
        _copy_metadata(path, node)


def _remove(change: Change) -> None:
    if not is_directory(change.before):
        os.unlink(change.path)
        return
    try:
        os.rmdir(change.path)
    except OSError:
        if change.after:  # otherwise it was only to go if nothing is left in it
            raise
