"""How far two sequences agree, found by comparing slices, which runs at the speed of C."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence


def shared_prefix(a: Sequence[object], b: Sequence[object], i: int = 0, j: int = 0) -> int:
    """How many items are equal from `a[i]` and `b[j]` on."""
    return _gallop(lambda start, end: a[i + start : i + end] == b[j + start : j + end], min(len(a) - i, len(b) - j))


def shared_ends(a: Sequence[object], b: Sequence[object]) -> tuple[int, int]:
    """How many items are equal at the start, and how many of the rest at the end."""
    head, i, j = shared_prefix(a, b), len(a), len(b)
    return head, _gallop(lambda start, end: a[i - end : i - start] == b[j - end : j - start], min(i, j) - head)


def _gallop(agree: Callable[[int, int], bool], most: int) -> int:
    """The length of the longest prefix, up to `most`, on which `agree(start, end)` holds, in doubling steps."""
    done, step = 0, 1
    while step:
        if done + step <= most and agree(done, done + step):
            done += step
            step = min(step * 2, 1 << 16)
        else:
            step //= 2
    return done
