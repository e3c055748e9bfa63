"""The primitive `fs.find`: files by name."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.deadline import Deadline
from casper_files.search.scope import Scope
from casper_files.search.walk import list_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NotRequired, TypedDict

    from casper_core.call import Call

    class Found(TypedDict):
        """The result of a search by name. lua/types/searching.lua describes the fields."""

        paths: list[str]
        total: int
        unreadable: int
        problems: list[str]
        skipped_ignored: bool
        timed_out: bool
        searched: NotRequired[int | None]
        hints: NotRequired[list[str]]


def find(
    call: Call,
    glob: str = "",
    *,
    path: str = "",
    limit: int = 1000,
    ignored: bool = False,
    explain: bool = False,
    seconds: float = 20,
) -> Found:
    if limit < 1:
        raise Failure("`limit` must be at least 1")
    deadline = Deadline(seconds)
    scope = Scope(call, path, glob, ignored)
    files = list_files(scope, limit, deadline)
    found: Found = {
        "unreadable": len(scope.problems),
        "problems": scope.first_problems(),
        "paths": [scope.shown(path) for path in files.paths()],
        "total": files.total,
        "skipped_ignored": scope.ignored_some and not files.total,
        "timed_out": files.timed_out,
    }
    if explain and not (files.total or files.timed_out):
        from casper_files.search.near_glob import explain_glob

        found["searched"], found["hints"] = explain_glob(call, path, glob, ignored)
    return found
