import random

import pytest

from casper_core.call import Call
from casper_shell.transcript import Transcript, unfinished


def text(*chunks):
    transcript = Transcript(Call("/"))
    for chunk in chunks:
        transcript.feed(chunk)
    return transcript.finish()["out"].decode()


@pytest.mark.parametrize(
    ("printed", "left"),
    [
        (b"a\r\nb\r\r\n", "a\nb\n"),
        (b"10%\r99%\r", "99%"),
        (b"10%\r\x1b[K\nnext", "\nnext"),
        (b"| wait\x1b[1G\x1b[0Kdone\n", "done\n"),
        (b"\x1b[01;31m\x1b[Kmatch\r\x1b[m\x1b[K\n", "match\n"),
        (b"\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07\x1b(B\x1b[?25h!", "link!"),
        (b"\x1b]0;never ended\nkept\n", "0;never ended\nkept\n"),
        (b"N\bNA\bA _\b\xc3\xa9\x07", "NA é"),
    ],
)
def test_what_a_terminal_would_be_left_showing(printed, left):
    assert text(printed) == left


def test_the_text_is_clean_and_does_not_depend_on_where_reads_split():
    rng = random.Random(4)
    pieces = [b"a", b"\n", b"\r", b"\x1b", b"[", b"31m", b"K", b"]", b"\x07", b"\b", b"\0", b"\xff", "€".encode()]
    for _ in range(2000):
        data = b"".join(rng.choices(pieces, k=rng.randrange(25)))
        whole = text(data)
        assert not set(whole) & set("\x1b\r\0\b\a")
        if data.decode(errors="ignore").encode() == data:  # a code page is guessed from what has come so far
            assert whole == text(*(bytes([byte]) for byte in data))


@pytest.mark.parametrize("unit", ["€", "\x1b[31m€\x1b[0m"])
def test_an_endless_line_is_never_split_inside_a_character_or_a_sequence(unit):
    data = unit.encode() * 60_000
    assert text(*(data[start : start + 4099] for start in range(0, len(data), 4099))) == "€" * 60_000


@pytest.mark.parametrize(
    ("tail", "count"),
    [
        (b"a", 0),
        (b"\xe2", 1),
        (b"\xe2\x82", 2),
        (b"\xe2\x82\xac", 0),
        (b"\x1b[3", 3),
        (b"\x1b[3m", 0),
        (b"\x1b]0;t", 5),
    ],
)
def test_unfinished(tail, count):
    assert unfinished(b"text" + tail) == count
