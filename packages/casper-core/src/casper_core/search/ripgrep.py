"""Searching with ripgrep."""

from __future__ import annotations

import os
import sys

from casper_core.errors import Failure
from casper_core.search.child import Child

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_core.call import Call
    from casper_core.search.pattern import Pattern
    from casper_core.search.scope import Scope

_FILES_A_RUN = 200


class Declined(Exception):
    """ripgrep cannot do this search: it did not start, or does not take the pattern. The built-in search may."""


def installed(call: Call) -> str | None:
    """The program, if it may be used. A relative directory in PATH would run whatever the project calls `rg`."""
    for directory in [] if call.settings.jailed else os.environ.get("PATH", "").split(os.pathsep):
        program = os.path.join(directory, "rg")
        if os.path.isabs(program) and os.access(program, os.X_OK) and os.path.isfile(program):
            return program
    return None


def files(program: str, scope: Scope, take: Callable[[list[str]], None]) -> None:
    """Hand the scope's regular files to `take`, some at a time."""
    unfinished = b""

    def split(data: bytes) -> None:
        nonlocal unfinished
        whole, _, unfinished = (unfinished + data).rpartition(b"\0")
        if whole:
            take(scope.select(os.fsdecode(b"\0" + whole).split("\0" + scope.root)[1:]))

    _run([program, "--files", *_walk_options(scope)], scope, split)


class Ripgrep:
    def __init__(self, program: str, scope: Scope, pattern: Pattern) -> None:
        self._scope = scope
        self._argv = [program, "--with-filename", "--no-heading", "--regexp", pattern.for_ripgrep()]
        self._argv += ["--ignore-case"] * pattern.ignore_case + ["--crlf"] * pattern.crlf

    def count(self, counts: dict[str, int]) -> None:
        """Fill in how many lines match in each text file under the root."""

        def take(path: str, fields: bytes) -> None:
            if self._scope.select([path]):
                counts[path] = int(fields)

        self._records(["--count", *_walk_options(self._scope)], take)

    def count_in(self, path: str) -> int:
        counts: dict[str, int] = {}
        self._records(["--count", "--text", "--", self._scope.root + path], lambda _, n: counts.update({path: int(n)}))
        return counts.get(path, 0)

    def place(self, paths: list[str], most: int, places: dict[str, list[tuple[int, int]]]) -> None:
        """Fill in the line and the byte within it of each file's first matches."""

        def take(path: str, fields: bytes) -> None:
            line, *column, _ = fields.split(b":", 2)  # an empty match at the end of a file gets no column
            places.setdefault(path, []).append((int(line), int(b"".join(column) or sys.maxsize) - 1))

        options = ["--line-number", "--column", "--text", "--max-columns=1", f"--max-count={most}", "--"]
        for start in range(0, len(paths), _FILES_A_RUN):
            self._records(options + [self._scope.root + path for path in paths[start : start + _FILES_A_RUN]], take)

    def _records(self, options: list[str], take: Callable[[str, bytes], None]) -> None:
        """Each is a path, a NUL, some fields and a newline. The path may hold newlines too."""
        unfinished = b""

        def split(data: bytes) -> None:
            nonlocal unfinished
            data, start = unfinished + data, 0
            while (middle := data.find(b"\0", start)) >= 0 and (end := data.find(b"\n", middle)) >= 0:
                take(os.fsdecode(data[start:middle]).removeprefix(self._scope.root), data[middle + 1 : end])
                start = end + 1
            unfinished = data[start:]

        _run(self._argv + options, self._scope, split)


def _walk_options(scope: Scope) -> list[str]:
    options = ["--hidden", "--glob=!.git", "--no-ignore-messages"]
    if scope.rules is None:
        options.append("--no-ignore")
    elif not scope.rules.in_repository:
        options += ["--no-require-git", "--no-ignore-global"]
    if scope.glob and scope.glob.names:  # as a type, because a --glob would override the ignore rules
        options += [*(f"--type-add=wanted:{name}" for name in scope.glob.names), "--type=wanted"]
    if scope.glob and scope.glob.depth:
        options.append(f"--max-depth={scope.glob.depth}")
    return [*options, "--", scope.root]


def _run(argv: list[str], scope: Scope, take: Callable[[bytes], None]) -> None:
    complaints: list[str] = []

    def complain(line: str) -> None:
        line = line.removeprefix("rg: ")
        if line.startswith(scope.root) and "(os error" in line:
            scope.skip(line.removeprefix(scope.root).partition(": ")[0], line)
        elif len(complaints) < 10:
            complaints.append(line)

    try:
        child = Child([argv[0], "--no-config", "--null", "--color=never", *argv[1:]])
    except (OSError, ValueError) as error:
        raise Declined(str(error)) from None
    answered = False
    with child:
        for data in child.output(complain):
            answered = True
            take(data)
    if child.status in (0, 1) or (child.status == 2 and (answered or scope.problems) and not complaints):
        return
    if complaints and complaints[0].startswith("No files were searched"):
        return
    if answered:
        raise Failure(f"ripgrep failed in the middle of the search (status {child.status}) {' '.join(complaints)}")
    raise Declined("\n".join(complaints))
