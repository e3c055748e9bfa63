"""What the user has installed and configured, as `survey` found it.

A survey reads many files, so its result is kept, with a stamp of each path that it looked at. A call checks the stamps.
"""

from __future__ import annotations

import marshal
import os

from casper_jail.cpython import sha256
from casper_jail.passed import passed
from casper_jail.paths import read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_jail.policy import Policy

# A survey looks at these too, though they are not let in as they are.
_CONSULTED = (
    "XDG_CACHE_HOME",
    "XDG_STATE_HOME",
    "CODEX_HOME",
    "CLAUDE_CONFIG_DIR",
    "PI_CODING_AGENT_DIR",
    "PI_PACKAGE_DIR",
)


class Installed:
    """The result of a survey."""

    pinned: Installed | None = None  # in a fork that has entered the jail, where no survey could be made

    def __init__(self, fields: dict[str, Any]) -> None:
        self.readable: dict[str, str] = fields["readable"]  # each name, and its real path
        self.closed: dict[str, str] = fields["closed"]  # the real paths that hold credentials, and any copy without
        self.copies: str = fields["copies_in"]  # the directory that holds those, if there are any
        self.variables: dict[str, str] = fields["variables"]  # which lead programs to those copies
        self.wanted: list[str] = fields["wanted"]  # the variables that settings refer to
        self.links: dict[str, str] = fields["links"]  # to make in the private tmp; an empty target removes one
        self.logins: list[tuple[str, str, list[str]]] = fields["logins"]  # kept out: the program, the file, the hosts


def installed(policy: Policy, code: list[str]) -> Installed:
    """`code` is what the embedding program runs, which is readable too."""
    if Installed.pinned:
        return Installed.pinned
    env = passed(os.environ, proxies=False) | {name: os.environ[name] for name in _CONSULTED if name in os.environ}
    given = env, code, policy.root, policy.untrusted, policy.read, policy.writable, policy.closed, policy.reach
    file = f"{policy.records}/surveys/{sha256(ascii((given, __file__)).encode())[:32]}"
    try:
        # With a fault, the store itself may be in a writable place.
        missing, stamps, fields = marshal.loads(b"" if policy.fault else read_file(file, 1 << 24))
        has_appeared = any(map(os.access, missing, [os.F_OK] * len(missing)))
        if not has_appeared and all(_stamp(path, contents) == stamp for path, contents, stamp in stamps):
            return Installed(fields)
    except (EOFError, ValueError, TypeError):
        pass
    from casper_jail.survey import survey

    return Installed(survey(policy, env, code, _stamp, file))


def _stamp(path: str | bytes, contents: bool) -> tuple[int, ...]:
    """What changes when `path` leads to another file, or also when the `contents` of that do."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return ()
    identity = found.st_dev, found.st_ino, found.st_mode
    return (*identity, found.st_size, found.st_ctime_ns) if contents else identity
