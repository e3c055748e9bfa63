"""The primitive `fs.find`: files by name."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.search.scope import Scope
from casper_core.search.walk import top, walk
from casper_core.system.deadline import Deadline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.call import Call
    from casper_core.search.scope import Unreadable
    from casper_core.search.walk import Pending

    class Found(Unreadable):
        """The result of a search by name. lua/types/reading.lua describes the fields."""

        paths: list[str]
        total: int
        skipped_ignored: bool
        timed_out: bool


# With this many directories still to enter, the tree is worth dividing between cores, and splits evenly enough.
_PARALLEL_FROM = 256


def find(
    call: Call, glob: str = "", *, path: str = "", limit: int = 1000, ignored: bool = False, seconds: float = 20
) -> Found:
    if limit < 1:
        raise Failure("`limit` must be at least 1")
    deadline = Deadline(seconds)
    scope = Scope(call, path, glob, ignored)
    first, pending = _FirstPaths(limit), top(scope)
    first.add([scope.named] if scope.named else [])
    with deadline:
        for files, links in walk(scope, pending):
            first.add(files + links)
            if len(pending) >= _PARALLEL_FROM:
                break
    timed_out = deadline.expired or (bool(pending) and _finish_on_every_core(scope, pending, first, deadline))
    return {
        **scope.report(),
        "paths": [scope.shown(path) for path in first.paths()],
        "total": first.total,
        "skipped_ignored": scope.ignored_some and not first.total,
        "timed_out": timed_out,
    }


def _finish_on_every_core(scope: Scope, pending: Pending, first: _FirstPaths, overall: Deadline) -> bool:
    """Walk the `pending` directories in parallel, and return whether the time ran out."""
    from casper_core.process.parallel import run_in_parallel

    def work(tasks: Iterator[int]) -> tuple[list[str], int, bool, dict[str, str], bool]:
        part = _FirstPaths(first.limit)
        with Deadline(overall.seconds_left()) as deadline:
            for task in tasks:
                for files, links in walk(scope, [pending[task]]):
                    if files or links:
                        part.add(files + links)
        return part.paths(), part.total, scope.ignored_some, scope.problems, deadline.expired

    timed_out = False
    for paths, total, ignored_some, problems, expired in run_in_parallel(len(pending), work):
        first.add(paths)
        first.total += total - len(paths)
        scope.ignored_some |= ignored_some
        scope.problems |= problems
        timed_out |= expired
    return timed_out


class _FirstPaths:
    """The first `limit` paths in sorted order, of any number that arrive in none."""

    def __init__(self, limit: int) -> None:
        self.total = 0
        self.limit = limit
        self._kept: list[str] = []
        self._last: str | None = None

    def add(self, paths: list[str]) -> None:
        self.total += len(paths)
        last = self._last
        self._kept += paths if last is None else [path for path in paths if path < last]
        if len(self._kept) > 2 * self.limit:
            self._kept = self.paths()
            self._last = self._kept[-1]

    def paths(self) -> list[str]:
        return sorted(self._kept)[: self.limit]
