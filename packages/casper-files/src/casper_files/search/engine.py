"""What matches. Python's `re` decides that, whatever the options are and whatever is installed."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.text import to_bytes
from casper_files.search.expression import python

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from casper_files.search.contents import Passage
    from casper_files.search.expression.tree import Group
    from casper_files.search.pattern import Pattern

    # A match in a passage: its first byte, and a byte of its last line.
    Extent = tuple[int, int]

LONGEST_WINDOW = 256 << 20
_MANY_LINES = 1 << 20  # characters


def count_lines(pattern: Pattern, data: bytes) -> int:
    text = pattern.decode(data)
    expression = pattern.expression(python.any_in_line)
    if len(text) > _MANY_LINES or expression.groups:  # a list of them is quicker, but copies each
        return sum(1 for _ in expression.finditer(text))
    return len(expression.findall(text))


def match_lines(pattern: Pattern, data: bytes, candidates: bytes, width: int, most: int) -> list[Extent]:
    """The first `most` lines of `data` that match, all of which are among the lines of `candidates`.

    In a line of up to `width` characters, the match is placed at its start.
    """
    text, found, position = pattern.decode(candidates), list["Extent"](), 0
    for match in pattern.expression(python.any_in_line).finditer(text) if most else ():
        start = text.rfind("\n", 0, match.start()) + 1
        first = match.end() - start > width and pattern.expression(python.by_line).search(text, start, match.end())
        line = to_bytes(text[start : match.end()])
        if not data.startswith(line, position):  # equal lines match alike, so the next that is equal is this one
            position = data.index(b"\n" + line, position) + 1
        column = position + (len(to_bytes(text[start : first.start()])) if first else 0)
        found.append((column, column))
        position += len(line)
        if len(found) == most:
            break
    return found


def match_across(pattern: Pattern, passages: Iterable[Passage]) -> Iterator[tuple[Passage, list[Extent]]]:
    """One file's text again, divided where no match goes across, with the matches in each part.

    Only the lines from the start of an undecided match are held, so a file need not fit in memory.
    """
    held, size, enough, before, last, encoding = list[bytes](), 0, 0, b"", None, None
    for passage in passages:
        if last and size > enough:  # so there is more to come
            held[:] = [b"".join([before, *held])]
            spans, end = _settled(pattern, held[0], len(before), python.unfinished)
            yield last.part(held[0][len(before) : end], encoding), spans
            before, held[0] = held[0][max(end - 1, 0) : end], held[0][end:]
            size, enough = len(held[0]), 2 * len(held[0])
        held.append(passage.data)
        size, last, encoding = size + len(passage.data), passage, passage.encoding or encoding
        if size > LONGEST_WINDOW:
            raise Failure("a match could span over 256 MB of it, which is too much")
    if last:
        held[:] = [b"".join([before, *held])]
        spans = _settled(pattern, held[0], len(before), python.whole)[0]
        yield last.part(held.pop()[len(before) :], encoding), spans


def _settled(pattern: Pattern, data: bytes, start: int, spell: Callable[[Group], str]) -> tuple[list[Extent], int]:
    """The matches that more text could not change, counted from `start`, and where the lines end that hold them.

    Matches that share a line are joined, so that no line is counted or shown twice.
    """
    text, spans, line_end = pattern.decode(data), list["Extent"](), -1
    end = len(text)
    for match in pattern.expression(spell).finditer(text, start):
        first, last = match.start(), max(match.start(), match.end() - 1)
        if first <= line_end:
            first = spans.pop()[0]
        if spell is python.unfinished and match.end() == len(text):
            end = text.rfind("\n", 0, first) + 1
            break
        if first == len(text) and text.endswith("\n"):  # as `^` does, where there is no line
            break
        spans.append((first, last))
        if last > line_end and (line_end := text.find("\n", last)) < 0:
            line_end = len(text)
    offsets = _in_bytes(text, [*(at for span in spans for at in span), end]) if len(text) < len(data) else None
    if offsets:
        spans, end = list(zip(offsets[:-1:2], offsets[1::2], strict=True)), offsets[-1]
    return [(first - start, last - start) for first, last in spans], end


def _in_bytes(text: str, positions: list[int]) -> list[int]:
    """The offsets in UTF-8 of rising `positions`."""
    offsets, character, byte = [], 0, 0
    for position in positions:
        byte += len(to_bytes(text[character:position]))
        character = position
        offsets.append(byte)
    return offsets
