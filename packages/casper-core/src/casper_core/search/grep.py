"""The primitive `fs.grep`: lines by pattern.

A search has two passes. The first only counts matches by file, in whatever order is quickest. The second reads the
lines from the few files that come first by name. So the order is stable and the memory small, however much matches.
"""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.fs.textfile import TextFile
from casper_core.search.counts import MatchCounts
from casper_core.search.excerpts import excerpts
from casper_core.search.pattern import Pattern
from casper_core.search.scope import Scope
from casper_core.system.deadline import Deadline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.search.excerpts import MatchPosition

_MOST_LINES = 50_000


def grep(
    call: Call,
    pattern: str,
    *,
    path: str = "",
    glob: str = "",
    ignore_case: bool = False,
    literal: bool = False,
    context: int = 0,
    files_only: bool = False,
    limit: int = 200,
    ignored: bool = False,
    width: int = 400,
    seconds: float = 20,
) -> dict[str, object]:
    if limit < 1 or width < 1 or context < 0:
        raise Failure("`limit` and `width` must be at least 1, and `context` at least 0")
    scope = Scope(call, path, glob, ignored)
    counter = MatchCounts(call, scope, Pattern(pattern, literal, ignore_case))
    with Deadline(seconds) as counting:
        counter.count()
    counts = counter.counts
    paths = sorted(counts)

    found: dict[str, object] = {"total": sum(counts.values()), "total_files": len(paths)}
    lines: list[dict[str, object]] = []
    with Deadline(seconds / 4 if counting.expired else seconds) as reading:
        if not counts and not counting.expired:
            found |= {
                "skipped_ignored": scope.ignored_some or (counter.unchecked and scope.reader.met_rules),
                "skipped_binary": counter.built_in.met_binary,
            }
        elif counts and not files_only:
            _read(lines, counter, scope, _first(paths, counts, min(limit, _MOST_LINES)), context, width)
    found["unchecked"] = counter.unchecked
    if files_only:
        found["paths"] = [scope.shown(path) for path in paths[:limit]]
    return (
        found
        | scope.report()
        | {"lines": lines, "cut": len(lines) == _MOST_LINES, "timed_out": counting.expired or reading.expired}
    )


def _first(paths: list[str], counts: dict[str, int], limit: int) -> dict[str, int]:
    """How many matches to take from each file."""
    quotas = {}
    for path in paths:
        if limit <= 0:
            break
        quotas[path] = min(counts[path], limit)
        limit -= counts[path]
    return quotas


def _read(
    lines: list[dict[str, object]], counter: MatchCounts, scope: Scope, quotas: dict[str, int], context: int, width: int
) -> None:
    """Add to `lines` one by one, so that a deadline keeps those that were read."""
    positions: dict[str, list[MatchPosition]] = {}
    counter.find_positions(list(quotas), max(quotas.values()), positions)
    for path, quota in quotas.items():
        if path not in positions:
            scope.skip(path, "it changed during the search")
        try:
            with TextFile(scope.root + path, path) as file:
                for line in excerpts(file, positions.get(path, [])[:quota], min(context, _MOST_LINES // 2), width):
                    if len(lines) == _MOST_LINES:
                        return
                    lines.append(line | {"path": scope.shown(path)})
        except (Failure, OSError):
            scope.skip(path, "it changed during the search")
