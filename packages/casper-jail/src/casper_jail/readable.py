"""What a jail can read, besides what it can write."""

from __future__ import annotations

import os
import sys
import time

from casper_jail import superuser
from casper_jail.installed import Installed, installed
from casper_jail.paths import beneath, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy


class Readable:
    """The readable paths of a policy.

    `paths` maps each name to its real path. `listable` are directories that can be listed but not read, since they hold
    something closed. A file tool has no need of /proc, where its parent's environment is, so only `programs` get it.
    """

    _handed: tuple[Policy, Installed, float] | None = None

    def __init__(self, policy: Policy, programs: bool) -> None:
        self.paths: dict[str, str] = {}
        self.listable: list[str] = []
        handed, Readable._handed = Readable._handed, None
        if programs and handed and handed[0] is policy and time.monotonic() < handed[2]:
            self.installed = handed[1]
        else:
            self.installed = installed(policy, [*interpreter(), *policy.own_code()])
        # What is closed though it is in `paths`, and what that leaves of /etc.
        self.secrets, self.public = ([], ([], [])) if Installed.pinned else superuser.secrets(policy)
        self._policy = policy
        closed = [*policy.closed, "/proc"]
        for path in policy.read:
            self._add(path, closed)
        closed.append(policy.home)
        for path in (*policy.granted, *policy.shown):
            self._add(path, closed)
        closed += self.installed.closed
        for name, real in self.installed.readable.items():
            self._grant(name, real, closed)
        if programs:
            self.paths["/proc"] = "/proc"
        own = [*policy.own_readable(), *filter(None, [self.installed.copies])]
        self.paths |= {path: resolve(path) or path for path in own}

    def allows(self, real: str) -> bool:
        """Whether the jail can read what is at the real path `real`."""
        return self._policy.may_write(real) or (beneath(real, self.paths.values()) and not beneath(real, self.secrets))

    def hand_on(self) -> None:
        """Let a program that starts at once go by the same survey as its environment, with no second check."""
        Readable._handed = self._policy, self.installed, time.monotonic() + 0.25

    def adopt(self) -> None:
        """In a fork that has entered the jail and goes on in Python: use the copies of the user's settings."""
        Installed.pinned = self.installed
        os.environ.update({name: path for name, path in self.installed.variables.items() if name.startswith("GIT_")})

    def _add(self, name: str, closed: list[str]) -> None:
        if os.access(name, os.F_OK) and (real := resolve(name, self._policy.untrusted)):
            self._grant(os.path.normpath(name), real, closed)

    def _grant(self, name: str, real: str, closed: list[str]) -> None:
        policy = self._policy
        if real in closed or policy.may_write(real):
            return
        if beneath(real, policy.closed) and real not in policy.granted:
            return
        inside = real.rstrip("/") + "/"
        if not (held := [path for path in closed if path.startswith(inside)]):
            self.paths[name] = real
            return
        # Landlock can only grant, so a directory with something closed inside is granted entry by entry.
        if policy.home not in held:
            self.listable.append(real)
        try:
            entries = [entry.path for entry in os.scandir(real) if not entry.is_symlink()]
        except OSError:
            return
        for entry in entries:
            self._grant(entry, entry, held)


def interpreter() -> list[str]:
    """This Python, and its virtual environment."""
    python = os.path.dirname(resolve(sys.executable) or sys.executable)
    return [*([sys.prefix] if sys.prefix != sys.base_prefix else []), python, f"{sys.base_prefix}/lib"]
