"""Changing files from outside the jail, in places where a command may be swapping links at that moment.

Every change goes through the descriptor of a directory that was reached without following a link.
"""

from __future__ import annotations

import errno
import os
import stat
import time

from casper_jail import leases
from casper_jail.paths import open_exact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_jail.policy import Policy

_NEW = os.O_WRONLY | os.O_CREAT | os.O_EXCL


class Disk:
    """One round of putting back. What is in the way is moved into `kept`, which exists only if it holds something."""

    def __init__(self, policy: Policy) -> None:
        self._top = policy.top
        self._id = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
        self._kept = f"{policy.own_kept()}/{self._id}"
        self.kept: list[str] = []

    def remove(self, path: str) -> None:
        """Move `path` aside, if it is there."""
        self._in_parent(path, lambda parent, name: self._move_aside(parent, name, path))

    def keep(self, path: str, data: bytes) -> None:
        """Keep `data` as what was written at `path`."""
        with open(leases.create(self._aside(path)), "wb") as file:
            file.write(data)

    def make(self, path: str, mode: int, owner: tuple[int, int], data: bytes) -> None:
        """Make a directory, or replace what is there with a file or link. `data` is the contents, or the target."""

        def make(parent: int, name: str) -> None:
            if stat.S_ISLNK(mode):
                os.symlink(data, draft := f".{self._id}", dir_fd=parent)
                os.rename(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
            elif stat.S_ISDIR(mode):
                _set(self._directory(parent, name, path), mode, owner)
            else:
                fd = os.open(draft := f".{self._id}", _NEW, 0o600, dir_fd=parent)
                with open(fd, "wb", closefd=False) as file:
                    file.write(data)
                _set(fd, mode, owner)
                os.rename(draft, name, src_dir_fd=parent, dst_dir_fd=parent)

        self._in_parent(path, make)

    def rewrite(self, path: str, inode: int, data: bytes) -> bool:
        """Change the file `inode` in place, since replacing it would undo the mounts on it in running jails."""
        try:
            fd = open_exact(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            return False
        with open(fd, "wb") as file:
            if (status := os.fstat(fd)).st_ino != inode or status.st_nlink != 1 or not stat.S_ISREG(status.st_mode):
                return False
            file.write(data.ljust(status.st_size, b"\n"))  # so that a reader never meets the old end
            file.truncate(len(data))
        return True

    def locked(self, path: str, action: Callable[[], object]) -> None:
        """Do `action` holding git's own lock on `path`. A command could leave that for good, so the wait is short."""

        def hold(parent: int, name: str) -> None:
            for _ in range(20):
                try:
                    os.close(os.open(f"{name}.lock", _NEW, 0o600, dir_fd=parent))
                except FileExistsError:
                    time.sleep(0.01)
                    continue
                try:
                    action()
                finally:
                    os.unlink(f"{name}.lock", dir_fd=parent)
                return
            action()

        self._in_parent(path, hold)

    def _in_parent(self, path: str, action: Callable[[int, str], object]) -> None:
        """Call `action` with the directory of `path`, which is made real and writable if need be."""
        above, name = os.path.split(path)
        opened: list[int] = []
        try:
            opened.append(open_exact(above, os.O_PATH | os.O_DIRECTORY))
        except OSError:
            self._in_parent(above, lambda parent, name: opened.append(self._directory(parent, name, above)))
        itself = f"/proc/self/fd/{opened[0]}"
        mode = stat.S_IMODE(os.fstat(opened[0]).st_mode)
        closed = not os.access(itself, os.W_OK | os.X_OK) and os.fstat(opened[0]).st_uid == os.geteuid()
        try:
            if closed:
                os.chmod(itself, mode | stat.S_IRWXU)
            action(opened[0], name)
        finally:
            if closed and mode & stat.S_IXUSR:  # without that, nothing in it could be checked
                os.chmod(itself, mode)
            os.close(opened[0])

    def _directory(self, parent: int, name: str, path: str) -> int:
        try:
            return os.open(name, os.O_PATH | os.O_NOFOLLOW | os.O_DIRECTORY, dir_fd=parent)
        except (FileNotFoundError, NotADirectoryError):
            self._move_aside(parent, name, path)
        os.mkdir(name, dir_fd=parent)
        return os.open(name, os.O_PATH | os.O_NOFOLLOW | os.O_DIRECTORY, dir_fd=parent)

    def _move_aside(self, parent: int, name: str, path: str) -> None:
        try:
            fd = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=parent)
        except FileNotFoundError:
            return
        try:
            if stat.S_ISDIR(mode := os.fstat(fd).st_mode) and ~mode & stat.S_IRWXU:  # moving one writes its `..`
                os.chmod(f"/proc/self/fd/{fd}", stat.S_IMODE(mode) | stat.S_IRWXU)
        finally:
            os.close(fd)
        try:
            _move(parent, name, self._aside(path))
        except OSError:  # the disk is full, say. Under another name it is at least not obeyed.
            os.rename(name, f"{name}.{self._id}", src_dir_fd=parent, dst_dir_fd=parent)
            self.kept.append(f"{path}.{self._id}")

    def _aside(self, path: str) -> str:
        aside = os.path.join(self._kept, path.removeprefix(self._top + "/").lstrip("/"))
        leases.make_directory(os.path.dirname(aside))
        if self._kept not in self.kept:
            self.kept.append(self._kept)
        while os.path.lexists(aside):
            aside += "~"
        return aside


def _move(parent: int, name: str, aside: str) -> None:
    try:
        os.rename(name, aside, src_dir_fd=parent)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        import shutil

        if stat.S_IFMT(os.lstat(name, dir_fd=parent).st_mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK):
            raise
        shutil.move(f"/proc/self/fd/{parent}/{name}", aside)


def _set(fd: int, mode: int, owner: tuple[int, int]) -> None:
    """Give `fd` its mode and, where this user may, its owner. Then close it."""
    try:
        if not os.geteuid():
            try:
                os.chown(f"/proc/self/fd/{fd}", *owner)
            except OSError:  # root in a namespace that lacks that user
                pass
        os.chmod(f"/proc/self/fd/{fd}", stat.S_IMODE(mode))
    finally:
        os.close(fd)
