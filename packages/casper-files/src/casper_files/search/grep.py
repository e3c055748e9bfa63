"""The primitive `fs.grep`: lines by pattern.

A search has two passes. The first only counts matches by file, in whatever order is quickest. The second reads the
lines from the few files that come first by name. So the order is stable and the memory small, however much matches.
"""

from __future__ import annotations

import sys

from casper_core.errors import Failure
from casper_core.system import encodings
from casper_core.system.deadline import Deadline
from casper_files.search.contents import Contents
from casper_files.search.counts import MatchCounts
from casper_files.search.excerpts import Excerpt, read_lines
from casper_files.search.matcher import Matcher
from casper_files.search.near_glob import explain_glob
from casper_files.search.near_pattern import clues, explain_pattern
from casper_files.search.pattern import Pattern
from casper_files.search.scope import Scope
from casper_files.search.walk import list_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.call import Call
    from casper_files.search.excerpts import Line

_MOST_LINES = 50_000
_MOST_BEYOND = 10


def grep(
    call: Call,
    pattern: str,
    *,
    path: str = "",
    glob: str = "",
    ignore_case: bool = False,
    literal: bool = False,
    multiline: bool = False,
    encoding: str = "",
    context: int = 0,
    before: int | None = None,
    after: int | None = None,
    files_only: bool = False,
    limit: int = 200,
    ignored: bool = False,
    explain: bool = False,
    width: int = 400,
    seconds: float = 20,
) -> dict[str, object]:
    before, after = (min(context if lines is None else lines, _MOST_LINES // 2) for lines in (before, after))
    if limit < 1 or width < 1 or min(context, before, after) < 0:
        raise Failure("`limit` and `width` must be at least 1, and `context`, `before` and `after` at least 0")
    overall = Deadline(seconds)
    scope = Scope(call, path, glob, ignored)
    wanted = Pattern(call, pattern, literal, ignore_case, multiline)
    given = encodings.named(encoding)
    contents, matcher = Contents(scope, wanted, given, (0, 0) if files_only else (before, after)), Matcher(wanted)
    if scope.named:
        contents.require_text(scope.named)

    files = list_files(scope, sys.maxsize, Deadline(seconds / 2))  # an endless tree leaves time to search some of it
    counter = MatchCounts(scope, contents, matcher, clues(wanted) if explain else [])
    counter.count(files.paths(), overall)
    counts, timed_out = counter.counts, files.timed_out or counter.timed_out
    paths = sorted(counts)

    lines: list[Line] = []
    if counts and not files_only:
        excerpts = {name: Excerpt(quota, before, after, width) for name, quota in _quotas(paths, counts, limit).items()}
        with Deadline(seconds / 4 if timed_out else seconds) as reading:
            _read(lines, scope, excerpts, read_lines(contents, matcher, excerpts, width))
        timed_out |= reading.expired

    def counted(names: list[str]) -> list[dict[str, object]]:
        return [{"path": scope.shown(name), "matches": counts[name]} for name in names]

    found: dict[str, object] = {
        "total": sum(counts.values()),
        "total_files": len(paths),
        "counts": counted(paths[:limit]),
        "beyond": counted(sorted(paths[limit:], key=counts.__getitem__, reverse=True)[:_MOST_BEYOND]),
        "lines": lines,
        "cut": len(lines) == _MOST_LINES,
        "timed_out": timed_out,
        "unreadable": len(scope.problems),
        "problems": scope.first_problems(),
    }
    if files_only:
        found["paths"] = [scope.shown(name) for name in paths[:limit]]
    if not counts and not timed_out:
        found |= {"skipped_ignored": scope.ignored_some, "skipped_binary": contents.met_binary}
        if explain and files.total:
            found["searched"] = contents.searched
            near = explain_pattern(scope, wanted, given, sorted(counter.suspects))
            found["hints"] = (near or _explain_gaps(scope, contents, counter, files.total)) + _guesses(contents, wanted)
        elif explain:
            found |= {"searched": 0, "hints": explain_glob(call, path, glob, ignored)[1]}
    return found


def _quotas(paths: list[str], counts: dict[str, int], limit: int) -> dict[str, int]:
    """How many matches to take from each file."""
    quotas, limit = {}, min(limit, _MOST_LINES)
    for path in paths:
        if limit <= 0:
            break
        quotas[path] = min(counts[path], limit)
        limit -= counts[path]
    return quotas


def _read(lines: list[Line], scope: Scope, excerpts: dict[str, Excerpt], found: Iterator[tuple[str, Line]]) -> None:
    """Add to `lines` one by one, so that a deadline keeps those that were read."""
    for path, line in found:
        lines.append(line | {"path": scope.shown(path)})
        if len(lines) == _MOST_LINES:
            return
    for path, excerpt in excerpts.items():
        if not excerpt.matches:
            scope.skip(path, "it changed during the search")


def _guesses(contents: Contents, pattern: Pattern) -> list[str]:
    if not (pattern.names_wide and (count := len(contents.guessed))):
        return []
    return [f"the encoding of {count} file{'s' * (count > 1)} had to be guessed; give `encoding` if you know it"]


def _explain_gaps(scope: Scope, contents: Contents, counter: MatchCounts, files: int) -> list[str]:
    """Hints on where the text may yet be, for when nothing nearly matched."""
    hints = []
    if counter.sifted < files:
        hints.append(f"near misses were looked for only in the first {counter.sifted} files")
    if contents.packed and (advice := contents.how_to_search(first := min(contents.packed))):
        others = len(contents.packed) - 1
        hints.append(f"{scope.shown(first)} {f'and {others} more are' if others else 'is'} compressed; {advice}")
    return hints
