"""The first pass of `grep`: how many matches each file has."""

from __future__ import annotations

import os
import time

from casper_core.system.deadline import Deadline
from casper_files.search.matcher import BATCH_BYTES, batches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from casper_files.search.contents import Contents, Passage
    from casper_files.search.matcher import Matcher
    from casper_files.search.scope import Scope

    # What one process found: counts, suspects, problems and whether time ran out; then what its `Contents` met.
    Part = tuple[tuple[dict[str, int], set[str], dict[str, str], bool], tuple[int, bool, list[str]]]

MOST_SUSPECTS = 10_000  # the files in which clues are looked for, since that doubles a search's work
_PARALLEL_FROM = 256  # files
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
            return found, (contents.searched, contents.met_binary, contents.packed)

        _, *forks = run_in_parallel(len(paths) // step + 1, work)  # this process's own part is in place already
        for (counts, suspects, problems, timed_out), (searched, met_binary, packed) in forks:
            self.counts |= counts
            self.suspects |= suspects
            contents.searched += searched
            contents.met_binary |= met_binary
            contents.packed += packed
            self._scope.problems |= problems
            self.timed_out |= timed_out

    def _count(self, paths: Iterable[str], overall: Deadline) -> None:
        seconds = overall.seconds_left()
        with Deadline(seconds) as deadline:
            # Reading stops a little early, so that there is time to match the last batch.
            for batch in batches(self._candidates(paths, time.monotonic() + seconds * 0.95)):
                for (path, _, _), count in self._matcher.count(batch):
                    if count:
                        self.counts[path] = self.counts.get(path, 0) + count
        self.timed_out |= deadline.expired

    def _candidates(self, paths: Iterable[str], until: float) -> Iterator[Passage]:
        """The passages that are worth matching. Looking for a word costs less than handing the text to an engine."""
        could_match = self._matcher.pattern.could_match
        for path in paths:
            if time.monotonic() > until:
                self.timed_out = True
                return
            suspect = self._clues and not self.counts and path <= self._last_suspect
            wanted = self._has_clue if suspect else could_match
            # A file that was named is likely to match and may be huge, so it is not read ahead to see.
            for passage in self._contents.passages(path, None if path == self._scope.named else wanted):
                if suspect:
                    self.suspects.add(path)
                if could_match(passage[1]):
                    yield passage

    def _has_clue(self, data: bytes) -> bool:
        return any(map(data.lower().__contains__, self._clues))

    def _is_much(self, paths: list[str]) -> bool:
        """Whether the files are worth dividing between cores."""
        if not 1 < len(paths) < _PARALLEL_FROM:
            return len(paths) > 1
        try:
            return sum(os.lstat(self._scope.root + path).st_size for path in paths) > BATCH_BYTES
        except OSError:  # which reading will report
            return False
