"""Why a glob matched no file: the directories that it does match, and the like globs that would have."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.system.deadline import Deadline
from casper_files.search.glob.matcher import Glob
from casper_files.search.scope import Scope
from casper_files.search.walk import top, walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.call import Call

_SECONDS = 2
_MOST_NAMED = 3


def explain_glob(call: Call, path: str, glob: str, ignored: bool) -> tuple[int | None, list[str]]:
    """How many files are under `path`, if `glob` looked there and they were counted in time; and hints."""
    scope = Scope(call, path, "", ignored)
    glob = os.path.expanduser(glob).removeprefix(scope.root)
    if not glob or glob.startswith(("/", "../")):
        return None, []
    files: list[str] = []
    directories: list[str] = []
    with Deadline(_SECONDS) as listing:
        for directory, paths in walk(scope, top(scope)):
            directories.append(directory[:-1])
            files += paths
    total = None if listing.expired else len(files)
    if not glob.startswith("!"):
        with Deadline(_SECONDS):
            return total, _directory_hints(scope, glob, directories[1:]) or _variant_hints(scope, glob, files)
    return total, []


def _directory_hints(scope: Scope, glob: str, directories: list[str]) -> list[str]:
    name = glob.rstrip("/")
    if name.endswith("*") and not name.rpartition("/")[2].strip("*"):  # `src/*` asks for no directory by name
        return []
    if not (found := sorted(filter(Glob(name).matches, directories))):
        return []
    named = ", ".join(scope.shown(directory) + "/" for directory in found[:_MOST_NAMED])
    more = f" and {len(found) - _MOST_NAMED} more" if len(found) > _MOST_NAMED else ""
    beneath = f"{name}/**" if "/" in name else f"**/{name}/**"
    return [f"a glob selects files, and this one matches only directories: {named}{more}; use glob={beneath}"]


def _variant_hints(scope: Scope, glob: str, files: list[str]) -> list[str]:
    for variant in _variants(glob):
        try:
            if found := min(filter(Glob(variant).matches, files), default=None):
                return [f"glob={variant} would match {scope.shown(found)}"]
        except Failure:
            continue
    matches = Glob(glob.lower()).matches
    found = min((file for file in files if matches(file.lower())), default=None)
    return [f"{scope.shown(found)} differs only in case"] if found else []


def _variants(glob: str) -> Iterator[str]:
    """The globs that may have been meant, the likeliest first."""
    directory, slash, name = glob.removeprefix("./").rpartition("/")
    choices = glob.replace(",", " ").replace("|", " ").split()
    if len(choices) > 1 and "{" not in glob:  # *.c,*.h
        yield "{" + ",".join(choices) + "}"
    if slash and not directory.startswith("**"):  # migrations/*.sql, for db/migrations/1.sql
        yield f"**/{directory}/{name}"
    if slash and not directory.endswith("**"):  # src/*.py, for src/app/main.py
        yield f"{directory}/**/{name}"
    if name.strip("*") and not (name.startswith("*") and name.endswith("*")) and "*." not in name:  # models, or .py
        yield f"{directory}{slash}*{name.strip('*')}*"
