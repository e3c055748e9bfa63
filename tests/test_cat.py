import os
import re

import pytest


def numbered(first, last):
    return "".join(f"{number}\n" for number in range(first, last + 1))


@pytest.mark.parametrize("text", ["", "one", "one\ntwo\n", "a\r\nb\r\n", "\n\n", "é\t€\f😀\n", numbered(1, 2000)])
def test_a_small_file_is_its_text_and_nothing_else(casper, text):
    casper.write("f", text)
    assert casper.said("cat", path="f") == text


def test_a_long_file_says_how_to_go_on(casper):
    casper.write("f", numbered(1, 2500))
    footer = "(lines 1 to 2000 of a file of 2500 lines; continue with offset=2001)"
    assert casper.said("cat", path="f") == numbered(1, 2000) + footer
    assert casper.said("cat", path="f", offset=2001) == numbered(2001, 2500)


def test_a_window_holds_whole_lines_up_to_50_kb(casper):
    line = "é" * 500 + "\n"
    casper.write("f", line * 100)
    assert casper.said("cat", path="f").startswith(line * 51 + "(lines 1 to 51 ")


def test_offsets(casper):
    casper.write("f", numbered(1, 20))
    assert casper.said("cat", path="f", offset=-2) == "19\n20\n"
    assert casper.said("cat", path="f", offset=-99) == casper.said("cat", path="f", offset=0) == numbered(1, 20)
    assert casper.said("cat", file_path="f", offset="12", limit=None) == numbered(12, 20)
    assert casper.said("cat", path="f", offset=-5, limit=1).endswith("continue with offset=17)")
    assert "has 20 lines" in casper.failure("cat", path="f", offset=21)


def test_the_rest_of_a_long_line_can_be_reached(casper):
    casper.write("f", "x" * 3_000_000 + "NEEDLE\nnext\n")
    text, footer = casper.said("cat", path="f").split("\n")
    assert footer == f"(line 1 is longer; continue with offset=1 column={len(text) + 1})"
    assert casper.said("cat", path="f", column=2_999_999) == "xxNEEDLE\nnext\n"


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"\xff\xfeh\0i\0\n\0", "hi\n(encoding: UTF-16LE)"),
        (b"n=1\n# \xfcber\n", "n=1\n# über\n(encoding: Latin-1, guessed)"),
        (b"\xef\xbb\xbfhi\n", "hi\n"),
    ],
)
def test_any_encoding_but_utf_8_is_named(casper, data, said):
    casper.write("f", data)
    assert casper.said("cat", path="f") == said


def test_binary_gives_its_type_and_size(casper):
    casper.write("p", b"\x89PNG\r\n\x1a\n" + bytes(92))
    assert casper.said("cat", path="p") == "p is binary: PNG image (image/png), 100 bytes"


def test_what_might_never_end_is_refused(casper):
    os.mkfifo(casper.cwd / "p")
    assert "named pipe" in casper.failure("cat", path="p")
    assert "device" in casper.failure("cat", path="/dev/zero")
    assert "`ls`" in casper.failure("cat", path=".")


def test_a_file_of_size_zero_may_have_text(casper):
    assert casper.said("cat", path="/proc/self/status").startswith("Name:")
    assert re.fullmatch(r"\w+:.*\n", casper.said("cat", path="/proc/self/status", offset=-1))


def test_look_alike_names(casper):
    names = {"9\u202fAM.txt": "9 AM.txt", "e\u0301.txt": "é.txt"}
    for exact, typed in names.items():
        casper.write(exact, "text\n")
        assert casper.said("cat", path=exact) == "text\n"
        text, note = casper.said("cat", path=typed).split("\n")
        assert (text, exact in note) == ("text", True)


def test_a_name_that_is_not_utf_8_can_be_read_as_it_was_listed(casper):
    casper.write("caf\udce9", "text\n")
    assert casper.said("cat", path=casper.said("ls")).startswith("text\n")


def test_a_path_under_the_shells_directory_is_pointed_out(casper):
    casper.write("sub/f", "")
    casper.said("shell", command="cd sub")
    assert casper.failure("cat", path="f").endswith("under the shell's directory: use sub/f")


def test_home_expands_but_not_in_a_jail(casper):
    casper.write(casper.home / "f", "text")
    (casper.cwd / "link").symlink_to(casper.home / "f")
    assert casper.said("cat", path="~/f") == "text"
    casper.env["CASPER_JAIL"] = "1"
    for path in ("~/f", "link", "link "):
        assert "magi.isolation" in casper.failure("cat", path=path)


def test_syntax_is_shown_unless_paint_is_off(casper):
    casper.write("f.py", "def f():\n\treturn 1\n")
    lines = casper.call("cat", {"path": "f.py", "limit": 1})["shown"]["lines"]
    assert [line[0]["role"] for line in lines] == ["keyword", "muted"]
    casper.configure(paint=False)
    assert "shown" not in casper.call("cat", {"path": "f.py", "limit": 1})


def test_lines_may_end_in_a_carriage_return_alone(casper):
    casper.write("f", "one\rtwo\rthree\r")
    assert casper.said("cat", path="f") == "one\rtwo\rthree\r"
    assert casper.said("cat", path="f", offset=2) == casper.said("cat", path="f", offset=-2) == "two\rthree\r"
    assert casper.said("cat", path="f", limit=1).endswith("of 3 lines; continue with offset=2)")
    assert len(casper.call("cat", {"path": "f"})["shown"]["lines"]) == 3


@pytest.mark.parametrize("offset", [3, -3])
def test_a_window_that_starts_inside_a_string_is_painted_as_in_the_whole_file(casper, offset):
    casper.write("f.py", 'def f():\n    """One\n    if two\n    """\n    return 1\n')
    whole = casper.call("cat", {"path": "f.py"})["shown"]["lines"]
    assert whole[2][0]["role"] == "string"
    assert casper.call("cat", {"path": "f.py", "offset": offset})["shown"]["lines"] == whole[2:]
