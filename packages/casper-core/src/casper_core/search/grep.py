"""Lines by pattern.

A search has two passes. The first only counts matches by file, in whatever order is quickest. The second reads the
lines from the few files that come first by name. So the order is stable and the memory small, however much matches.
"""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.fs.encodings import LATIN_1, UTF_8, WINDOWS_1252
from casper_core.fs.textfile import TextFile
from casper_core.search import ripgrep
from casper_core.search.deadline import Deadline
from casper_core.search.excerpts import excerpts
from casper_core.search.pattern import Pattern
from casper_core.search.scope import Scope
from casper_core.search.survey import Survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.call import Call
    from casper_core.search.builtin import BuiltIn

    Engine = ripgrep.Ripgrep | BuiltIn

_MOST_LINES = 50_000
_MOST_SNIFFED = 200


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
    wanted = Pattern(pattern, literal, ignore_case)
    counts: dict[str, int] = {}
    engines = _engines(call, scope, wanted)
    with Deadline(seconds) as counting:
        for engine in engines:
            if _count(engine, scope, counts):
                break
    paths = sorted(counts)

    found: dict[str, object] = {"total": sum(counts.values()), "total_files": len(paths)}
    lines: list[dict[str, object]] = []
    with Deadline(seconds / 4 if counting.expired else seconds) as reading:
        if not counts and not counting.expired:
            found |= _passed_over(scope, pattern)
        elif counts and not files_only:
            _read(lines, engine, scope, _first(paths, counts, min(limit, _MOST_LINES)), context, width)
    if files_only:
        found["paths"] = [scope.shown(path) for path in paths[:limit]]
    return (
        found
        | scope.report()
        | {"lines": lines, "cut": len(lines) == _MOST_LINES, "timed_out": counting.expired or reading.expired}
    )


def _engines(call: Call, scope: Scope, pattern: Pattern) -> Iterator[Engine]:
    """Those to try, in turn. ripgrep reads only UTF-8 and marked UTF-16."""
    program = ripgrep.installed(call)
    if scope.named:
        with TextFile(scope.root + scope.named, scope.shown(scope.named)) as file:
            if file.encoding is None:
                raise Failure(f"{file.name} is a binary file, and grep searches text; use `shell` with `grep -a`")
            program = program if file.encoding.codec == UTF_8.codec else None
    if program:
        yield ripgrep.Ripgrep(program, scope, pattern)
    from casper_core.search.builtin import BuiltIn

    yield BuiltIn(scope, pattern)


def _count(engine: Engine, scope: Scope, counts: dict[str, int]) -> bool:
    """Whether the engine took the search."""
    try:
        if scope.named and (count := engine.count_in(scope.named)):
            counts[scope.named] = count
        if scope.walks:
            engine.count(counts)
    except ripgrep.Declined:
        return False
    return True


def _first(paths: list[str], counts: dict[str, int], limit: int) -> dict[str, int]:
    """How many matches to take from each file."""
    shares = {}
    for path in paths:
        if limit <= 0:
            break
        shares[path] = min(counts[path], limit)
        limit -= counts[path]
    return shares


def _read(
    lines: list[dict[str, object]], engine: Engine, scope: Scope, shares: dict[str, int], context: int, width: int
) -> None:
    """Add to `lines` one by one, so that a deadline keeps those that were read."""
    places: dict[str, list[tuple[int, int]]] = {}
    try:
        engine.place(list(shares), max(shares.values()), places)
    except ripgrep.Declined as declined:
        raise Failure(f"ripgrep failed: {declined}") from None
    for path, share in shares.items():
        try:
            with TextFile(scope.root + path, path) as file:
                for line in excerpts(file, places.get(path, [])[:share], min(context, _MOST_LINES // 2), width):
                    if len(lines) == _MOST_LINES:
                        return
                    lines.append(line | {"path": scope.shown(path)})
        except (Failure, OSError):
            scope.skip(path, "it changed during the search")


def _passed_over(scope: Scope, pattern: str) -> dict[str, object]:
    """Why a search may have found nothing."""
    survey = Survey(scope)
    kinds = {_kind(scope, path) for path in survey.files(_MOST_SNIFFED)}
    return {
        "skipped_ignored": survey.may_have_ignored(),
        "skipped_binary": "binary" in kinds,
        "skipped_8_bit": "8-bit" in kinds and not pattern.isascii(),
    }


def _kind(scope: Scope, path: str) -> str:
    try:
        with TextFile(scope.root + path, path) as file:
            return "binary" if file.looks_binary else "8-bit" if file.encoding in (LATIN_1, WINDOWS_1252) else "text"
    except Failure:
        return "unreadable"
