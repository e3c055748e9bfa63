"""The lines that a jailed call adds to its result: why something was denied, and which guarded files changed."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_jail import guarded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy

# What programs print when they meet the jail, in lower case.
_FILES = (
    "permission denied", "read-only file system", "operation not permitted", "device or resource busy", "eacces",
    "erofs", "eperm", "could not write config file",
)  # fmt: skip
_NETWORK = (
    "network is unreachable", "name resolution", "could not resolve", "couldn't connect", "failed to connect",
    "connection refused", "eai_again", "enotfound", "enetunreach",
)  # fmt: skip
_MISSING = ("no such file", "does not exist")


class Report:
    """Made before a tool runs, and asked for its `lines` afterwards. `needs` is the tool's, and `args` the call's."""

    def __init__(self, policy: Policy, needs: str | None, args: object) -> None:
        self._policy = policy
        self._guarding = needs != "read" and not policy.fault
        if self._guarding:
            from casper_jail import guard

            guard.expect(str(args) if needs != "write" else "")
            # A running job could swap a link between a file tool's check of a path and its write.
            if guard.check(policy) and needs == "write" and not policy.read_only:
                guard.Guard(policy, mounts=False)

    def lines(self, failure: str) -> list[str]:
        """`failure` is what the tool said, if it failed."""
        return [f"(jail: {line})" for line in (*self._put_back(), _denial(self._policy, failure)) if line]

    def _put_back(self) -> list[str]:
        if not self._guarding:
            return []
        from casper_jail import guard

        guard.release(unattended=True)
        guard.check(self._policy)
        return guard.news(self._policy)


def _denial(policy: Policy, failure: str) -> str:
    """What the jail allows, if `failure` looks as though it may be the cause."""
    text = failure.lower()
    offline = not policy.reach and any(sign in text for sign in _NETWORK)
    # A file that the user put in /tmp is not in the jail's.
    hidden = any(sign in text for sign in _MISSING) and "/tmp/" in text.replace(policy.root.lower(), "")
    if not (offline or hidden or any(sign in text for sign in _FILES)):
        return ""
    from casper_jail.entering import probe

    try:
        level = probe(policy)
    except Failure as error:
        return "" if str(error) in failure else str(error)
    writable = [path for path in policy.writable if path != policy.tmp]
    tmp = "a private /tmp" if level == "full" else "$TMPDIR (not /tmp)"
    parts = [f"level {level}", f"writable: {', '.join([*writable, tmp])}", "most of home is closed"]
    if absent := [path for path in writable if not os.path.lexists(path)]:
        parts.append(f"commands cannot create {', '.join(absent)}, but the write tool can")
    if level == "full" and (frozen := guarded.own_code(policy)):
        parts.append(f"frozen: {', '.join(map(policy.short, frozen))}")
    if not policy.reach:
        parts.append("no network" if level == "full" else "no network, not even localhost")
    if not os.geteuid() and os.path.isdir(policy.root) and (owner := os.stat(policy.root).st_uid):
        parts.append(f"root has no special rights here, and the project belongs to user {owner}")
    if "kill" in text:
        parts.append("a command cannot signal an earlier call's processes, so end those with `job`")
    widen = "`write` or `read` in the `jail` setting" + ("" if policy.reach else ', or "reach":true in CASPER_JAIL')
    return f"{'; '.join(parts)}. Only the user can widen it, with {widen}"
