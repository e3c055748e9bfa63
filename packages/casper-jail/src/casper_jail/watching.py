"""Telling which of the guarded files have changed."""

from __future__ import annotations

import os
import stat

from casper_jail import guarded
from casper_jail.paths import beneath, open_exact, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy

_MOST_WATCHED, _MOST_NAMED = 500, 8
_TOO_MANY = ""  # among the stamps, the sign that some files have none


def changes(policy: Policy, before: dict[str, str], after: dict[str, str], first: bool) -> str:
    """A line about how two sets of stamps differ, if they do. The `first` also says whether some files have none."""
    found = [
        f"{policy.short(path)} {'changed' if path in before else 'appeared'}"
        for path in sorted(before.keys() | after.keys())
        if path != _TOO_MANY and before.get(path) != after.get(path)
        if path in after or _TOO_MANY not in after or not os.path.lexists(path)
    ]
    if len(found) > _MOST_NAMED:
        found[_MOST_NAMED:] = [f"{len(found) - _MOST_NAMED} more"]
    if _TOO_MANY in after and (found or first):
        found.append(f"only {_MOST_WATCHED} guarded files are watched, and there are more")
    return f"{', '.join(found)}; programs outside the jail obey such files, so tell the user" if found else ""


def stamp(policy: Policy) -> dict[str, str]:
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
