"""Any number of paths in a few words. A repository's own files count as one, its `.git`."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from casper_core.call import Call

_LONGEST = 100


def name_of(call: Call, path: str, start: str = "") -> str:
    """`path` as a reply has it. `start` is the call's directory, resolved, if that is known."""
    start = start or os.path.realpath(call.cwd)
    return "." if path == start else path.removeprefix(os.path.join(start, ""))


def in_git(path: str) -> bool:
    return ".git/" in path


def folded(paths: Iterable[str]) -> list[str]:
    """`paths`, with each repository's own files as one, after the others."""
    paths = list(paths)
    gits = dict.fromkeys(path.partition(".git/")[0] + ".git" for path in paths if in_git(path))
    return [*(path for path in paths if not in_git(path) and path not in gits), *gits]


def some(call: Call, paths: Iterable[str], named: int) -> str:
    """Such as `a.py, b.py and 4 more`, or `a.py, 212 in docs/, .git`. About `named` are given by name."""
    start = os.path.realpath(call.cwd)
    names = [name_of(call, path, start) for path in folded(paths)]
    gits = [name for name in names if name.endswith(".git")][:1]
    groups: dict[str, list[str]] = {}
    for name in names:
        if name not in gits:
            groups.setdefault(name[: name.find("/", 1) + 1], []).append(name)
    large = [group for top, group in groups.items() if top and len(group) > 3 and len(names) > named]
    large = sorted(large, key=len, reverse=True)[: max(named, 2)]
    told = {*gits, *(name for group in large for name in group)}
    rest = [name for name in names if name not in told]
    items = [*rest[:named], *(f"{len(group):,} in {os.path.commonpath(group)}/" for group in large), *gits]
    return ", ".join(map(_plain, items)) + (f" and {len(rest) - named:,} more" if len(rest) > named else "")


def _plain(name: str) -> str:
    name = name if len(name) <= _LONGEST else f"…{name[-_LONGEST:]}"
    return "".join(character if character.isprintable() else "?" for character in name)
