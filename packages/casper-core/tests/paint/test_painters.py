import argparse
import random
import unicodedata
from itertools import pairwise
from pathlib import Path

import pytest
from pygments import lexers

from casper_core.paint import code as code_painter
from casper_core.paint.ansi import ansi
from casper_core.paint.code import code
from casper_core.paint.diff import diff
from casper_core.paint.lexers import lexer_for, lexer_name
from casper_core.paint.plain import plain
from casper_core.paint.spans import MOST_LINES

THEME = {1: "error", 2: "ok", 10: "added", 208: "warn", "#FF8000": "title"}
PAINTERS = [plain, diff, lambda text: ansi(text, THEME), lambda text: code(text, "a.py")]


def spans(shown):
    return [[(span["role"], span["text"]) for span in line] for line in shown["lines"]]


def roles(shown):
    return [line[0]["role"] for line in shown["lines"]]


def test_plain_text_is_made_safe_to_draw():
    assert spans(plain("a\tb\r\n\n\x1b[0m\x9b\udcff\n")) == [[("text", "a   b")], [], [("text", "␛[0m\ufffd\ufffd")]]


@pytest.mark.parametrize("painter", PAINTERS)
def test_any_text_gives_merged_spans_without_control_characters(painter):
    rng = random.Random(2)
    pieces = [
        *'\x1b\x1b[];:m\n\r\t\a\0\x7f\x85\udc80²"#+- a1',
        "38",
        "@@ -1,",
        "--- ",
        "+++ ",
        "\x1b[31m",
        "\x1b[38;2;",
    ]
    for _ in range(150):
        for line in spans(painter("".join(rng.choices(pieces, k=40)))):
            assert all(left[0] != right[0] for left, right in pairwise(line))
            assert not {unicodedata.category(character) for _, text in line for character in text} & {"Cc", "Cs"}


@pytest.mark.parametrize("painter", PAINTERS)
@pytest.mark.parametrize("unit", ["x\n", "x"])
def test_too_much_is_cut_and_says_so(painter, unit):
    lines = spans(painter(unit * 3_000_000))
    assert len(lines) <= MOST_LINES + 1
    assert "too long" in lines[-1][0][1]


def test_a_diff_tells_headers_from_lines_that_look_like_them():
    text = "diff --git a/q b/q\n--- a/q\n+++ b/q\n@@ -1,2 +1,2 @@\n x\n--- comment\n+++ more\n@@ -9 +9 @@\n-a\n+b\n"
    text += "\\ No newline at end of file\n--- a/r\n+++ b/r\n"
    expected = "title path path marker context removed added marker removed added muted path path"
    assert roles(diff(text)) == expected.split()
    assert roles(diff("--- comment\n+new\n")) == ["removed", "added"]


@pytest.mark.parametrize(
    ("sequence", "role"),
    [
        ("1;31", "error"),
        ("01;031", "error"),
        ("91", "error"),
        ("92", "added"),
        ("38;5;208", "warn"),
        ("38:5:208", "warn"),
        ("38;2;255;128;0", "title"),
        ("38:2::255:128:0", "title"),
        ("32;48;5;31", "ok"),
        ("48;2;31;31;31", "text"),
        ("31;39", "text"),
        ("31;", "text"),
        ("35", "text"),
        ("2", "dim"),
    ],
)
def test_colours_take_their_roles_from_the_theme(sequence, role):
    assert spans(ansi(f"\x1b[{sequence}ma\nb", THEME)) == [[(role, "a")], [(role, "b")]]


def test_a_theme_may_be_a_list_or_absent():
    assert roles(ansi("\x1b[32mx", ["error", "ok"])) == ["ok"]
    assert roles(ansi("\x1b[32mx")) == ["text"]


def test_other_sequences_vanish_and_redrawn_lines_collapse():
    text = "\x1b]0;title\a\x1b[?25l1%\r\x1b[K99%\r\n\x1b]8;;x\x1b\\link\x1b]8;;\x1b\\\x1b(B\r"
    assert spans(ansi(text)) == [[("text", "99%")], [("text", "link")]]


def test_code_has_roles():
    assert spans(code("def é(): return 'a', 1  # c", "x.py")) == [
        [
            ("keyword", "def"),
            ("text", " "),
            ("func", "é"),
            ("text", "(): "),
            ("keyword", "return"),
            ("text", " "),
            ("string", "'a'"),
            ("text", ", "),
            ("number", "1"),
            ("text", "  "),
            ("comment", "# c"),
        ]
    ]


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("/a/b.rs", "", "RustLexer"),
        ("B.PY", "", "PythonLexer"),
        ("a.h", "", "CLexer"),
        ("CMakeLists.txt", "", "CMakeLexer"),
        ("Makefile.am", "", "MakefileLexer"),
        ("run", "#!/usr/bin/env python3\n", "PythonLexer"),
        ("run", "#!/bin/sh -e\n", "BashLexer"),
        ("a.txt", "", None),
        ("LICENSE", "", None),
    ],
)
def test_the_language_comes_from_the_name_or_the_first_line(path, text, name):
    assert lexer_name(path, text) == name


@pytest.mark.parametrize("name", ["PythonLexer", "CLexer", "RustLexer", "SqlLexer", "RubyLexer", "GoLexer"])
def test_a_narrowed_lexer_agrees_with_the_whole_one(name):
    text = Path(argparse.__file__).read_text()[:6000] + "größe = SELECT('日本')\n"
    whole = getattr(lexers, name)()
    assert list(lexer_for(name, text).get_tokens_unprocessed(text)) == list(whole.get_tokens_unprocessed(text))


def test_what_a_slow_lexer_does_not_reach_is_plain(monkeypatch):
    monkeypatch.setattr(code_painter, "_SECONDS", 0.001)
    lines = spans(code("if x: pass\n" * 15_000, "a.py"))
    assert len(lines) == 15_000
    assert lines[-1] == [("text", "if x: pass")]
