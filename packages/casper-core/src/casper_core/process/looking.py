"""Seeing each path that some code asks the system about. It is caught at `os`, so that no code can forget to tell."""

from __future__ import annotations

import builtins
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # It is given a function's name, the function, and its arguments, and calls it.
    Watcher = Callable[[str, Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]

LOOKS = [
    *((os, name) for name in ("access", "readlink", "stat", "lstat", "open", "listdir", "scandir")),
    (builtins, "open"),
]


def watch(watcher: Watcher, functions: list[tuple[Any, str]]) -> Callable[[], None]:
    """Pass each call of `functions`, given by owner and name, through `watcher`. Return what ends that."""
    originals = [(owner, name, getattr(owner, name)) for owner, name in functions]
    stand_ins: list[object] = []

    def watched(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args, **options: watcher(name, function, args, options)

    def restore() -> None:
        for owner, name, function in originals:
            if getattr(owner, name) in stand_ins:  # or a later watcher has it
                setattr(owner, name, function)

    for owner, name, function in originals:
        stand_ins.append(watched(name, function))
        setattr(owner, name, stand_ins[-1])
    return restore
