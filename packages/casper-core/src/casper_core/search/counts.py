"""How many lines match in each file of a scope.

Our own walk decides which files count. ripgrep reads ignore rules a little differently from git, follows no link, and
passes over any file with a zero byte, so it is asked which files it searched, and the built-in search takes the rest.
That costs half as much again, so in a large tree whose top shows no such difference in rules, ripgrep's word is taken:
the walk, nearest the top first, stops after MOST_ENTRIES, unless it has met a rule that ripgrep would misread, such as
`*.{a,b}`, or a tracked file that a rule matches.
"""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.fs.textfile import TextFile
from casper_core.search import ripgrep
from casper_core.search.builtin import BuiltIn
from casper_core.search.walk import top, walk
from casper_core.system.encodings import UTF_8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.search.excerpts import MatchPosition
    from casper_core.search.pattern import Pattern
    from casper_core.search.scope import Scope

MOST_ENTRIES = 5000


class MatchCounts:
    """The first pass of a search, and the record of which files ripgrep searched."""

    def __init__(self, call: Call, scope: Scope, pattern: Pattern) -> None:
        self.counts: dict[str, int] = {}
        self.unchecked = False  # whether ripgrep alone chose the files
        self.built_in = BuiltIn(scope, pattern)
        self._scope = scope
        self._pattern = pattern
        self._reachable = (scope.root, os.path.join(os.path.realpath(call.cwd), ""))
        self._files = [scope.named] if scope.named else []
        self._links: list[str] = []
        self._unwalked = walk(scope, top(scope))
        self._searched: set[str] = set()  # by ripgrep

        program = ripgrep.installed(call) if scope.walks or scope.named else None
        if scope.named:
            with TextFile(scope.root + scope.named, scope.shown(scope.named)) as file:
                if not file.searchable:
                    raise Failure(f"{file.name} is a binary file, and grep searches text; use `shell` with `grep -a`")
                if not scope.walks and not (file.encoding and file.encoding.codec == UTF_8.codec):
                    program = None
        self._ripgrep = ripgrep.Ripgrep(program, scope, pattern) if program else None

    def count(self) -> None:
        """Fill in `counts`, so that a deadline keeps what was found."""
        reader = self._scope.reader
        large = self._walk(MOST_ENTRIES) if self._ripgrep else False
        if large and reader.unlike_ripgrep:
            large = self._walk()
        if reader.endless or not (self._ripgrep and self._count_with(self._ripgrep, large)):
            self._pattern.compile()  # a bad one fails even where there is nothing to search
            self._walk()
        for path in [path for path in self._files if path not in self._searched]:
            if count := self.built_in.count(path):
                self.counts[path] = count
        for path in self._links:
            if count := self._count_through(path):
                self.counts[path] = count

    def find_positions(self, paths: list[str], most: int, positions: dict[str, list[MatchPosition]]) -> None:
        """Fill in where each file's first matches are, by the search that counted them."""
        if self._ripgrep:
            self._ripgrep.find_positions([path for path in paths if path in self._searched], most, positions)
        self.built_in.find_positions([path for path in paths if path not in self._searched], most, positions)

    def _walk(self, most: int | None = None) -> bool:
        """Go on with the walk, and say whether it stopped for having seen `most` entries."""
        for files, links in self._unwalked:
            self._files += files
            self._links += links
            if most and self._scope.entries_seen > most:
                return True
        return False

    def _count_with(self, program: ripgrep.Ripgrep, large: bool) -> bool:
        """Whether ripgrep took the pattern and ran to the end."""
        legacy = self._pattern.legacy_bytes()
        try:
            child = program.start_count(legacy, zeros=not large)
        except (OSError, ValueError):
            return False
        with child:
            try:
                status = child.wait()
            finally:  # also at the deadline
                counts, named = program.counts(child)
                files = self._files
                if large:
                    files = self._scope.select("", list(counts)) + ([self._scope.named] if self._scope.named else [])
                # A file that may have matched only a legacy byte is counted again, in its own encoding.
                self._searched = named.difference(counts) if legacy else named
                self.counts = {path: counts[path] for path in files if path in counts and not legacy}
            if not (status in (0, 1) or (status == 2 and (program.report_unreadable(child) or named))):
                self.counts, self._searched = {}, set()
                return False
        if large:
            self.unchecked, self._files, self._links = True, files, []
        return True

    def _count_through(self, link: str) -> int:
        """Only into what the call was allowed to read: a link may lead anywhere."""
        absolute = self._scope.root + link
        if not os.path.isfile(absolute):
            return 0
        target = os.path.realpath(absolute)
        if not target.startswith(self._reachable):
            self._scope.skip(link, "it is a link that leads outside the search; give it as path")
            return 0
        return self.built_in.count(link)
