"""The writable paths that programs outside the jail run or obey. They are frozen at the full level, and watched."""

from __future__ import annotations

import os

from casper_core.jail.paths import outermost, resolve
from casper_core.jail.readable import installation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from casper_core.jail.policy import Policy


def of_project(policy: Policy) -> list[str]:
    """Where git's hooks and configuration, and the harnesses', are or would be."""
    root = policy.root
    git = policy.repository or f"{root}/.git"
    pointer = [] if os.path.isdir(f"{root}/.git") else [f"{root}/.git"]
    return [*pointer, f"{git}/hooks", f"{git}/config", f"{root}/.magi.lua", f"{root}/.balthasar.lua", f"{root}/.pi"]


def own_code(policy: Policy) -> list[str]:
    """What casper itself would run, and a jailed command could change."""
    return _writable(policy, outermost(filter(None, [*installation(), policy.load])))


def frozen(policy: Policy) -> list[str]:
    """Those of the project's that exist. A mount point for a missing one would be a stray file."""
    return _writable(policy, [path for path in of_project(policy) if os.access(path, os.F_OK, follow_symlinks=False)])


def watched(policy: Policy) -> list[str]:
    # `commondir` gives the host's git another directory's hooks and configuration.
    return [*of_project(policy), f"{policy.git_directory or policy.root + '/.git'}/commondir"]


def _writable(policy: Policy, names: Iterable[str]) -> list[str]:
    """The writable ones of `names`, and of what they lead to: a link and its target can each be replaced."""
    paths = set()
    for name in names:
        directory, last = os.path.split(name)
        paths |= {name, os.path.join(resolve(directory) or directory, last), resolve(name) or name}
    return sorted(filter(policy.may_write, paths))
