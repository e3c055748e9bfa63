"""Emptying a checkout whose work is committed, but for the ignored files that cannot be made again."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from casper_core.errors import Failure
from casper_core.system import storage

if TYPE_CHECKING:
    from casper_core.call import Call

_REBUILT_NAMES = ("node_modules", "__pycache__")
_REBUILT_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG")


def clear(call: Call, checkout: str, ignored: list[str]) -> list[str]:
    """Remove all that is in `checkout`, except those of the paths `ignored` that this returns."""
    top = Path(checkout)
    skipped = {top / ".git", *(top / name for name in ignored)}
    for directory, folders, files in os.walk(top):
        if directory != checkout and ".git" in folders + files:
            raise Failure(f"it holds another repository, {os.path.relpath(directory, top)}")
        folders[:] = [name for name in folders if Path(directory, name) not in skipped]
    kept = [name for name in ignored if not _can_be_rebuilt(top, Path(name))]
    storage.remove(f"{top}/.git")  # first, so that what a kill leaves behind is not taken for work
    _remove_all_but(top, {top / name for name in kept}, {above for name in kept for above in (top / name).parents})
    return kept


def _can_be_rebuilt(top: Path, path: Path) -> bool:
    return any(
        each.name in _REBUILT_NAMES or any(os.path.isfile(top / each / mark) for mark in _REBUILT_MARKS)
        for each in (path, *path.parents[:-1])
    )


def _remove_all_but(directory: Path, kept: set[Path], above_kept: set[Path]) -> None:
    for path in directory.iterdir():
        if path in above_kept:
            _remove_all_but(path, kept, above_kept)
        elif path not in kept:
            storage.remove(str(path))
