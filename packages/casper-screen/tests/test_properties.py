"""What holds for any bytes at all."""

import random
import re
import tracemalloc

import pytest
from wcwidth import wcwidth

from casper_screen import Terminal, _terminal
from casper_screen._row import cells_of
from casper_screen._transcript import TranscribedTerminal
from casper_screen._width import NARROW, surely_narrow

TEXT = ["a", "bc ", "0123456789", "é", "─", "日", "👍", "\u0301", "\u200d", "q", "\x9b", "❤", "\ufe0f", "🇳", "↔"]
CONTROLS = [*"\0\a\b\t\n\v\r\x0e\x0f\x18\x1a\x7f", "\r\n"]
ESCAPES = [*"6789=>DEHMNOcno\\[]PX^_", "#8", "(0", "(B", ")0", "*A", "]2;", "]11;?", "]4;1;?", "P$qm", ""]
ESCAPES += ["]8;;a\a", "]8;;\a", "]52;c;aGk=", "]4;1;#123", "]104", "[?69h\x1b[2;3s", "[?69h\x1b[2s", "[?2027h"]
ESCAPES += ["[?2026h", "[?2026l", "[>1u", "[>4;2m"]
NUMBERS = ["", *map(str, [*range(10), 20, 22, 23, 38, 44, 45, 47, 48, 69, 1047, 1048, 1049, 10**12]), "9" * 300, "2:3"]
FINALS = [*"@ABCDEFGHIJKLMPSTXZ`abcdefghhhlllmmmnrrstu", "!p", '"q', "$p", " q", " @", " A", "'}", "'~", ""]


def piece(rng):
    kind = rng.random()
    if kind < 0.35:
        return rng.choice(TEXT).encode()
    if kind < 0.5:
        return rng.choice(CONTROLS).encode()
    if kind < 0.6:
        return b"\x1b" + rng.choice(ESCAPES).encode()
    if kind < 0.63:
        return rng.randbytes(rng.randint(1, 4))
    numbers = ";".join(rng.choices(NUMBERS, k=rng.choice([0, 1, 1, 1, 2, 5])))
    return f"\x1b[{rng.choice(['', '', '', '?', '?', '?', '>', '<', '='])}{numbers}{rng.choice(FINALS)}".encode()


def flood(rng):
    parts = ["ab", " ", "0123", "é", "\x1b[44m", "\x1b[1m", "\x1b[49m", "\x1b[0m", "\t", "\x1b[K"]
    parts = rng.sample(parts, rng.randint(1, len(parts)))
    most = rng.choice([1, 2, 6])
    return "".join("".join(rng.choices(parts, k=rng.randint(0, most))) + "\r\n" for _ in range(40)).encode()


def outcome(size, chunks):
    terminal = TranscribedTerminal(*size)
    replies = b"".join(map(terminal.feed, chunks))
    seen = [terminal.lines(scrollback=True, unwrap=True), terminal.scrollback(), terminal.unread(whole_frames=True)]
    seen += [terminal.clipboard, terminal.encode_key("shift+enter"), terminal.shown().snapshot()]
    seen += [terminal.snapshot(scrollback=True), terminal.snapshot(scrollback=True).find_all(re.compile(r"\S+"))]
    replies += terminal.feed(b"\x1b[b\x18\x1bP$qm\x1b\\")  # brings out the last character and the pen
    return replies, seen, terminal.snapshot()


@pytest.fixture(autouse=True)
def no_frame_is_given_up(monkeypatch):
    monkeypatch.setattr(_terminal, "_FRAME_PATIENCE", 300)


def random_size(rng):
    return rng.randint(1, 6), rng.choice([1, 2, 3, 10, 20]), rng.choice([0, 5, 500])


@pytest.mark.parametrize("seed", range(8))
def test_where_reads_are_split_does_not_matter(seed):
    rng = random.Random(seed)
    for _ in range(60):
        size = random_size(rng)
        data = b"".join(flood(rng) if rng.random() < 0.04 else piece(rng) for _ in range(rng.randint(1, 80)))
        cuts = sorted(rng.choices(range(len(data) + 1), k=3))
        whole = outcome(size, [data])
        assert whole == outcome(size, [bytes([byte]) for byte in data]), (size, data)
        assert whole == outcome(size, [data[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]), (size, data)


@pytest.mark.parametrize("seed", range(4))
def test_skipping_a_flood_changes_nothing(seed):
    rng = random.Random(seed)
    for _ in range(150):
        size = random_size(rng)
        data = b"".join(piece(rng) for _ in range(rng.randint(0, 6))) + flood(rng) + b"\r\n" * rng.choice([0, 8])
        assert outcome(size, [data]) == outcome(size, data.splitlines(keepends=True)), (size, data)


@pytest.mark.parametrize("seed", range(4))
def test_drawing_coloured_runs_together_changes_nothing(seed):
    rng = random.Random(seed)
    pens = ["", "1", "44", "38;2;1;2;3", "48;2;9;8;7", "38;5;9"]
    for _ in range(150):
        size = random_size(rng)
        parts = [piece(rng) for _ in range(rng.randint(0, 6))]
        for _ in range(rng.randint(1, 8)):
            parts += [rng.choice(TEXT).encode(), f"\x1b[{rng.choice(pens)}m".encode()]
        assert outcome(size, [b"".join(parts)]) == outcome(size, parts), (size, parts)


@pytest.mark.parametrize("length", [253, 254, 255, 256, 4093, 4094, 4095, 4096])
@pytest.mark.parametrize(("start", "end"), [(b"\x1b[", b"2C"), (b"\x1b]2;", b"\a"), (b"\x1b]2;", b"\x1b\\")])
def test_length_limits_do_not_depend_on_splits(start, end, length):
    filling = b"0" * length
    assert outcome((2, 9), [start + filling + end]) == outcome((2, 9), [start, filling, end[:1], end[1:]])


@pytest.mark.parametrize("seed", range(4))
def test_the_screen_stays_well_formed_through_noise_and_resizes(seed):
    rng = random.Random(seed)
    terminal = Terminal(4, 10, 20, reflow=seed % 2)
    for _ in range(3000):
        terminal.feed(b"".join(piece(rng) for _ in range(5)))
        if rng.random() < 0.1:
            terminal.resize(*random_size(rng)[:2])
        snapshot = terminal.snapshot()
        assert snapshot.lines() == terminal.lines()
        assert len(snapshot.rows) == terminal.rows
        assert all(sum(cell.width for cell in cells_of(row)) <= terminal.cols for row in snapshot.rows)
        assert 0 <= snapshot.cursor.row < terminal.rows and 0 <= snapshot.cursor.col < terminal.cols


@pytest.mark.parametrize("seed", range(4))
def test_reflow_gives_what_writing_at_the_new_width_would(seed):
    rng = random.Random(seed)
    parts = ["a", "bc d", "0123456789", "日", "e\u0301", "\r\n", "\x1b[1m", "\x1b[m"]
    for _ in range(200):
        data, more = ("".join(rng.choices(parts, k=rng.randint(0, most))).encode() for most in (30, 3))
        rows, cols = rng.randint(1, 6), rng.randint(2, 15)
        resized, written = Terminal(rng.randint(1, 6), rng.randint(2, 15), reflow=True), Terminal(rows, cols)
        resized.feed(data)
        resized.resize(rows, cols)
        resized.feed(more)
        written.feed(data + more)
        assert resized.snapshot(scrollback=True) == written.snapshot(scrollback=True), (data, more)


ENDLESS = {
    "OSC": (b"\x1b]2;", lambda n: b"x" * 200),
    "DCS": (b"\x1bP", lambda n: b"x\r\n" * 20),
    "parameter": (b"\x1b[", lambda n: b"9" * 200),
    "parameters": (b"\x1b[", lambda n: b"1;" * 100),
    "intermediates": (b"\x1b", lambda n: b" " * 200),
    "colours": (b"", lambda n: b"\x1b[38;2;%d;%d;1mx" % divmod(n, 256)),
    "modes": (b"", lambda n: b"\x1b[?%dh\x1b[?%ds" % (n, n)),
    "characters": (b"", lambda n: chr(0x20000 + n).encode()),
    "marks": (b"a", lambda n: "\u0301".encode()),
    "titles": (b"", lambda n: b"\x1b]2;%d\a\x1b[22t" % n),
    "links": (b"", lambda n: b"\x1b]8;;file:///%d\ax" % n),
    "clipboard": (b"\x1b]52;c;", lambda n: b"x" * 200),
    "keyboard flags": (b"", lambda n: b"\x1b[>%du" % (n % 32)),
    "frames": (b"", lambda n: b"\x1b[?2026h%d\x1b[?2026l" % n),
    "graphemes": (b"\x1b[?2027h", lambda n: "👩\u200d".encode()),
    "coloured lines": (b"", lambda n: b"\x1b[31m%d\r\n" % n),
    "lines": (b"", lambda n: b"%d\r\n" % n),
}


@pytest.mark.parametrize(("start", "more"), ENDLESS.values(), ids=ENDLESS)
def test_memory_is_bounded(start, more):
    terminal = Terminal(4, 10, scrollback=10)
    terminal.feed(start)
    peaks = []
    tracemalloc.start()
    try:
        for half in (0, 10_000):  # each is enough to fill every cache
            tracemalloc.reset_peak()
            for first in range(half, half + 10_000, 100):
                terminal.feed(b"".join(map(more, range(first, first + 100))))
                terminal.snapshot()
            peaks.append(tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
    assert peaks[1] < peaks[0] * 1.4 + 20_000


def test_the_characters_taken_as_narrow_are():
    taken = set(filter(surely_narrow, map(chr, range(ord(max(NARROW)) + 1))))
    assert set(map(wcwidth, taken - {"\N{SOFT HYPHEN}"})) == {1}  # older releases give that one no width
