import random

import pytest

from casper_core.system.width import clip, width, wrap

PIECES = ["a", "word", " ", "  ", "漢", "e\u0301", "😀", "❤\ufe0f", "⣿", "\u1112\u1161\u11ab"]


def texts():
    chance = random.Random(1)
    for _ in range(500):
        yield "".join(chance.choices(PIECES, k=chance.randrange(30))), chance.randrange(2, 25)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("", 0),
        ("plain", 5),
        ("漢字", 4),
        ("e\u0301", 1),
        ("😀", 2),
        ("❤", 1),
        ("❤\ufe0f", 2),
        ("⚡\ufe0f", 2),
        ("\u1112\u1161\u11ab", 2),
        ("a\u200bb", 2),
        ("⣿⠁", 2),
    ],
)
def test_width(text, columns):
    assert width(text) == columns


@pytest.mark.parametrize(
    ("text", "cols", "kept"),
    [
        ("plain", 3, "pla"),
        ("plain", -1, ""),
        ("漢字", 3, "漢"),
        ("漢字", 0, ""),
        ("e\u0301e\u0301", 1, "e\u0301"),
        ("a❤\ufe0f", 2, "a"),
    ],
)
def test_clip(text, cols, kept):
    assert clip(text, cols) == kept


def test_clip_keeps_all_that_fits():
    for text, cols in texts():
        kept = clip(text, cols)
        assert text.startswith(kept)
        assert width(kept) <= cols
        assert kept == text or width(kept) >= cols - 1


def test_wrap_fits_and_loses_nothing():
    for text, cols in texts():
        rows = wrap(text, cols)
        assert "".join(rows) == text
        assert max(map(width, rows)) <= cols


def test_a_break_shows_whether_there_was_a_space():
    assert wrap("rm -rf / tmp", 9) == ["rm -rf /", " tmp"]
    assert wrap("abcdefghijkl", 9) == ["abcdefghi", "jkl"]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", [""]),
        ("a\x1b[2J\r\tb", ["a␛[2J␍␉b"]),
        ("a\n\nb\n", ["a␊", "␊", "b␊"]),
        ("a\u202eb\u200bc", ["a<U+202E>b<U+200B>c"]),
        ("\x7f\x9b\xa0\u3164", ["<U+007F><U+009B><U+00A0><U+3164>"]),
        ("caf\udce9", ["caf<0xE9>"]),
    ],
)
def test_wrap_spells_out_what_cannot_be_seen(text, rows):
    assert wrap(text, 40) == rows


def test_wrap_makes_progress_without_room():
    assert wrap("a漢", 0) == ["a", "漢"]
