"""The first pass of `grep`: how many matches each file has."""

from __future__ import annotations

import os
import time
from itertools import groupby

from casper_core.errors import Failure
from casper_core.system.deadline import Deadline
from casper_files.search import engine
from casper_files.search.contents import Passage
from casper_files.search.expression.sieve import holds_any
from casper_files.search.matcher import batches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from casper_files.search.contents import Contents
    from casper_files.search.matcher import Matcher
    from casper_files.search.scope import Scope

    # What one process found: counts, suspects, problems and whether time ran out; then what its `Contents` met.
    Part = tuple[tuple[dict[str, int], set[str], dict[str, str], bool], tuple[int, bool, list[str], set[str]]]

MOST_SUSPECTS = 10_000  # the files in which clues are looked for, since that doubles a search's work
_PARALLEL_FROM = 256  # files
_PARALLEL_BYTES = 8 << 20
_TASKS = 1024


class MatchCounts:
    """The matches in each file. Until there is one, files with any of the `clues` are noted as `suspects`."""

    def __init__(self, scope: Scope, contents: Contents, matcher: Matcher, clues: list[bytes]) -> None:
        self.counts: dict[str, int] = {}
        self.suspects: set[str] = set()
        self.sifted = 0  # how many of the first files the suspects come from
        self.timed_out = False
        self._scope = scope
        self._contents = contents
        self._matcher = matcher
        self._clues = clues
        self._last_suspect = ""

    def count(self, paths: list[str], overall: Deadline) -> None:
        """Count in `paths`, which are sorted."""
        self.sifted = min(len(paths), MOST_SUSPECTS)
        self._last_suspect = paths[self.sifted - 1] if paths else ""
        if not self._is_much(paths):
            self._count(paths, overall)
            return
        from casper_core.process.parallel import run_in_parallel

        contents, step = self._contents, len(paths) // _TASKS + 1

        def work(tasks: Iterator[int]) -> Part:
            self._count((path for task in tasks for path in paths[task * step : (task + 1) * step]), overall)
            found = self.counts, self.suspects, self._scope.problems, self.timed_out
            return found, (contents.searched, contents.met_binary, contents.packed, contents.guessed)

        _, *forks = run_in_parallel(len(paths) // step + 1, work)  # this process's own part is in place already
        for (counts, suspects, problems, timed_out), (searched, met_binary, packed, guessed) in forks:
            self.counts |= counts
            self.suspects |= suspects
            contents.searched += searched
            contents.met_binary |= met_binary
            contents.packed += packed
            contents.guessed |= guessed
            self._scope.problems |= problems
            self.timed_out |= timed_out

    def _count(self, paths: Iterable[str], overall: Deadline) -> None:
        seconds = overall.seconds_left()
        with Deadline(seconds) as deadline:
            # Reading stops a little early, so that there is time to match the last batch.
            passages = self._candidates(paths, time.monotonic() + seconds * 0.95)
            (self._count_across if self._matcher.pattern.multiline else self._count_lines)(passages)
        self._contents.close()
        self.timed_out |= deadline.expired

    def _count_lines(self, passages: Iterator[Passage]) -> None:
        def count(passage: Passage, candidates: bytes) -> int:
            if not candidates.isascii() and (decoded := self._contents.decode(passage)) is not passage:
                candidates = decoded.data
            return engine.count_lines(self._matcher.pattern, candidates) if candidates else 0

        for batch in batches(passages):
            for passage, found in zip(batch, self._matcher.each(batch, count), strict=True):
                self._add(passage, found)

    def _count_across(self, passages: Iterator[Passage]) -> None:
        for path, of_file in groupby(passages, lambda passage: passage.path):
            try:
                for passage, spans in engine.match_across(self._matcher.pattern, map(self._contents.decode, of_file)):
                    self._add(passage, len(spans))
            except Failure as error:
                self._scope.skip(path, error)

    def _add(self, passage: Passage, found: int) -> None:
        if passage.number == 1:
            self.counts.pop(passage.path, None)
        if found:
            self.counts[passage.path] = self.counts.get(passage.path, 0) + found

    def _candidates(self, paths: Iterable[str], until: float) -> Iterator[Passage]:
        """The passages that are worth matching. Looking for a word costs less than handing the text to an engine."""
        pattern, contents = self._matcher.pattern, self._contents
        for path in paths:
            if time.monotonic() > until:
                self.timed_out = True
                return
            suspect = self._clues and not self.counts and path <= self._last_suspect
            for passage in contents.passages(path, self._has_clue if suspect else pattern.could_match, counting=True):
                if suspect:
                    self.suspects.add(path)
                if pattern.multiline or pattern.could_match(passage.data):
                    # So that the files which are said to be guessed do not depend on what ripgrep rules out.
                    yield contents.decode(passage) if pattern.names_wide else passage
                elif passage.number == 1:
                    yield Passage(path, b"", 1)

    def _has_clue(self, data: bytes) -> bool:
        return not self._clues[0] or holds_any(data.lower(), self._clues)

    def _is_much(self, paths: list[str]) -> bool:
        """Whether the files are worth dividing between cores."""
        if not 1 < len(paths) < _PARALLEL_FROM:
            return len(paths) > 1
        try:
            return sum(os.lstat(self._scope.root + path).st_size for path in paths) > _PARALLEL_BYTES
        except OSError:  # which reading will report
            return False
