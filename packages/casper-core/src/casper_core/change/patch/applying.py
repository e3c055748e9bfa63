"""Applying hunks to a text. The body says where a hunk can go, and its header chooses among those places."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from itertools import islice

from casper_core.change.diff.runs import shared_ends
from casper_core.change.match import loose
from casper_core.change.match.nearest import nearest
from casper_core.change.match.style import restyle, with_lost_spaces
from casper_core.change.patch.index import Index
from casper_core.change.patch.model import Hunk
from casper_core.change.text import ending_at, ending_of, indent_of, without_ending
from casper_core.errors import Failure
from casper_core.system.text import split_lines

MAX_LINES = 8_000_000
_LISTED = 20
_EXPLAINED = 10

_FOLDS: dict[str, Callable[[str], str]] = {
    "exact": str,
    "endings": lambda text: text.replace("\r\n", "\n"),
    "loose": loose.skeleton,
}


class Placed:
    """The new text, the line in the old one at which each hunk's change starts, and what is worth saying."""

    def __init__(self) -> None:
        self.text = ""
        self.lines: list[int] = []
        self.notes: list[str] = []
        self.problems: list[str] = []


def place(text: str, hunks: list[Hunk], deadline: float) -> Placed:
    if text.count("\n") > MAX_LINES:
        raise Failure(f"it has more than {MAX_LINES:,} lines, too many to patch; use `edit`")
    file, placed = _File(text, deadline), Placed()
    for number, hunk in enumerate(hunks, 1):
        title = f"hunk {number}" + (f" ({hunk.header[:100]})" if hunk.header.strip("@") else "")
        try:
            line, remark = file.take(hunk, explain=len(placed.problems) < _EXPLAINED)
        except Failure as failure:
            placed.problems.append(f"{title} {failure}")
        except TimeoutError:
            placed.problems.append(f"time ran out at {title}; send fewer hunks at once, with true line numbers")
            break
        else:
            placed.lines.append(line)
            if remark:
                placed.notes.append(f"hunk {number} {remark}")
    placed.text = file.result()
    return placed


class _File:
    """Every hunk is matched against the original. A last line that has no ending is lent one meanwhile."""

    def __init__(self, text: str, deadline: float) -> None:
        self._deadline = deadline
        self._ending = ending_at(text, len(text))
        self._lent = self._unended = bool(text) and not text.endswith("\n")
        self._text = text + self._ending * self._lent
        self._lines = split_lines(self._text)
        self._indexes: dict[str, Index] = {}
        self._splices: list[tuple[int, int, list[str]]] = []
        # Two cells a line: the gap before it, and the line. A hunk marks what it rewrites.
        self._taken = bytearray(2 * len(self._lines) + 1)
        self._cursor = self._drift = 0

    def take(self, hunk: Hunk, explain: bool) -> tuple[int, str]:
        """Find a place for `hunk`. Gives the line at which its change starts, and what is worth saying."""
        self._check_time()
        old = [self._ended(line) for line in hunk.old]
        row = self._find(hunk, old, explain) if old else self._insertion(hunk)
        fold = self._fit(row, old)
        found = self._lines[row : row + len(old)]
        new = [self._ended(line) for line in hunk.new]
        if fold != "exact":
            steps = [(mark, self._ended(line)) for mark, line in hunk.steps]
            new = restyle("".join(found), with_lost_spaces(steps, found), self._ending)
        elif not old and self._is_all_crlf() and not any(line.endswith("\r\n") for line in hunk.new):
            new = [without_ending(line) + "\r\n" for line in new]
        head, tail = _context(hunk)
        start, end = row + head, row + len(old) - tail
        if head < len(hunk.steps):
            if self._overlaps(start, end):
                raise Failure(f"changes lines that an earlier hunk changes, at line {start + 1}; join the two")
            self._taken[2 * start + 1 : 2 * end] = b"\1" * max(2 * (end - start) - 1, 0)
            self._splices.append((start, end, new[head : len(new) - tail]))
        if _is_unended(hunk.old) != _is_unended(hunk.new) and row + len(old) == len(self._lines):
            self._unended = _is_unended(hunk.new)
        remark = self._remark(hunk, old, row, head, fold)
        self._cursor = end
        if hunk.offset is not None:
            self._drift = row - hunk.offset
        return start + 1, remark

    def result(self) -> str:
        lines: list[str] = []
        done = 0
        for start, end, new in sorted(self._splices, key=lambda splice: splice[:2]):
            lines += self._lines[done:start] + new
            done = end
        text = "".join(lines + self._lines[done:])
        if not self._unended:
            return text
        return text.removesuffix(self._ending) if text.endswith(self._ending) else without_ending(text)

    def _ended(self, line: str) -> str:
        return line if line.endswith("\n") else line + self._ending

    def _is_all_crlf(self) -> bool:
        return self._ending == "\r\n" and self._text.count("\r\n") == len(self._lines)

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError

    def _overlaps(self, start: int, end: int) -> bool:
        return self._taken.find(1, 2 * start + (end > start), 2 * end + (end == start)) >= 0

    def _fit(self, row: int, old: list[str]) -> str | None:
        """The strictest fold under which `old` is at `row`."""
        found, block = "".join(self._lines[row : row + len(old)]), "".join(old)
        fold = next((name for name, folded in _FOLDS.items() if folded(found) == folded(block)), None)
        return None if fold == "loose" and not loose.same_words(found, block) else fold

    def _remark(self, hunk: Hunk, old: list[str], row: int, head: int, fold: str | None) -> str:
        if fold == "loose":
            forgiven = loose.forgiven("".join(self._lines[row : row + len(old)]), "".join(old))
            return f"was a loose match, at line {row + head + 1}: the file has different {forgiven}"
        stated = self._stated(hunk)
        if old and not hunk.anchors and stated is not None and stated != row:
            rival = self._nearest(hunk, old, "loose", stated)
            if rival and row not in rival:
                return f"went to line {row + head + 1}; line {rival[0] + head + 1} is nearer its number, but fits worse"
        return ""

    def _find(self, hunk: Hunk, old: list[str], explain: bool) -> int:
        rows = self._candidates(hunk, old)
        if len(rows) == 1:
            return rows[0]
        if rows:
            loosely = ", and only loosely" * (self._fit(rows[0], old) == "loose")
            raise Failure(f"fits at {_listing(rows)}{loosely}. Give it more lines of context")
        if not explain:
            raise Failure("does not match")
        new = "".join(hunk.new)
        already = ", and may have been applied already" if len(hunk.new) > 1 and new in self._text else ""
        if next(self._matches(old, "endings"), None) is not None:
            raise Failure(
                "matches only where it cannot go: on lines that an earlier hunk changes, before its `@@` line, "
                "or short of the end of the file that it claims"
            )
        if hunk.unmarked and hunk.unmarked not in self._text:
            already += (
                f". {hunk.unmarked[:60]!r} was taken for context: start it with `+` if it is new, or leave it out"
            )
        raise Failure(f"does not match{already}. {nearest(self._text, ''.join(old))}")

    def _candidates(self, hunk: Hunk, old: list[str]) -> list[int]:
        """The best rows for `old`: any match where the header points, or else the strictest ones."""
        if hunk.at_end or _is_unended(hunk.old):
            last = len(self._lines) - len(old)
            return [last] if last >= 0 and self._fit(last, old) else []
        if hunk.anchors:
            rows = self._anchored(hunk.anchors, lambda anchor: self._under(anchor, hunk, old))
            fits = [self._fit(row, old) for row in rows]
            best = next((fold for fold in _FOLDS if fold in fits), None)
            return [row for row, fit in zip(rows, fits, strict=True) if fit == best]
        stated = self._stated(hunk)
        if stated is not None and self._fit(stated, old):
            return [stated]  # as it mostly is, and then no index is built
        for fold in _FOLDS:
            rows = self._unnumbered(hunk, old, fold) if stated is None else self._nearest(hunk, old, fold, stated)
            if rows:
                return rows
        return []

    def _stated(self, hunk: Hunk) -> int | None:
        return None if hunk.offset is None else min(max(hunk.offset + self._drift, 0), len(self._lines))

    def _unnumbered(self, hunk: Hunk, old: list[str], fold: str) -> list[int]:
        after = 0 if fold == "loose" else self._cursor - _context(hunk)[0]
        later = list(islice(self._free(hunk, old, fold, after), _LISTED + 1))
        return later or list(islice(self._free(hunk, old, fold, 0), _LISTED + 1))

    def _nearest(self, hunk: Hunk, old: list[str], fold: str, stated: int) -> list[int]:
        reach = 0
        while not (rows := list(self._free(hunk, old, fold, stated - reach, stated + reach))) and reach < len(
            self._lines
        ):
            reach = reach * 4 + 16
        least = min((abs(row - stated) for row in rows), default=0)
        return [row for row in rows if abs(row - stated) == least]

    def _under(self, anchor: int, hunk: Hunk, old: list[str]) -> int | None:
        """The first match from `anchor` on, unless a stricter one comes before the anchor's block ends."""
        first = next(self._free(hunk, old, "loose", anchor), None)
        if first is None or self._fit(first, old) == "exact":
            return first
        depth, end = len(indent_of(self._lines[anchor])), first + 1
        while end < len(self._lines) and (self._lines[end].isspace() or len(indent_of(self._lines[end])) > depth):
            end += 1
        return next(row for fold in _FOLDS for row in self._free(hunk, old, fold, first, end - 1))

    def _free(self, hunk: Hunk, old: list[str], fold: str, first: int, last: int | None = None) -> Iterator[int]:
        """The matches that leave the lines of earlier hunks alone."""
        head, tail = _context(hunk)
        rows = self._matches(old, fold, first, last)
        return (row for row in rows if not self._overlaps(row + head, max(row + len(old) - tail, row + head)))

    def _matches(self, old: list[str], fold: str, first: int = 0, last: int | None = None) -> Iterator[int]:
        if fold not in self._indexes:
            self._indexes[fold] = Index(self._text, _FOLDS[fold])
        block = "".join(old)
        for row in self._indexes[fold].rows(block, first, last):
            self._check_time()
            if fold != "loose" or loose.same_words("".join(self._lines[row : row + len(old)]), block):
                yield row

    def _anchored(self, anchors: list[str], pick: Callable[[int], int | None]) -> list[int]:
        """What `pick` makes of each row that `anchors` lead to, after the last hunk if there is any such."""
        for start in dict.fromkeys([self._cursor, 0]):
            rows: list[int] = []
            while len(rows) <= _LISTED and (anchor := self._follow(anchors, start)) is not None:
                if (row := pick(anchor)) is None:
                    break
                rows.append(row)
                start = row + 1
            if rows:
                return rows
        if self._follow(anchors, 0) is None:
            missing = "` then `".join(anchor[:200] for anchor in anchors)
            raise Failure(f"is to follow `{missing}`, which is not in the file. {nearest(self._text, anchors[-1])}")
        return []

    def _follow(self, anchors: list[str], start: int) -> int | None:
        """The row of the last anchor, taking each in turn. One is part of a line only if it is nowhere a whole one."""
        row: int | None = None
        for anchor in anchors:
            if next(self._matches([anchor + "\n"], "loose"), None) is not None:
                rows = self._matches([anchor + "\n"], "loose", start)
            else:
                rows = (at for at in range(start, len(self._lines)) if loose.holds_words(self._lines[at], anchor))
            if (row := next(rows, None)) is None:
                break
            start = row + 1
        return row

    def _insertion(self, hunk: Hunk) -> int:
        """A hunk with nothing to match goes after its anchor, or where its numbers say, or at the end."""
        if hunk.anchors and not hunk.at_end:
            rows = self._anchored(hunk.anchors, lambda anchor: anchor)
            if len(rows) > 1:
                raise Failure(f"could follow any of {_listing(rows)}. Give it lines of context")
            return rows[0] + 1
        if hunk.offset is None or hunk.at_end or not self._lines:
            return len(self._lines)
        if hunk.offset + self._drift > len(self._lines):
            raise Failure(
                f"is to follow line {hunk.offset}, and the last is {len(self._lines)}. Give it lines of context"
            )
        return max(hunk.offset + self._drift, 0)


def _context(hunk: Hunk) -> tuple[int, int]:
    """How many lines come before its first change, and how many after its last."""
    return shared_ends([mark for mark, _ in hunk.steps], [" "] * len(hunk.steps))


def _is_unended(lines: list[str]) -> bool:
    return bool(lines) and not ending_of(lines[-1])


def _listing(rows: list[int]) -> str:
    return "lines " + ", ".join(str(row + 1) for row in rows[:_LISTED]) + " and more" * (len(rows) > _LISTED)
