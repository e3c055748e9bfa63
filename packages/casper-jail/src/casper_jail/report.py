"""The lines that a jailed call adds to its result: why something was denied, and which guarded files changed."""

from __future__ import annotations

import os
import stat

from casper_core.caller import slot
from casper_core.errors import Failure
from casper_jail import guarded
from casper_jail.paths import beneath, open_exact, resolve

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
_MOST_WATCHED, _MOST_NAMED = 500, 8
_TOO_MANY = ""  # among the stamps, the sign that some files have none


class Report:
    """Made before a tool runs, and asked for its `lines` afterwards.

    When `watching`, the guarded files are compared with how `caller` last saw them, so a job's doings show too.
    """

    def __init__(self, policy: Policy, caller: Caller | None, watching: bool) -> None:
        self._policy = policy
        self._caller = caller
        self._slot = slot("watched", ":".join([policy.root, *policy.above_root()]))
        self._kept = caller.recall(self._slot).get("files") if watching and caller else None
        self._before = _stamps(policy) if watching and self._kept is None else self._kept

    def lines(self, failure: str) -> list[str]:
        """`failure` is what the tool said, if it failed."""
        return [f"(jail: {line})" for line in (self._changes(), _denial(self._policy, failure)) if line]

    def _changes(self) -> str:
        if (before := self._before) is None or (after := _stamps(self._policy)) == self._kept:
            return ""
        try:
            if self._caller:
                self._caller.keep(self._slot, {"files": after})
        except (Failure, OSError):  # the next call then compares with its own start
            pass
        changes = [
            f"{_short(self._policy, path)} {'changed' if path in before else 'appeared'}"
            for path in sorted(before.keys() | after.keys())
            if path != _TOO_MANY and before.get(path) != after.get(path)
            if path in after or _TOO_MANY not in after or not os.path.lexists(path)
        ]
        if len(changes) > _MOST_NAMED:
            changes[_MOST_NAMED:] = [f"{len(changes) - _MOST_NAMED} more"]
        if _TOO_MANY in after and (changes or self._kept is None):
            changes.append(f"only {_MOST_WATCHED} guarded files are watched, and there are more")
        return f"{', '.join(changes)}; programs outside the jail obey such files, so tell the user" if changes else ""


def _stamps(policy: Policy) -> dict[str, str]:
    """Something for each watched file that changes when it does. A link is followed only to a granted place."""
    stamps: dict[str, str] = {}
    paths = guarded.watched(policy)
    for number, path in enumerate(paths):  # which grows by what each holds or leads to
        if number == _MOST_WATCHED:
            return stamps | {_TOO_MANY: ""}
        try:
            found = os.lstat(path)
        except OSError:
            continue
        kind = stat.S_IFMT(found.st_mode)
        if kind == stat.S_IFDIR and (names := _names(path)) is not None:
            paths += [f"{path}/{name}" for name in names if not name.endswith(".sample")]
            continue
        stamps[path] = f"{found.st_ino} {found.st_ctime_ns} {found.st_size}"
        if kind == stat.S_IFLNK and (real := resolve(path)) and beneath(real, policy.granted) and real not in paths:
            paths.append(real)
    return stamps


def _names(path: str) -> list[str] | None:
    """What a directory holds. None if it cannot be listed, though git could still run a hook from it."""
    try:
        directory = open_exact(path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return None
    try:
        return sorted(os.listdir(directory))
    finally:
        os.close(directory)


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
        parts.append(f"frozen: {', '.join(_short(policy, path) for path in frozen)}")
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


def _short(policy: Policy, path: str) -> str:
    return path.removeprefix(policy.root + "/")
