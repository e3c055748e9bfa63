"""Finding text that differs in line endings, whitespace, quotes, dashes or how accents are stored, and nothing else.

Both sides are normalized, which drops those differences. The search is then a plain one, and each hit is traced back to
the text and checked. So the time is linear, whatever the text.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

from casper_core.errors import Failure

Span = tuple[int, int]

QUOTES = "'\"‘’‚‛“”„‟"
SPACES = " \t\r\v\f\xa0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
_NORMAL_FORM = str.maketrans(QUOTES, "'" * len(QUOTES), SPACES)
_MOST_PARTS = 4  # that one character decomposes into
_WORD = re.compile(r"\w+")
_MOST_EFFORT = 10_000_000


def normalize(text: str) -> str:
    """`text` without whitespace within lines, and with one kind of quote and dash: `x = “a”` becomes `x='a'`.

    An accent is parted from its letter, as macOS stores it.
    """
    if text.isascii():
        return text.translate(_NORMAL_FORM)
    for quote in QUOTES:  # `translate` is slow beyond ASCII
        text = text.replace(quote, "'")
    for space in SPACES:
        text = text.replace(space, "")
    return _decomposed(_plain_dashes(text))


def _plain_dashes(text: str) -> str:
    for dash in DASHES:
        text = text.replace(dash, "-")
    return text


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def is_mark(character: str) -> bool:
    """Whether `character` belongs to the one before it, as a separate accent does."""
    return unicodedata.category(character).startswith("M")


def same_words(one: str, other: str) -> bool:
    """Whether two texts have the same words. `not able` and `notable` do not, though they normalize alike."""
    return _WORD.findall(_decomposed(one)) == _WORD.findall(_decomposed(other))


def holds_words(line: str, part: str) -> bool:
    """Whether `part` is in `line` as whole words: `def total` is in `def total(x):`, and not in `def totals():`."""
    start = line.find(part)
    return start >= 0 and not _splits_a_word(line, start) and not _splits_a_word(line, start + len(part))


def mismatch(found: str, wanted: str) -> str:
    """What differs between two texts that match loosely."""
    straightened = str.maketrans(QUOTES, "'" * len(QUOTES), "\r")
    a, b = (_plain_dashes(text.translate(straightened)) for text in (found, wanted))
    differs = {
        "whitespace": _decomposed(a) != _decomposed(b),
        "quotes": _only(QUOTES, found) != _only(QUOTES, wanted),
        "dashes": _only("-" + DASHES, found) != _only("-" + DASHES, wanted),
        "Unicode forms of the same letters": a.translate(_NORMAL_FORM) != b.translate(_NORMAL_FORM),
    }
    return " and ".join(kind for kind in differs if differs[kind]) or "whitespace"


def _only(characters: str, text: str) -> list[str]:
    return [character for character in text if character in characters]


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
    """Where `old` is, if what `normalize` drops does not count.

    `f(a,'b')` matches `f(a, "b")`. It does not match inside `elf(a, "b")`, nor when that is spread over two lines.
    """
    wanted = normalize(old)
    if not wanted.strip():
        return
    normalized = normalize(text) + "\n"
    start = traced = 0
    hit = normalized.find(wanted)
    effort = 0
    while hit >= 0:
        effort += 100 + len(old)
        if effort > _MOST_EFFORT + len(old):
            raise Failure("`old` is not in the file as written, and too many places resemble it. Copy it exactly")
        start, beyond = _advance(text, start, hit - traced)
        start, traced = _skip(text, start, 1), hit + beyond
        end, inside = _advance(text, start, len(wanted))
        span = None if beyond or inside else _widened(text, start, end, old)
        if span and same_words(text[span[0] : span[1]], old):
            yield span
        hit = normalized.find(wanted, max(hit + 1, traced))


def _advance(text: str, position: int, count: int) -> tuple[int, int]:
    """The position in `text` just after `count` more of the characters that `normalize` gives.

    With it comes how many too far that is, if they end inside a character, as after the `e` of `é`.
    """
    while count > 0 and position < len(text):
        piece = text[position : position + count]
        if not piece.isascii():
            piece = piece[: max(count // _MOST_PARTS, 1)]
        count -= len(normalize(piece))
        position = _skip(text, position + len(piece), 1) if count > 0 else position + len(piece)
    return position, max(-count, 0)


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
    """The span with the whitespace at its edges that `old` has, or None if it begins or ends in the wrong place.

    An indented `old`, such as `    x = 1`, must start a line, so it does not match in `if y: x = 1`.
    """
    if _splits_a_word(text, start) or _splits_a_word(text, end):
        return None
    lead = old[: len(old) - len(old.lstrip(SPACES))]
    if old[len(lead)] == "\n" and not lead:
        if text[start - 1 : start] == "\r":
            start -= 1
    elif lead:
        start = _skip(text, start, -1)
        indents = old[len(lead)] != "\n" and lead != " "
        if indents and start and text[start - 1] != "\n":
            return None
    if old[-1] in SPACES:
        end += len(text[end : _skip(text, end, 1)].rstrip("\r"))
    return start, end


def _splits_a_word(text: str, position: int) -> bool:
    if not 0 < position < len(text):
        return False
    before, after = text[position - 1], text[position]
    if is_mark(after):
        return not before.isspace()
    return bool(_WORD.match(after)) and bool(_WORD.match(before) or unicodedata.combining(before))
