"""Matching batches of passages, by whichever engine takes the pattern."""

from __future__ import annotations

from casper_files.search import ripgrep
from casper_files.search.builtin import BuiltIn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import TypeVar

    from casper_core.call import Call
    from casper_files.search.contents import Passage
    from casper_files.search.pattern import Extent, Pattern

    T = TypeVar("T")

BATCH_BYTES = 8 << 20  # enough to repay starting ripgrep


class Matcher:
    """One pattern's engine: ripgrep until it refuses, and then the built-in one."""

    def __init__(self, call: Call, pattern: Pattern) -> None:
        self.pattern = pattern
        # A batch is one stream to ripgrep, in which a multiline match could run from one file into the next.
        program = None if pattern.multiline else ripgrep.installed()
        self._engine = ripgrep.Ripgrep(call, program, pattern) if program else BuiltIn(pattern)

    def count(self, batch: list[Passage]) -> Iterator[tuple[Passage, int]]:
        return self._ask(batch, lambda texts: self._engine.count(texts))

    def locate(self, batch: list[Passage], width: int) -> Iterator[tuple[Passage, Iterator[Extent]]]:
        """The matches in each passage. In a line of up to `width` bytes, a match may be placed at its start."""
        return self._ask(batch, lambda texts: self._engine.locate(texts, width))

    def _ask(self, batch: list[Passage], ask: Callable[[list[bytes]], Iterator[T]]) -> Iterator[tuple[Passage, T]]:
        texts = [text for _, text, _ in batch]
        try:
            answers = ask(texts)
        except ripgrep.Refused:
            self._engine = BuiltIn(self.pattern)
            answers = ask(texts)
        return zip(batch, answers, strict=True)


def batches(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    """The passages in lists of about BATCH_BYTES. The last may be empty, so a bad pattern fails even with no file."""
    batch, size = [], 0
    for passage in passages:
        batch.append(passage)
        if (size := size + len(passage[1])) >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch
