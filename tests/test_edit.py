import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.mark.parametrize(
    ("data", "old", "new", "expected"),
    [
        pytest.param(b"\xff\xfeh\0i\0\n\0", "hi", "ho", b"\xff\xfeh\0o\0\n\0", id="utf-16"),
        pytest.param(b"a\r\nb\r\n", "b", "b\nc", b"a\r\nb\r\nc\r\n", id="crlf"),
        pytest.param(b"p\r\nq\nr\ns\r\n", "q\nr", "Q\nR", b"p\r\nQ\nR\ns\r\n", id="mixed endings"),
        pytest.param(b"n=1\n# \xfcber\n", "n=1", "n=2", b"n=2\n# \xfcber\n", id="latin-1"),
        pytest.param("keep—  \nx \ny\n".encode(), "x\ny", "X\nY", "keep—  \nX\nY\n".encode(), id="loose"),
    ],
)
def test_only_the_match_changes(casper, data, old, new, expected):
    file = casper.write("f", data)
    casper.said("edit", path="f", old=old, new=new)
    assert file.read_bytes() == expected


def test_it_says_where_and_shows_the_diff(casper):
    casper.write("f", "a\nb\nc\n")
    result = casper.call("edit", {"path": "f", "old": "b", "new": "B"})
    assert result["said"] == "edited f: 1 replacement at line 2"
    assert [{"role": "removed", "text": "-b"}] in result["shown"]["lines"]
    casper.configure(paint=False)
    assert "shown" not in casper.call("edit", {"path": "f", "old": "B", "new": "b"})


def test_any_encoding_but_utf_8_is_named(casper):
    casper.write("f", "hi\n".encode("utf-16"))
    assert "UTF-16" in casper.said("edit", path="f", old="hi", new="ho")


def test_text_that_the_encoding_cannot_hold_is_refused(casper):
    file = casper.write("f", b"n=1\n# \xfcber\n")
    said = casper.failure("edit", path="f", old="n=1", new="n=→")
    assert "Latin-1" in said and "U+2192" in said
    assert file.read_bytes() == b"n=1\n# \xfcber\n"


def test_spaces_for_a_tab_keep_the_tab(casper):
    file = casper.write("Makefile", "all:\n\tcc a.c\n")
    assert "loose" in casper.said("edit", path="Makefile", old="    cc a.c", new="    cc b.c")
    assert file.read_text() == "all:\n\tcc b.c\n"


def test_invented_words_are_refused_with_the_nearest_text(casper):
    casper.write("f", "f() {\n real\n}\n")
    said = casper.failure("edit", path="f", old="f() {\n invented\n}", new="")
    assert said.endswith("first differs at line 2:\n1: f() {\n2:  real\n3: }")


def test_several_matches_are_listed_unless_all_is_set(casper):
    file = casper.write("f", "x\ny\nx\nx\n")
    assert "3 times, at lines 1, 3, 4" in casper.failure("edit", path="f", old="x", new="z")
    assert casper.said("edit", path="f", old="x", new="z", all=True) == "edited f: 3 replacements at lines 1, 3, 4"
    assert file.read_text() == "z\ny\nz\nz\n"


def test_links_and_the_mode_survive(casper):
    real = casper.write("r", "a\n")
    real.chmod(0o750)
    (casper.cwd / "s").symlink_to("r")
    casper.said("edit", path="s", old="a", new="b")
    os.link(real, casper.cwd / "h")
    casper.said("edit", path="s", old="b", new="c")
    assert (casper.cwd / "s").is_symlink()
    assert real.stat().st_mode & 0o777 == 0o750
    assert (casper.cwd / "h").read_text() == "c\n"


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_simultaneous_edits_all_land_whatever_their_name_and_environment(casper, link):
    file = casper.write("f", "".join(f"<{n}>\n" for n in range(20)))
    link(file, casper.cwd / "other")

    def change(n):
        env = {"CASPER_SESSION": f"s{n}", "XDG_RUNTIME_DIR": None if n % 3 else str(casper.runtime)}
        return casper.call("edit", {"path": ["f", "other"][n % 2], "old": f"<{n}>", "new": f"[{n}]"}, env=env)

    with ThreadPoolExecutor(20) as pool:
        assert not any(result.get("failed") for result in pool.map(change, range(20)))
    assert file.read_text() == "".join(f"[{n}]\n" for n in range(20))
    assert sorted(os.listdir(casper.cwd)) == ["f", "other"]


@pytest.mark.parametrize(
    "args",
    [
        {"new": "x"},
        {"old": "", "new": "x"},
        {"old": None, "new": "x"},
        {"old": "a"},
        {"edits": []},
        {"edits": [{"old": "", "new": "x"}]},
        {"edits": [{"old": "a", "new": "x"}], "old": "b", "new": "y"},
    ],
)
def test_an_incomplete_edit_changes_nothing(casper, args):
    file = casper.write("f", "a\nb\n")
    casper.failure("edit", path="f", **args)
    assert file.read_text() == "a\nb\n"


@pytest.mark.parametrize(
    "args",
    [
        {"path": "f", "edits": '[{"old": "a\nb", "new": "[1]"}]'},
        {"path": "f", "edits": [json.dumps({"old": "a\nb", "new": "[1]"})]},
        {"path": "f", "edits": {"old": "a\nb", "new": "[1]"}},
        {"filePath": "f", "edits": [{"oldText": "a\nb", "newText": "[1]"}]},
        {"file_path": "f", "old_string": "a\nb", "new_string": "[1]", "replace_all": "false"},
    ],
)
def test_other_spellings_are_accepted(casper, args):
    file = casper.write("f", "a\nb\n")
    casper.said("edit", **args)
    assert file.read_text() == "[1]\n"


def test_edits_are_made_in_order_all_or_none(casper):
    file = casper.write("f", "a\nb\n")
    good = [{"old": "a", "new": "c"}, {"old": "c\nb", "new": "d"}]
    said = casper.failure("edit", path="f", edits=[{"old": "x", "new": ""}, *good, {"old": "y", "new": ""}])
    assert "edit 1: " in said and "edit 4: " in said
    assert file.read_text() == "a\nb\n"
    casper.said("edit", path="f", edits=good)
    assert file.read_text() == "d\n"


def test_a_huge_file_is_refused_unread(casper):
    os.truncate(casper.write("f", ""), 1 << 36)
    assert "64 MiB" in casper.failure("edit", path="f", old="a", new="b")


def test_a_missing_file_gets_a_suggestion(casper):
    casper.write("main.py", "a")
    assert "main.py" in casper.failure("edit", path="mian.py", old="a", new="b")


def test_with_literal_paths_a_look_alike_is_named_and_not_used(casper):
    file = casper.write("l’été", "a")
    casper.configure(literal_paths=True)
    assert "Send path=l’été" in casper.failure("edit", path="l'été", old="a", new="b")
    assert file.read_text() == "a"


def test_a_change_that_breaks_the_syntax_is_made_with_a_warning(casper):
    good, bad = "x = (1)\n", "x = (1\n"
    for tool, args in [
        ("write", {"path": "f.py", "contents": bad}),
        ("edit", {"path": "f.py", "old": good, "new": bad}),
        ("apply", {"patch": f"--- f.py\n+++ f.py\n@@\n-{good}+{bad}"}),
    ]:
        file = casper.write("f.py", good)
        casper.said("cat", path="f.py")
        assert "syntax" in casper.said(tool, **args)
        assert file.read_text() == bad
    assert "syntax" not in casper.said("undo")


def test_a_notebooks_cell_is_edited_by_its_source(casper):
    cell = r'{"cell_type": "code", "source": ["a = 1\n", "b = \"x\""]}'
    file = casper.write("f.ipynb", f'{{"nbformat": 4, "cells": [{cell}]}}')
    assert "cell 1" in casper.said("edit", path="f.ipynb", old='a = 1\nb = "x"', new='a = 2\nb = "y"')
    assert r'"a = 2\n", "b = \"y\""' in file.read_text()
