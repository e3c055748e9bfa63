"""The writable paths that programs outside the jail run or obey. They are frozen at the full level, and watched."""

from __future__ import annotations

import os

from casper_jail.names import HARNESS_FILES
from casper_jail.paths import outermost, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from casper_jail.policy import Policy


def of_project(policy: Policy) -> list[str]:
    """Where git's hooks and configuration, and the harnesses', are or would be: in the root, or granted above it."""
    common = policy.repository and policy.repository.common
    paths = [f"{common}/hooks", f"{common}/config"] if common else []
    for top in (policy.root, *policy.above_root()):
        git = (".git/hooks", ".git/config") if os.path.isdir(f"{top}/.git") else (".git",)
        paths += [f"{top}/{name}" for name in (*git, *HARNESS_FILES)]
    return paths


def own_code(policy: Policy) -> list[str]:
    """What the program outside would run, and a jailed command could change."""
    return _writable(policy, outermost(policy.own_code()))


def frozen(policy: Policy) -> list[str]:
    """Those of the project's that exist. A mount point for a missing one would be a stray file."""
    return _writable(policy, [path for path in of_project(policy) if os.access(path, os.F_OK, follow_symlinks=False)])


def watched(policy: Policy) -> list[str]:
    # `commondir` gives the host's git another directory's hooks and configuration.
    gits = [
        (policy.repository and policy.repository.git_directory) or f"{policy.root}/.git",
        *(f"{top}/.git" for top in policy.above_root()),
    ]
    return of_project(policy) + [f"{git}/commondir" for git in gits]


def _writable(policy: Policy, names: Iterable[str]) -> list[str]:
    """The writable ones of `names`, and of what they lead to: a link and its target can each be replaced."""
    paths = set()
    for name in names:
        paths.add(name)
        if (real := resolve(name)) != name:
            directory, last = os.path.split(name)
            paths |= {os.path.join(resolve(directory) or directory, last), real or name}
    return sorted(filter(policy.may_write, paths))
