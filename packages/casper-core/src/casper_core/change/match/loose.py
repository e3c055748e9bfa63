"""Finding text that differs in line endings, whitespace or quotes, and in nothing else.

Both sides are reduced to a skeleton without those, the search is a plain one, and each hit is traced back to the
text and checked. So the time is linear, whatever the text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from casper_core.errors import Failure

Span = tuple[int, int]

QUOTES = "'\"‘’‚‛“”„‟"
SPACES = " \t\r\v\f\xa0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
_SKELETON = str.maketrans(QUOTES, "'" * len(QUOTES), SPACES)
_WORD = re.compile(r"\w+")
_MOST_EFFORT = 10_000_000


def skeleton(text: str) -> str:
    if text.isascii():
        return text.translate(_SKELETON)
    for quote in QUOTES:  # `translate` is slow beyond ASCII
        text = text.replace(quote, "'")
    for space in SPACES:
        text = text.replace(space, "")
    return text


def same_words(one: str, other: str) -> bool:
    """Equal skeletons are not enough: `not able` is not `notable`."""
    return _WORD.findall(one) == _WORD.findall(other)


def holds_words(line: str, part: str) -> bool:
    """Whether `part` is in `line` without starting or ending inside a word."""
    start = line.find(part)
    return start >= 0 and not _splits_a_word(line, start) and not _splits_a_word(line, start + len(part))


def forgiven(found: str, wanted: str) -> str:
    """What differs between two texts that match loosely."""
    quotes = [[character for character in text if character in QUOTES] for text in (found, wanted)]
    if quotes[0] == quotes[1]:
        return "whitespace"
    straightened = str.maketrans(QUOTES, "'" * len(QUOTES), "\r")
    return "quotes" if found.translate(straightened) == wanted.translate(straightened) else "whitespace and quotes"


def across_endings(text: str, old: str, overlap: bool) -> Iterator[Span]:
    """Where `old` is, if CRLF and LF count as the same."""
    old = old.replace("\r\n", "\n")
    plain = text.replace("\r\n", "\n")

    def advance(position: int, count: int) -> int:
        while count:
            end = position + count
            count = text.count("\r\n", position, end + 1)
            position = end
        return position

    start = traced = 0
    hit = plain.find(old)
    while hit >= 0:
        start, traced = advance(start, hit - traced), hit
        yield start, advance(start, len(old))
        hit = plain.find(old, hit + (1 if overlap else len(old)))


def matches(text: str, old: str) -> Iterator[Span]:
    """Where `old` is, if whitespace within lines and the style of quotes do not count."""
    wanted = skeleton(old)
    if not wanted.strip():
        return
    bones = skeleton(text) + "\n"
    start = traced = 0
    hit = bones.find(wanted)
    effort = 0
    while hit >= 0:
        effort += 100 + len(old)
        if effort > _MOST_EFFORT + len(old):
            raise Failure("`old` is not in the file as written, and too many places resemble it. Copy it exactly")
        start, traced = _skip(text, _advance(text, start, hit - traced), 1), hit
        span = _widened(text, start, _advance(text, start, len(wanted)), old)
        if span and same_words(text[span[0] : span[1]], old):
            yield span
        hit = bones.find(wanted, hit + 1)


def _advance(text: str, position: int, count: int) -> int:
    """The position just after `count` more characters of the skeleton."""
    while count and position < len(text):
        piece = text[position : position + count]
        count -= len(skeleton(piece))
        position = _skip(text, position + len(piece), 1) if count else position + len(piece)
    return position


def _skip(text: str, position: int, direction: int) -> int:
    """The far side of the whitespace after `position`, or before it."""
    while True:
        if direction > 0:
            piece = text[position : position + 256]
            run = len(piece) - len(piece.lstrip(SPACES))
        else:
            piece = text[max(position - 256, 0) : position]
            run = len(piece) - len(piece.rstrip(SPACES))
        position += direction * run
        if run < 256:
            return position


def _widened(text: str, start: int, end: int, old: str) -> Span | None:
    """The span with the whitespace at its edges that `old` has, unless it begins or ends in the wrong place."""
    if _splits_a_word(text, start) or _splits_a_word(text, end):
        return None
    lead = old[: len(old) - len(old.lstrip(SPACES))]
    if old[len(lead)] == "\n" and not lead:
        start -= text[start - 1 : start] == "\r"
    elif lead:
        start = _skip(text, start, -1)
        indents = old[len(lead)] != "\n" and lead != " "
        if indents and start and text[start - 1] != "\n":
            return None
    if old[-1] in SPACES:
        end += len(text[end : _skip(text, end, 1)].rstrip("\r"))
    return start, end


def _splits_a_word(text: str, position: int) -> bool:
    return 0 < position < len(text) and bool(_WORD.fullmatch(text, position - 1, position + 1))
