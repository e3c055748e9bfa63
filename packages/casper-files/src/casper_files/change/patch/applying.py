"""Applying hunks to a text. A hunk's lines say where it can go, and its header chooses among those rows.

A row is a line's index, from 0. A level is how strictly lines are compared: a key of `_COMPARISONS`, strictest first.
An anchor is the text of a header such as `@@ def total`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

from casper_core.errors import Failure
from casper_core.system.text import ending_at, ending_of, indent_of, split_lines, without_ending
from casper_files.change.diff.runs import shared_ends
from casper_files.change.match import loose
from casper_files.change.match.nearest import nearest
from casper_files.change.match.style import merge_lines, restore_lost_spaces
from casper_files.change.patch.index import Index
from casper_files.change.patch.model import Hunk

MAX_LINES = 8_000_000
_LISTED = 20
_EXPLAINED = 10

_COMPARISONS: dict[str, Callable[[str], str]] = {
    "exact": str,
    "endings": lambda text: text.replace("\r\n", "\n"),
    "loose": loose.normalize,
}


class Patcher:
    """The application of one file's hunks to its text. `run` goes on after a miss, so that one reply names them all."""

    def __init__(self, text: str, hunks: list[Hunk]) -> None:
        if text.count("\n") > MAX_LINES:
            raise Failure(f"it has more than {MAX_LINES:,} lines, too many to patch; use `edit`")
        self._file = _File(text)
        self._hunks = hunks
        self.lines: list[int] = []  # of the old text, where each hunk's change starts
        self.notes: list[str] = []
        self.problems: list[str] = []
        self.current = _title(1, hunks[0]) if hunks else ""  # the hunk in hand, for a caller that interrupts `run`

    def run(self) -> None:
        for number, hunk in enumerate(self._hunks, 1):
            self.current = _title(number, hunk)
            try:
                line, remark = self._file.add_hunk(hunk, explain=len(self.problems) < _EXPLAINED)
            except Failure as failure:
                self.problems.append(f"{self.current} {failure}")
            else:
                self.lines.append(line)
                if remark:
                    self.notes.append(f"hunk {number} {remark}")

    def result(self) -> str:
        """The text after the hunks that fitted."""
        return self._file.result()


class _File:
    """A text and the hunks accepted for it so far.

    Every hunk is matched against the original. A last line that has no ending is lent one meanwhile.
    """

    def __init__(self, text: str) -> None:
        self._ending = ending_at(text, len(text))
        self._unended = bool(text) and not text.endswith("\n")
        self._text = text + self._ending if self._unended else text
        self._lines = split_lines(self._text)
        self._indexes: dict[str, Index] = {}
        self._splices: list[tuple[int, int, list[str]]] = []
        # Two cells a line: the gap before it, and the line. A hunk marks what it rewrites.
        self._taken = bytearray(2 * len(self._lines) + 1)
        self._cursor = self._drift = 0

    def add_hunk(self, hunk: Hunk, explain: bool) -> tuple[int, str]:
        """Find where `hunk` goes, and accept it. Returns the line at which its change starts, and a remark if any."""
        old = [self._ended(line) for line in hunk.old]
        row = self._find(hunk, old, explain) if old else self._insertion(hunk)
        level = self._match_level(row, old)
        found = self._lines[row : row + len(old)]
        new = [self._ended(line) for line in hunk.new]
        if level != "exact":
            steps = [(mark, self._ended(line)) for mark, line in hunk.steps]
            new = merge_lines("".join(found), restore_lost_spaces(steps, found), self._ending)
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
        remark = self._remark(hunk, old, row, head, level)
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

    def _overlaps(self, start: int, end: int) -> bool:
        return self._taken.find(1, 2 * start + (end > start), 2 * end + (end == start)) >= 0

    def _match_level(self, row: int, old: list[str]) -> str | None:
        """The strictest level under which `old` is at `row`."""
        found, block = "".join(self._lines[row : row + len(old)]), "".join(old)
        level = next((name for name, convert in _COMPARISONS.items() if convert(found) == convert(block)), None)
        return None if level == "loose" and not loose.same_words(found, block) else level

    def _remark(self, hunk: Hunk, old: list[str], row: int, head: int, level: str | None) -> str:
        if level == "loose":
            mismatch = loose.mismatch("".join(self._lines[row : row + len(old)]), "".join(old))
            return f"was a loose match, at line {row + head + 1}: the file has different {mismatch}"
        stated = self._stated_row(hunk)
        if old and not hunk.anchors and stated is not None and stated != row:
            rival = self._nearest(hunk, old, "loose", stated)
            if rival and row not in rival:
                return f"went to line {row + head + 1}; line {rival[0] + head + 1} is nearer its number, but fits worse"
        return ""

    def _find(self, hunk: Hunk, old: list[str], explain: bool) -> int:
        """The one row at which the hunk's old lines go, or a failure that says why there is none."""
        rows = self._candidates(hunk, old)
        if len(rows) == 1:
            return rows[0]
        if rows:
            loosely = ", and only loosely" if self._match_level(rows[0], old) == "loose" else ""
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
        """The best rows for `old`: any match where the header points, or else the strictest ones.

        Under `@@ -12,3 +12,3 @@`, a loose match at line 12 beats an exact one at 40, but a loose one at 13 does not.
        """
        if hunk.at_end or _is_unended(hunk.old):
            last = len(self._lines) - len(old)
            return [last] if last >= 0 and self._match_level(last, old) else []
        if hunk.anchors:
            rows = self._anchored(hunk.anchors, lambda anchor: self._match_under(anchor, hunk, old))
            fits = [self._match_level(row, old) for row in rows]
            best = next((level for level in _COMPARISONS if level in fits), None)
            return [row for row, fit in zip(rows, fits, strict=True) if fit == best]
        stated = self._stated_row(hunk)
        if stated is not None and self._match_level(stated, old):
            return [stated]  # as it mostly is, and then no index is built
        for level in _COMPARISONS:
            rows = self._unnumbered(hunk, old, level) if stated is None else self._nearest(hunk, old, level, stated)
            if rows:
                return rows
        return []

    def _stated_row(self, hunk: Hunk) -> int | None:
        """The row that the header names. If the last hunk was 5 lines below its number, this one is expected to be."""
        return None if hunk.offset is None else min(max(hunk.offset + self._drift, 0), len(self._lines))

    def _unnumbered(self, hunk: Hunk, old: list[str], level: str) -> list[int]:
        """The matches for a bare `@@`: those after the previous hunk, or else all. A loose one must be unique."""
        after = 0 if level == "loose" else self._cursor - _context(hunk)[0]
        later = list(islice(self._free_matches(hunk, old, level, after), _LISTED + 1))
        return later or list(islice(self._free_matches(hunk, old, level, 0), _LISTED + 1))

    def _nearest(self, hunk: Hunk, old: list[str], level: str, stated: int) -> list[int]:
        """The matches nearest to the row `stated`: for 12, row 10 rather than 40, and both 10 and 14 in a tie."""
        reach = 0
        while True:
            rows = list(self._free_matches(hunk, old, level, stated - reach, stated + reach))
            if rows or reach >= len(self._lines):
                break
            reach = reach * 4 + 16
        least = min((abs(row - stated) for row in rows), default=0)
        return [row for row in rows if abs(row - stated) == least]

    def _match_under(self, anchor: int, hunk: Hunk, old: list[str]) -> int | None:
        """The first match from `anchor` on, unless a stricter one comes before the anchor's block ends.

        Under `@@ def total`, an exact `return x` at the end of that function beats an earlier one that is indented
        deeper.
        """
        first = next(self._free_matches(hunk, old, "loose", anchor), None)
        if first is None or self._match_level(first, old) == "exact":
            return first
        depth, end = len(indent_of(self._lines[anchor])), first + 1
        while end < len(self._lines) and (self._lines[end].isspace() or len(indent_of(self._lines[end])) > depth):
            end += 1
        return next(row for level in _COMPARISONS for row in self._free_matches(hunk, old, level, first, end - 1))

    def _free_matches(
        self, hunk: Hunk, old: list[str], level: str, first: int, last: int | None = None
    ) -> Iterator[int]:
        """The matches that leave the lines of earlier hunks alone."""
        head, tail = _context(hunk)
        rows = self._matches(old, level, first, last)
        return (row for row in rows if not self._overlaps(row + head, max(row + len(old) - tail, row + head)))

    def _matches(self, old: list[str], level: str, first: int = 0, last: int | None = None) -> Iterator[int]:
        if level not in self._indexes:
            self._indexes[level] = Index(self._text, _COMPARISONS[level])
        block = "".join(old)
        for row in self._indexes[level].rows(block, first, last):
            if level != "loose" or loose.same_words("".join(self._lines[row : row + len(old)]), block):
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
        """The row of the last anchor, taking each in turn.

        `def total` stands for `def total(items):` only if no line is just `def total`.
        """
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
        """The row for a hunk with nothing to match: after its anchor, or where its numbers say, or at the end."""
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


def _title(number: int, hunk: Hunk) -> str:
    return f"hunk {number} ({hunk.header[:100]})" if hunk.header.strip("@") else f"hunk {number}"


def _context(hunk: Hunk) -> tuple[int, int]:
    """How many lines come before its first change, and how many after its last."""
    return shared_ends([mark for mark, _ in hunk.steps], [" "] * len(hunk.steps))


def _is_unended(lines: list[str]) -> bool:
    return bool(lines) and not ending_of(lines[-1])


def _listing(rows: list[int]) -> str:
    more = " and more" if len(rows) > _LISTED else ""
    return "lines " + ", ".join(str(row + 1) for row in rows[:_LISTED]) + more
