"""Passing on the parent's trust in the project. Without it, a child runs without the project's guards."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from casper_agents import installed, pi_directory
from casper_core.system import storage

if TYPE_CHECKING:
    from casper_agents.recipe import Recipe

_FLAGS: dict[bool | None, list[str]] = {True: ["--approve"], False: ["--no-approve"], None: []}


def flags(project: str, cwd: str, in_worktree: bool = False) -> list[str]:
    """Pi's flags for an agent of `project`, whose parent works in `cwd`. With none, Pi goes by what it has saved."""
    # The parent's word is about its own project, and a resumed agent may belong to another.
    said = os.environ.get("CASPER_PARENT_TRUST", "") if project == cwd else ""
    trusted = {"1": True, "0": False}.get(said)
    if trusted is None and in_worktree:  # Pi would look up the worktree's path
        trusted = _saved(project)
    return _FLAGS[trusted]


def of_recipe(recipe: Recipe, cwd: str) -> list[str]:
    """`flags`, unless the project's files are ones that a jailed command can write.

    So it is with a worktree, which gets the extensions and skills of a trusted project from the parent's own files.
    """
    if recipe.parent_jail:
        return _FLAGS[False]
    given = flags(recipe.cwd, cwd, bool(recipe.worktree))
    if not recipe.worktree:
        return given
    words = [*_FLAGS[False]]
    if given == _FLAGS[True] and recipe.extensions is None:
        for _, path in installed.extensions_in(Path(recipe.cwd, ".pi")):
            words += ["--extension", path]
    if given == _FLAGS[True] and recipe.skills is None:
        for path in filter(os.path.isdir, (f"{recipe.cwd}/.pi/skills", f"{recipe.cwd}/.agents/skills")):
            words += ["--skill", path]
    return words


def _saved(project: str) -> bool | None:
    """What the person told Pi of the project, or of the nearest directory above it."""
    decisions = storage.read_map(f"{pi_directory()}/trust.json")
    path = Path(project).resolve()
    found = [decisions.get(str(each)) for each in (path, *path.parents)]
    return next((decision for decision in found if isinstance(decision, bool)), None)
