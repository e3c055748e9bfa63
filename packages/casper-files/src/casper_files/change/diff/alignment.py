"""Which lines two versions share, in bounded time.

Myers's search finds the shortest diff while few lines differ. Past that, lines that occur once on each side pin the
versions together, and the search runs between the pins. When the budget is spent, what is left counts as replaced:
the diff is longer than it need be, and still right.
"""

from __future__ import annotations

from casper_files.change.diff.runs import shared_ends, shared_prefix

# old[start:end] became new[start:end], as (old start, old end, new start, new end).
Difference = tuple[int, int, int, int]

_DEPTH = 128
_STEPS = 1_500_000


def differences(old: list[str], new: list[str]) -> list[Difference]:
    """The stretches in which `old` and `new` differ, in order."""
    found: list[Difference] = []
    i = j = 0
    for at_old, at_new, length in [*_Search().runs(old, new, pinned=False), (len(old), len(new), 0)]:
        if at_old > i or at_new > j:
            if found and found[-1][1] == i and found[-1][3] == j:
                i, _, j, _ = found.pop()
            found.append((i, at_old, j, at_new))
        i, j = at_old + length, at_new + length
    return found


class _Search:
    """One comparison, with the budget of steps that it has left."""

    def __init__(self) -> None:
        self._steps = _STEPS

    def runs(self, old: list[str], new: list[str], pinned: bool) -> list[tuple[int, int, int]]:
        """Shared runs, in order, as (start in old, start in new, length)."""
        head, tail = shared_ends(old, new)
        a, b = old[head : len(old) - tail], new[head : len(new) - tail]
        middle = [] if set(a).isdisjoint(b) else self._middle(a, b, pinned)
        return [(0, 0, head), *((head + i, head + j, n) for i, j, n in middle), (head + len(a), head + len(b), tail)]

    def _middle(self, a: list[str], b: list[str], pinned: bool) -> list[tuple[int, int, int]]:
        runs: list[tuple[int, int, int]] = []
        i = j = 0
        while i < len(a) and j < len(b) and self._steps > 0:
            runs += self._myers(a, b, i, j)
            i, j = runs[-1][0] + runs[-1][2], runs[-1][1] + runs[-1][2]
            if not pinned and (i < len(a) or j < len(b)):
                pinned = True
                if pins := _pins(a, b):
                    return self._between(a, b, pins)
        return runs

    def _between(self, a: list[str], b: list[str], pins: list[tuple[int, int]]) -> list[tuple[int, int, int]]:
        runs = []
        i = j = 0
        for pin_a, pin_b in [*pins, (len(a), len(b))]:
            if pin_a < i or pin_b < j:
                continue
            if pin_a > i and pin_b > j and self._steps > 0:
                self._steps -= 10
                runs += [(i + x, j + y, n) for x, y, n in self.runs(a[i:pin_a], b[j:pin_b], pinned=True)]
            length = shared_prefix(a, b, pin_a, pin_b)
            runs.append((pin_a, pin_b, length))
            i, j = pin_a + length, pin_b + length
        return runs

    def _myers(self, a: list[str], b: list[str], i: int, j: int) -> list[tuple[int, int, int]]:
        """The runs on the shortest path from (i, j) to the end, or on the one that gets furthest in `_DEPTH` edits."""
        n, m = len(a), len(b)
        # For each number of edits: by diagonal, how far in `a` it got, where its last run began, and from where.
        rounds: list[dict[int, tuple[int, int, int]]] = []
        starts = {i - j: (i, 0)}
        while len(rounds) < _DEPTH and self._steps > 0:
            reached = {}
            for diagonal, (x, parent) in starts.items():
                y = x - diagonal
                length = 0
                while length < 8 and x + length < n and y + length < m and a[x + length] == b[y + length]:
                    length += 1
                if length == 8:
                    length = shared_prefix(a, b, x, y)
                    self._steps -= 8 + length // 64
                reached[diagonal] = (x + length, x, parent)
            rounds.append(reached)
            self._steps -= len(reached)
            if reached.get(n - m, (0,))[0] == n:
                break
            starts = {d + 1: (x + 1, d) for d, (x, _, _) in reached.items() if x < n}
            for d, (x, _, _) in reached.items():
                if x - d < m and x >= starts.get(d - 1, (0,))[0]:
                    starts[d - 1] = (x, d)
        diagonal = max(rounds[-1], key=lambda d: (2 * rounds[-1][d][0] - d, -abs(d - (n - m))))
        runs = []
        for reached in reversed(rounds):
            end, start, parent = reached[diagonal]
            runs.append((start, start - diagonal, end - start))
            diagonal = parent
        return runs[::-1]


def _pins(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """The longest sequence of lines that occur once on each side, in the same order on both."""
    from bisect import bisect_left
    from collections import Counter

    in_a, in_b = Counter(a), Counter(b)
    row_in_b = {line: j for j, line in enumerate(b) if in_b[line] == 1}
    pairs = [(i, row_in_b[line]) for i, line in enumerate(a) if line in row_in_b and in_a[line] == 1]
    tops: list[int] = []
    depths = []
    for _, j in pairs:
        depth = bisect_left(tops, j) if tops and j < tops[-1] else len(tops)
        tops[depth : depth + 1] = [j]
        depths.append(depth)
    chosen: list[tuple[int, int]] = []
    for pair, depth in zip(reversed(pairs), reversed(depths), strict=True):
        if depth == len(tops) - 1 - len(chosen):
            chosen.append(pair)
    return chosen[::-1]
