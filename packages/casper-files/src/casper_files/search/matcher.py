"""Matching batches of passages, with ripgrep to rule lines out once the engine proves slow without it."""

from __future__ import annotations

from casper_core.system.deadline import Deadline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import TypeVar

    from casper_files.search.contents import Passage
    from casper_files.search.pattern import Pattern

    T = TypeVar("T")

BATCH_BYTES = 16 << 20  # enough to repay starting ripgrep
START_SECONDS, BYTES_A_SECOND = 0.02, 300e6  # about what ripgrep would take


class Matcher:
    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern
        self._slow = not START_SECONDS
        self._has_ripgrep = True

    def each(self, batch: list[Passage], match: Callable[[Passage, bytes], T]) -> Iterator[T]:
        """What `match` gives for each passage and those of its lines that may match. One try may be broken off."""
        done: list[T] = []
        if self._has_ripgrep and not self._slow:
            with Deadline(START_SECONDS + sum(len(passage.data) for passage in batch) / BYTES_A_SECOND) as deadline:
                for passage in batch:
                    done.append(match(passage, passage.data))
            self._slow = deadline.expired
        yield from done
        if rest := batch[len(done) :]:
            yield from map(match, rest, self._narrowed([passage.data for passage in rest]))

    def _narrowed(self, texts: list[bytes]) -> list[bytes]:
        from casper_files.search import ripgrep

        try:
            return ripgrep.narrow(self.pattern.call, self.pattern.tree, texts) if self._has_ripgrep else texts
        except ripgrep.Refused:
            self._has_ripgrep = False
            return texts


def batches(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    """The passages in lists that grow to about BATCH_BYTES, since the first few may be all that is needed."""
    batch, size, most = [], 0, BATCH_BYTES // 128
    for passage in passages:
        batch.append(passage)
        if (size := size + len(passage.data)) >= most:
            yield batch
            batch, size, most = [], 0, min(4 * most, BATCH_BYTES)
    if batch:
        yield batch
