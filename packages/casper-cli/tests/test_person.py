import os

from casper_cli.person import render
from casper_core.system.width import width


def test_a_table_is_aligned_and_wrapped_in_columns(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(os, "get_terminal_size", lambda fd: os.terminal_size((40, 24)))
    rows = [{"verb": "日本語", "about": "説明 " * 12}, {"verb": "cat", "about": "read"}]
    lines = render("verbs", {"ok": True, "result": rows}, 1).splitlines()
    assert lines == [
        "verb    about",
        "日本語  説明 説明 説明 説明 説明 説明",
        "        説明 説明 説明 説明 説明 説明",
        "cat     read",
    ]
    assert max(map(width, lines)) <= 40


def test_every_closing_note_is_printed_beneath_the_paint(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    result = {"said": "edited a\n(one)\n(two)", "shown": {"shown": "painted", "lines": [[{"text": "+x"}]]}}
    assert render("run", {"ok": True, "result": [result]}, 1) == "+x\nedited a\n(one)\n(two)\n"


def test_a_heading_stays_above_its_lines_though_the_paint_names_the_file_too(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    result = {"said": "left:\na.py\n 3 # old", "shown": {"shown": "painted", "lines": [[{"text": "--- a.py"}]]}}
    assert render("run", {"ok": True, "result": [result]}, 1) == "--- a.py\nleft:\na.py\n 3 # old\n"
