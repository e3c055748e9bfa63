"""Bytes and the screens that they make. Those in xterm.jsonl were read back from xterm 379 with DECRQCRA and CPR."""

import json
import unicodedata
from pathlib import Path

import pytest

from casper_screen import Terminal

FILES = [Path(__file__).with_name(name) for name in ("sequences.jsonl", "xterm.jsonl")]
CASES = [json.loads(line) for file in FILES for line in file.read_text().splitlines()]


def nfc(lines):
    return [unicodedata.normalize("NFC", line) for line in lines]


@pytest.mark.parametrize("step", [10**6, 1], ids=["whole", "bytewise"])
@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_text_and_cursor(case, step):
    terminal = Terminal(rows=case["rows"], cols=case["cols"])
    data = case["bytes"].encode()
    for start in range(0, len(data), step):
        terminal.feed(data[start : start + step])
    assert nfc(terminal.lines()) == nfc(case["text"])
    assert [terminal.cursor.row, terminal.cursor.col] == case["cursor"]
