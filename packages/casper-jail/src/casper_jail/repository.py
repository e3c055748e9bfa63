"""Finding the git repository that a directory belongs to. git is never run for that.

A command can write a `.git` file or link, and so could name any repository of the user's. A pointer therefore counts
only if its target points back, or if no jailed command can have made it.
"""

from __future__ import annotations

import os
import stat

from casper_jail.paths import beneath, first_line, home, read_file, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Repository:
    """The work tree at `top`, its own `git_directory`, and the `common` one that has the objects, hooks and config.

    Both are empty if `top/.git` leads to no repository, or to the `doubted` one, which a command may have chosen.
    `borrowed` are the other stores of objects that it reads.
    """

    def __init__(self, top: str, git_directory: str = "", common: str = "", doubted: str = "") -> None:
        self.top = top
        self.git_directory = git_directory
        self.common = common
        self.doubted = doubted
        self.borrowed: list[str] = []


def work_tree(root: str) -> str:
    """The top of the work tree that holds the real path `root`. `root` itself if there is none, or if it holds home."""
    top, own = root, resolve(home()) or "/"
    while not beneath(own, [top]):
        try:
            found = os.lstat(f"{top}/.git")
            # Anyone can leave one in /tmp, and git does not accept another user's either.
            return top if top == root or found.st_uid in (os.geteuid(), os.stat(root).st_uid) else root
        except OSError:
            top = os.path.dirname(top)
    return root


def find(root: str, untrusted: Sequence[str], store: str) -> Repository | None:
    """The repository of `root`. Commands can write `untrusted`, and `store` has the record of where they have run."""
    if (top := work_tree(root)) != root:
        from casper_jail import leases

        # A running command may have removed the `.git` of a nested repository, to be given the outer one.
        inner = [path for path in leases.projects(store) if beneath(root, [path]) and beneath(path, [top])]
        top = max([top, *inner], key=len)
    try:
        kind = stat.S_IFMT(os.lstat(pointer := f"{top}/.git").st_mode)
    except OSError:
        return None
    untrusted = [top, *untrusted]
    found = Repository(top, pointer, pointer) if kind == stat.S_IFDIR else _follow(top, untrusted, store)
    if found.common and os.access(alternates := f"{found.common}/objects/info/alternates", os.F_OK):
        from casper_jail import leases

        if leases.is_users_own(store, alternates):
            lines = os.fsdecode(read_file(alternates)).replace("\0", "").splitlines()
            named = (resolve(os.path.join(found.common, "objects", line), untrusted) for line in lines if line)
            found.borrowed = [path for path in named if path and path.endswith("/objects")]
    return found


def target_of(pointer: str, untrusted: Sequence[str] = (), links: list[str] | None = None) -> str:
    """The real path that a `.git` link or file names, or nothing. The rest is as `resolve` takes it."""
    try:
        named = os.readlink(pointer)
    except OSError:
        label, _, named = os.fsdecode(read_file(pointer)).rstrip("\r\n").partition("\0")[0].partition("gitdir: ")
        named = "" if label else named
    return (named and resolve(os.path.join(os.path.dirname(pointer), named), untrusted, links)) or ""


def _follow(top: str, untrusted: list[str], store: str) -> Repository:
    pointer = f"{top}/.git"
    directory = target_of(pointer, untrusted)
    if directory and not beneath(directory, untrusted) and _points_back(directory, top, untrusted):
        return Repository(top, directory, _common(directory))
    directory = target_of(pointer, links=(way := [pointer]))
    if not directory or not os.path.lexists(f"{directory}/HEAD"):
        return Repository(top)
    common = _common(directory)
    if beneath(common, untrusted):  # which opens nothing new
        return Repository(top, directory, common)
    from casper_jail import leases

    if all(leases.is_users_own(store, each) for each in way):
        return Repository(top, directory, common)
    return Repository(top, doubted=common)


def _common(directory: str) -> str:
    """By where it lies. Its file `commondir` says the same, but a command could rewrite that."""
    worktrees = os.path.dirname(directory)
    above = os.path.dirname(worktrees)
    return above if worktrees.endswith("/worktrees") and os.path.isdir(f"{above}/objects") else directory


def _points_back(directory: str, top: str, untrusted: list[str]) -> bool:
    """Whether `directory` names `top`, as that of a linked worktree or a submodule does."""
    if _common(directory) != directory:
        return resolve(os.path.join(directory, first_line(f"{directory}/gitdir")), untrusted) == f"{top}/.git"
    from casper_jail import gitconfig

    named = dict(gitconfig.parse(read_file(f"{directory}/config"))).get("core.worktree")
    return bool(named) and resolve(os.path.join(directory, named or ""), untrusted) == top
