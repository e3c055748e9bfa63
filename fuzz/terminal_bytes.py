"""Fuzz casper-screen's two byte parsers: a program's output, and a person's input.

    pip install atheris ./packages/casper-screen
    python fuzz/terminal_bytes.py -max_total_time=120 -max_len=512

Nothing may raise, the screen must stay well formed, and where reads are split must not matter.
"""

import sys

import atheris

with atheris.instrument_imports(include=["casper_screen"]):
    from casper_screen import Terminal
    from casper_screen._events import Decoder
    from casper_screen._row import cells_of

# Sequences hide behind a regular expression, where coverage cannot lead the fuzzer, so spare bytes stand for them.
_PIECES = ["\x1b[", "\x1b[?", "\x1b]", "\x1bP$q", "\x1b(0", "\x1b[38;2;", "\x1b[48:5:", "\x1b[44m", "\x1b[m", "\x1b[K"]
_PIECES += ["\x1b[?1049", "\x1b[?47", "\x1b[?45", "\x1b[?7", "\x1b[?6", "\x1b[4h", '\x1b[1"q', "\x1b[2;3r", "\x1b[<"]
_PIECES += ["\r\n", "ab\r\n" * 8, "日", "\u0301", "─", "👍"]
_PIECES += ["\x1b[?69h\x1b[2;4s", "\x1b[?2026", "\x1b[?2027h", "\x1b]8;;", "\x1b]4;1;#", "\u200d", "❤", "\ufe0f"]
_EXPANSIONS = {0x80 + number: piece.encode() for number, piece in enumerate(_PIECES)}


def outcome(size: bytes, halves: list[bytes], step: int) -> list[object]:
    terminal = Terminal(1 + size[0] % 5, 1 + size[1] % 12, scrollback=size[2] % 40, reflow=size[2] > 127)
    seen: list[object] = []
    for half in halves:
        seen.append(b"".join(terminal.feed(half[at : at + step]) for at in range(0, len(half), step)))
        snapshot = terminal.snapshot()
        assert snapshot.lines() == terminal.lines() and len(snapshot.rows) == terminal.rows
        assert all(sum(cell.width for cell in cells_of(row)) <= terminal.cols for row in snapshot.rows)
        assert 0 <= snapshot.cursor.row < terminal.rows and 0 <= snapshot.cursor.col < terminal.cols
        seen += [terminal.snapshot(scrollback=True), terminal.lines(scrollback=True, unwrap=True)]
        terminal.resize(1 + size[3] % 5, 1 + size[4] % 12)
    return seen


def check(data: bytes) -> None:
    if len(data) > 5:
        size, output = data[:5], b"".join(_EXPANSIONS.get(byte, bytes([byte])) for byte in data[5:])
        halves = [output[: len(output) // 2], output[len(output) // 2 :]]
        assert outcome(size, halves, len(output)) == outcome(size, halves, 1 + size[0] // 64)
        decoder = Decoder()
        decoder.feed(output)
        decoder.flush()


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
