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
    """Such as `a.py, b.py and 4 more`, or `212 in docs/`."""
    paths = folded(paths)
    gits = [path for path in paths if path.endswith(".git")][:1] if len(paths) > named else []
    paths = [path for path in paths if path not in gits] or [gits.pop()] if paths else []
    if len(paths) > max(named, 3) and (top := name_of(call, os.path.commonpath(paths))) != "." and top[:1] != "/":
        text = f"{len(paths):,} in {_plain(top)}/"
    else:
        text = ", ".join(_plain(name_of(call, path)) for path in paths[:named])
        text += f" and {len(paths) - named:,} more" if len(paths) > named else ""
    return text + "".join(f" and {_plain(name_of(call, git))}" for git in gits)


def _plain(name: str) -> str:
    name = name if len(name) <= _LONGEST else f"…{name[-_LONGEST:]}"
    return "".join(character if character.isprintable() else "?" for character in name)
