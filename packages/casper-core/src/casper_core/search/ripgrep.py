"""Searching the contents of files with ripgrep."""

from __future__ import annotations

import os
import sys

from casper_core.errors import Failure
from casper_core.process.child import Child
from casper_core.process.programs import find_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.search.excerpts import MatchPosition
    from casper_core.search.pattern import Pattern
    from casper_core.search.scope import Scope

_FILES_A_RUN = 200


class Installed:
    """The ripgrep on PATH, as one call may run it."""

    def __init__(self, call: Call, path: str) -> None:
        self._call = call
        self._path = path

    def start(self, arguments: list[str]) -> Child:
        return Child(self._call, [self._path, *arguments])


def installed(call: Call) -> Installed | None:
    """The program, if it may be used. A relative directory in PATH would run whatever the project calls `rg`."""
    path = ":".join(filter(os.path.isabs, os.environ.get("PATH", "").split(":")))
    program = find_program("rg", path) if path and not call.settings.jailed else None
    return Installed(call, program) if program else None


class Ripgrep:
    """One search by ripgrep: it counts the matches in every file, then locates those that will be shown."""

    def __init__(self, program: Installed, scope: Scope, pattern: Pattern) -> None:
        self._program = program
        self._scope = scope
        self._common = ["--no-config", "--null", "--color=never", "--with-filename", "--no-heading"]
        if pattern.ignore_case:
            self._common.append("--ignore-case")
        if pattern.crlf:
            self._common.append("--crlf")
        self._regexp = ["--regexp", pattern.for_ripgrep()]

    def start_count(self, also: str | None, zeros: bool) -> Child:
        """Start counting the lines that match the pattern, or `also`. With `zeros` it names files that have none."""
        scope = self._scope
        options = ["--count"]
        if zeros:
            options.append("--include-zero")
        if also:
            options += ["--regexp", also]
        options += self._regexp
        if not scope.walks:
            return self._program.start([*self._common, *options, "--text", "--", scope.root + (scope.named or "")])
        return self._program.start([*self._common, *options, *_walk_options(scope), "--", scope.root])

    def counts(self, child: Child) -> tuple[dict[str, int], set[str]]:
        """The files that have matched so far, and all that it has named. One with a zero byte is in neither."""
        root = self._scope.root
        # Nearly every count is 0, and splitting at those is far quicker than reading each record.
        output = os.fsdecode(child.output())
        none = "0\r\n" if output.endswith("\r\n") else "0\n"
        runs = (output + root)[len(root) :].split("\0" + none + root)
        counts, searched = {}, set(runs)
        for run in [run for run in runs if "\0" in run]:
            path, *records = run.split("\0")
            for record in records:
                count, ended, following = record.partition("\n")
                if ended and int(count):
                    counts[path] = int(count)
                searched.add(path := following.removeprefix(root))
        return counts, searched.union(counts) - {""}

    def report_unreadable(self, child: Child) -> bool:
        """Note the paths that it could not read, as in `rg: /a/b: Permission denied (os error 13)`. True if any."""
        lines = [line.removeprefix("rg: ") for line in os.fsdecode(child.errors()).split("\n")]
        lines = [line for line in lines if line.startswith(self._scope.root) and " (os error" in line]
        for line in lines:
            self._scope.skip(line.partition(": ")[0], line.partition(" (os error")[0])
        return bool(lines)

    def find_positions(self, paths: list[str], most: int, positions: dict[str, list[MatchPosition]]) -> None:
        """Fill in where each file's first matches are."""
        root = self._scope.root
        options = [*self._regexp, "--line-number", "--column", "--byte-offset", "--text", "--max-columns=1"]
        options += [f"--max-count={most}", "--"]
        for first in range(0, len(paths), _FILES_A_RUN):
            files = [root + path for path in paths[first : first + _FILES_A_RUN]]
            with self._program.start(self._common + options + files) as child:
                if (status := child.wait()) not in (0, 1, 2):
                    raise Failure(f"ripgrep failed in the middle of the search (status {status})")
                data, start = child.output(), 0
            # Each record is a path, a NUL, some fields and a newline. The path may hold newlines too.
            while (middle := data.find(b"\0", start)) >= 0 and (end := data.find(b"\n", middle)) >= 0:
                # An empty match at the very end has no column.
                line, *column, offset, _ = data[middle + 1 : end].split(b":", 3)
                position = int(line), int(b"".join(column) or sys.maxsize) - 1, int(offset)
                positions.setdefault(os.fsdecode(data[start:middle]).removeprefix(root), []).append(position)
                start = end + 1


def _walk_options(scope: Scope) -> list[str]:
    options = ["--hidden", "--glob=!.git", "--no-ignore-messages"]
    if scope.rules is None:
        options.append("--no-ignore")
    elif not (scope.rules.repository or os.path.lexists(scope.root + ".git")):
        options += ["--no-require-git", "--no-ignore-global"]
    if scope.glob and scope.glob.names:  # as a type, because a --glob would override the ignore rules
        options += [*(f"--type-add=wanted:{name}" for name in scope.glob.names), "--type=wanted"]
    if scope.glob and scope.glob.depth:
        options.append(f"--max-depth={scope.glob.depth}")
    return options
