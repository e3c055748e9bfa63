"""Brackets that do not pair."""

from __future__ import annotations

from casper_code.syntax.problem import Problem, line_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_CLOSERS = {ord("("): ord(")"), ord("["): ord("]"), ord("{"): ord("}")}


def unpaired(source: bytes, offsets: Iterable[int]) -> Problem | None:
    """The first fault among the brackets at `offsets`."""
    offsets = list(offsets)
    opened: list[int] = []
    pairs: list[tuple[int, int]] = []
    for offset in offsets:
        if source[offset] in _CLOSERS:
            opened.append(offset)
        elif opened and _CLOSERS[source[opened[-1]]] == source[offset]:
            pairs.append((opened.pop(), offset))
        elif opened and _has_too_few_closers(source[opened[-1]], bytes(source[at] for at in offsets)):
            break
        else:
            # A block that lost its `{` gives its `}` to the block around it, which is indented less.
            shifted = (end for start, end in pairs if source[end] == source[offset] and _shift(source, start, end) > 0)
            return _at(source, next(shifted, offset), "closes nothing")
    if not opened:
        return None
    # A block that lost its `}` takes the next one, which is indented less. Then an outer one seems to be at fault.
    shifted = (start for start, end in pairs if start > opened[-1] and _shift(source, start, end) < 0)
    return _at(source, next(shifted, opened[-1]) if source[opened[-1]] == ord("{") else opened[-1], "is never closed")


def _has_too_few_closers(opener: int, brackets: bytes) -> bool:
    return brackets.count(opener) > brackets.count(_CLOSERS[opener])


def _at(source: bytes, offset: int, fault: str) -> Problem:
    return line_at(source, offset), f"`{source[offset]:c}` {fault}"


def _shift(source: bytes, start: int, end: int) -> int:
    """How much further a `}` that begins a line is indented than the line of its `{`. For other pairs, 0."""
    if source[end] != ord("}"):
        return 0
    opening, closing = (source[max(at - 300, 0) : at].rpartition(b"\n")[2] for at in (start, end))
    if closing.strip() or opening.count(b")") > opening.count(b"("):  # the latter ends a condition of several lines
        return 0
    return len(closing) - (len(opening) - len(opening.lstrip()))
