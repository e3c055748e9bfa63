"""Files by name."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.search.deadline import Deadline
from casper_core.search.scope import Scope
from casper_core.search.walk import walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call


def find(
    call: Call, glob: str = "", *, path: str = "", limit: int = 1000, ignored: bool = False, seconds: float = 20
) -> dict[str, object]:
    if limit < 1:
        raise Failure("`limit` must be at least 1")
    scope = Scope(call, path, glob, ignored)
    first = _First(limit)
    with Deadline(seconds) as deadline:
        if scope.named:
            first.take([scope.named])
        for files, links in walk(scope):
            if files or links:
                first.take(files + links)
    return scope.report() | {
        "paths": [scope.shown(path) for path in first.paths()],
        "total": first.total,
        "skipped_ignored": scope.ignored_some and not first.total,
        "timed_out": deadline.expired,
    }


class _First:
    """The first `limit` paths in sorted order, of any number that arrive in none."""

    def __init__(self, limit: int) -> None:
        self.total = 0
        self._limit = limit
        self._kept: list[str] = []
        self._last: str | None = None

    def take(self, paths: list[str]) -> None:
        self.total += len(paths)
        last = self._last
        self._kept += paths if last is None else [path for path in paths if path < last]
        if len(self._kept) > 2 * self._limit:
            self._kept = self.paths()
            self._last = self._kept[-1]

    def paths(self) -> list[str]:
        return sorted(self._kept)[: self._limit]
