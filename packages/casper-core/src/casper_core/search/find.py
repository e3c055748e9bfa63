"""Files by name."""

from __future__ import annotations

import time

from casper_core.errors import Failure
from casper_core.search.scope import Scope
from casper_core.search.walk import top, walk
from casper_core.system.deadline import Deadline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.call import Call
    from casper_core.search.walk import Pending

# With this many directories still to enter, the tree is worth sharing between cores, and splits evenly enough.
_WORTH_SHARING = 256


def find(
    call: Call, glob: str = "", *, path: str = "", limit: int = 1000, ignored: bool = False, seconds: float = 20
) -> dict[str, object]:
    if limit < 1:
        raise Failure("`limit` must be at least 1")
    ends = time.monotonic() + seconds
    scope = Scope(call, path, glob, ignored)
    first, pending = _First(limit), top(scope)
    first.take([scope.named] if scope.named else [])
    with Deadline(seconds) as deadline:
        for files, links in walk(scope, pending):
            first.take(files + links)
            if len(pending) >= _WORTH_SHARING:
                break
    timed_out = deadline.expired or (bool(pending) and _finish_on_every_core(scope, pending, first, ends))
    return scope.report() | {
        "paths": [scope.shown(path) for path in first.paths()],
        "total": first.total,
        "skipped_ignored": scope.ignored_some and not first.total,
        "timed_out": timed_out,
    }


def _finish_on_every_core(scope: Scope, pending: Pending, first: _First, ends: float) -> bool:
    """Whether the time ran out."""
    from casper_core.process.parallel import share

    def work(tasks: Iterator[int]) -> tuple[list[str], int, bool, dict[str, str], bool]:
        part = _First(first.limit)
        with Deadline(ends - time.monotonic()) as deadline:
            for task in tasks:
                for files, links in walk(scope, [pending[task]]):
                    if files or links:
                        part.take(files + links)
        return part.paths(), part.total, scope.ignored_some, scope.problems, deadline.expired

    timed_out = False
    for paths, total, ignored_some, problems, expired in share(len(pending), work):
        first.take(paths)
        first.total += total - len(paths)
        scope.ignored_some |= ignored_some
        scope.problems |= problems
        timed_out |= expired
    return timed_out


class _First:
    """The first `limit` paths in sorted order, of any number that arrive in none."""

    def __init__(self, limit: int) -> None:
        self.total = 0
        self.limit = limit
        self._kept: list[str] = []
        self._last: str | None = None

    def take(self, paths: list[str]) -> None:
        self.total += len(paths)
        last = self._last
        self._kept += paths if last is None else [path for path in paths if path < last]
        if len(self._kept) > 2 * self.limit:
            self._kept = self.paths()
            self._last = self._kept[-1]

    def paths(self) -> list[str]:
        return sorted(self._kept)[: self.limit]
