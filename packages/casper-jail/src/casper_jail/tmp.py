"""The private tmp of each project: where it is, making it, and removing those that are no longer used."""

from __future__ import annotations

import os

from casper_jail.cpython import sha256
from casper_jail.paths import open_exact, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from casper_jail.policy import Policy

IDLE_DAYS = 30
_LONGEST = 60  # a socket's path holds 107 bytes, and Chromium adds 46 to TMPDIR
_PUNCTUATION = str.maketrans("", "", "/._-")  # any other would need quoting in the options of Java and Maven


def usual_tmp(tmps: str, root: str) -> str:
    return f"{tmps}/project-{sha256(os.fsencode(root))[:16]}"


def make_tmp(policy: Policy) -> None:
    """Create the private tmp if it is missing, and count it as used."""
    if policy.fault:
        return
    try:
        os.utime(policy.tmp, follow_symlinks=False)
    except OSError:
        try:
            if resolve(policy.tmp) == policy.tmp:
                os.makedirs(policy.tmp, 0o700, exist_ok=True)
        except OSError as error:
            raise policy.error(
                f"cannot create the jail's tmp, {policy.tmp}: {error.strerror}. "
                "Point XDG_CACHE_HOME, or the jail's `tmp`, at a writable directory"
            ) from None
        remove_idle(policy.tmps, "project-")  # whoever chose another name looks after that


def short_name(policy: Policy) -> str:
    """The private tmp, or a link to it if its own path would not do as TMPDIR."""
    tmp = policy.tmp
    if len(tmp) <= _LONGEST and tmp.isascii() and tmp.translate(_PUNCTUATION).isalnum():
        return tmp
    links = f"/var/tmp/casper-jail-{os.geteuid()}"  # not in /tmp, which the full level replaces
    link = f"{links}/{sha256(os.fsencode(tmp))[:10]}"
    try:
        if not os.access(links, os.F_OK):
            os.mkdir(links, 0o711)
        if (found := os.lstat(links)).st_uid != os.geteuid() or found.st_mode & 0o170022 != 0o040000:
            return tmp
        if _make_link(open_exact(links), os.path.basename(link), tmp):
            for name in os.listdir(links):
                if not os.path.exists(f"{links}/{name}"):
                    os.unlink(f"{links}/{name}")
    except OSError:  # only programs that put a socket there will mind
        pass
    return link if resolve(link) == tmp else tmp


def make_links(policy: Policy, links: Mapping[str, str]) -> None:
    """Make each link, by its path in the tmp's `.cache`, or remove it if its target is empty."""
    for name, target in links.items():
        path = f"{policy.tmp}/.cache/{name}"
        if _target(path) == target:
            continue
        try:
            directory = open_exact(policy.tmp)
            for part in f".cache/{name}".split("/")[:-1]:
                directory = _enter(directory, part)
            _make_link(directory, os.path.basename(name), target)
        except IsADirectoryError:  # a program in the jail has fetched its own
            pass
        except OSError as error:
            raise policy.error(f"cannot put your settings at {path}: {error.strerror}. Delete {policy.tmp}") from None


def _target(path: str, directory: int | None = None) -> str:
    try:
        return os.readlink(path, dir_fd=directory)
    except OSError:
        return ""


def _enter(parent: int, name: str) -> int:
    """Close `parent`, and open its directory `name`. A command may have put a link there, so none is followed."""
    try:
        if _target(name, parent):
            os.unlink(name, dir_fd=parent)
        try:
            os.mkdir(name, dir_fd=parent)
        except FileExistsError:
            pass
        return os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    finally:
        os.close(parent)


def _make_link(directory: int, name: str, target: str) -> bool:
    """Have `name` lead to `target`, and close `directory`. Say whether that changed anything."""
    draft = f"{name}.{os.getpid()}"
    try:
        if _target(name, directory) == target:
            return False
        os.symlink(target or ".", draft, dir_fd=directory)
        try:
            os.rename(draft, name, src_dir_fd=directory, dst_dir_fd=directory)
        except OSError:
            os.unlink(draft, dir_fd=directory)
            raise
        if not target:
            os.unlink(name, dir_fd=directory)
        return True
    finally:
        os.close(directory)


def remove_idle(directory: str, start: str = "") -> None:
    """Remove the entries whose names have that `start`, once they have not been used for a long time."""
    import time

    for name in os.listdir(directory) if os.access(directory, os.R_OK) else ():
        path = f"{directory}/{name}"
        try:
            if name.startswith(start) and time.time() - os.lstat(path).st_mtime > IDLE_DAYS * 86_400:
                import shutil

                # rmtree follows no link, even one swapped in meanwhile.
                shutil.rmtree(path, ignore_errors=True) if os.path.isdir(path) else os.unlink(path)
        except OSError:
            continue
