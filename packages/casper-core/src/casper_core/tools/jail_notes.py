"""The lines that a jailed call adds to its result: why something was denied, and which guarded files changed."""

from __future__ import annotations

import os

from casper_core.caller import slot
from casper_core.errors import Failure
from casper_jail import guarded
from casper_jail.watching import changes, stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.caller import Caller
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
    """Made before a tool runs, and asked for its `lines` afterwards.

    When `watching`, the guarded files are compared with how `caller` last saw them, so a job's doings show too.
    """

    def __init__(self, policy: Policy, caller: Caller, watching: bool) -> None:
        self._policy = policy
        self._caller = caller
        self._slot = slot("watched", ":".join([policy.root, *policy.above_root()]))
        self._kept = caller.recall(self._slot).get("files") if watching else None
        self._before = stamp(policy) if watching and self._kept is None else self._kept

    def lines(self, failure: str) -> list[str]:
        """`failure` is what the tool said, if it failed."""
        return [f"(jail: {line})" for line in (self._changes(), _denial(self._policy, failure)) if line]

    def _changes(self) -> str:
        if self._before is None or (after := stamp(self._policy)) == self._kept:
            return ""
        try:
            self._caller.keep(self._slot, {"files": after})
        except (Failure, OSError):  # the next call then compares with its own start
            pass
        return changes(self._policy, self._before, after, first=self._kept is None)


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
    if level == "full" and (frozen := guarded.frozen(policy) + guarded.own_code(policy)):
        parts.append(f"frozen: {', '.join(map(policy.short, frozen))}")
        if "config" in text:
            parts.append("so git cannot record a remote or an upstream")
    if not policy.reach:
        parts.append("no network" if level == "full" else "no network, not even localhost")
    if not os.geteuid() and os.path.isdir(policy.root) and (owner := os.stat(policy.root).st_uid):
        parts.append(f"root has no special rights here, and the project belongs to user {owner}")
    if "kill" in text:
        parts.append("a command cannot signal an earlier call's processes, so end those with `job`")
    widen = "`write` or `read` in the `jail` setting" + ("" if policy.reach else ', or "reach":true in CASPER_JAIL')
    return f"{'; '.join(parts)}. Only the user can widen it, with {widen}"
