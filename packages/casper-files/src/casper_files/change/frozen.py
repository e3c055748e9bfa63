"""Undo in a jail, and the files that programs outside it obey, such as git's hooks.

The history may hold a version of one that a jailed program planted, so restoring must be no way around the jail. Such
a file comes back only where it is missing, and only as the user had it. It goes only with its repository. Of git's
configuration, the jail takes the keys that run nothing. All else is left as it is, and named.
"""

from __future__ import annotations

import os
import stat

from casper_core.call import Call
from casper_core.errors import Failure
from casper_files.change.commit.nodes import Change, Node, ancestors
from casper_jail import gitconfig, guard, guarded, leases
from casper_jail.names import INSTRUCTIONS
from casper_jail.policy import Policy


def is_busy(policy: Policy) -> bool:
    """Whether a jailed program may be running in the project."""
    return policy.top in leases.projects(policy.records)


class Frozen:
    """Which of an undo's `changes` are `allowed`, which are `configs` to offer to the jail, and which are `left`.

    `since` is when the first of the changes that it takes back began. The person may be `trusting` of every version.
    """

    def __init__(self, policy: Policy, changes: list[Change], since: float, trusting: bool) -> None:
        self.allowed: list[Change] = []
        self.configs: list[Change] = []
        self.left: list[str] = []
        self.comes_back = ""  # the first of such files that does
        self._policy, self._since, self._trusting = policy, since, trusting
        self._changes = {change.path: change for change in changes if change.before is not change.after}
        files = [path for path, change in self._changes.items() if change.affects_file]
        refused = {path for path in guarded.refusals(policy, files) if not guarded.is_inert(path)}
        for change in changes:
            if change.path in refused and change.path.endswith("/HEAD"):
                allowed = self._may_be_a_repository(os.path.dirname(change.path))
            elif change.path in refused:
                allowed = self._may_change(change)
                self.comes_back = self.comes_back or (change.path if allowed and change.after else "")
            else:
                allowed = not (change.path in self._changes and self._leads_out(change))
            if allowed:
                self.allowed.append(change)
            elif change.after and change.after.kind == stat.S_IFREG and _is_config(change.path):
                self.configs.append(change)
            else:
                self.left.append(change.path)

    def _is_users(self, node: Node) -> bool:
        return self._trusting or not node.doubted

    def _may_change(self, change: Change) -> bool:
        if not change.after:
            heads = (self._changes.get(f"{up}/HEAD") for up in ancestors(change.path))
            return any(head and not head.after for head in heads)
        if change.before or not self._is_users(change.after):
            return False
        return (
            self._trusting or not _is_config(change.path) or not self._names_new_files(change.path, change.after.data)
        )

    def _may_be_a_repository(self, directory: str) -> bool:
        """A `.git` is guarded for its name. In any other directory, a hook may have been waiting for a HEAD."""
        waiting = (os.path.lexists(f"{directory}/{name}") for name in ("hooks", "config", "commondir"))
        return "/.git/" in f"{directory}/" or self._trusting or not any(waiting)

    def _leads_out(self, change: Change) -> bool:
        after = change.after
        if not after or after.kind != stat.S_IFLNK or self._is_users(after):
            return False
        is_obeyed = os.path.basename(change.path).lower() in INSTRUCTIONS
        return is_obeyed and bool(guarded.link_refusal(self._policy, change.path, os.fsdecode(after.data)))

    def _names_new_files(self, config: str, data: bytes) -> bool:
        """Whether it names hooks or an include that were written while it was gone, and so were not guarded."""
        paths = []
        for key, value in gitconfig.parse(data):
            if gitconfig.is_include(key):
                paths.append(gitconfig.named_path(config, value))
            elif key == "core.hookspath":
                hooks = os.path.join(config.partition("/.git/")[0], os.path.expanduser(value))
                paths.append(os.path.normpath(hooks).removesuffix("/_"))
        for path in paths:  # which grows by what each holds
            if self._policy.may_write(path) and os.path.lexists(path) and path not in self._changes:
                paths += [f"{path}/{name}" for name in guarded.names_in(path)]
                if not guarded.is_directory(path) and os.lstat(path).st_ctime >= self._since:
                    return True
        return False


def offer_config(call: Call, path: str, data: bytes) -> bool:
    """Outside the jail: give a git configuration the keys of `data` that a jailed git could have set."""
    try:
        if call.policy:
            guard.offer_config(call.policy, path, data)
    except Failure:
        return False
    return True


def _is_config(path: str) -> bool:
    return os.path.basename(path) in ("config", "config.worktree") and ".git/" in path
