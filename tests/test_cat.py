import bz2
import gzip
import json
import lzma
import os
import re
import shutil

import pytest
from PIL import Image

from support.world import program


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
    casper.write(casper.home / "f", "secret")
    (casper.cwd / "link").symlink_to(casper.home / "f")
    assert casper.said("cat", path="~/f") == "secret"
    casper.env["CASPER_JAIL"] = "1"
    for path in ("~/f", "link", "link "):
        assert "secret" not in casper.failure("cat", path=path)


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


JAPANESE = "// 設定ファイルを読み込んで、結果を画面に表示します。\nint n;\n"
RUSSIAN = "Программа читает файл настроек и выводит результат на экран.\n"


@pytest.mark.parametrize(
    ("text", "name", "word", "other"), [(JAPANESE, "Shift-JIS", "表示", "出力"), (RUSSIAN, "KOI8-R", "экран", "печать")]
)
def test_a_code_page_is_read_searched_and_edited_by_its_characters(casper, text, name, word, other):
    casper.write("f", text.encode(name))
    assert casper.said("cat", path="f") == f"{text}(encoding: {name}, guessed)"
    assert casper.said("grep", pattern=word) == f"f:1:{text.splitlines()[0]}\n(f is {name}, guessed)"
    assert name in casper.said("edit", path="f", old=word, new=other)
    assert (casper.cwd / "f").read_bytes() == text.replace(word, other).encode(name)


def test_encoding_overrides_the_guess(casper):
    casper.write("f", "да\n".encode("cp866"))
    assert casper.said("cat", path="f", encoding="cp866") == "да\n(encoding: CP866)"
    assert "not a text encoding" in casper.failure("cat", path="f", encoding="base64")


def test_filler_changes_nothing(casper):
    casper.write("f", "a\n")
    assert casper.said("cat", path="f", encoding="", symbol="", numbers=False, cells=False, offset=0, column=0) == "a\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [("", ""), ("a\n\nb", "1\ta\n2\t\n3\tb"), ("a\r\nb\r\n", "1\ta\r\n2\tb\r\n"), ("a\rb\r", "1\ta\r2\tb\r")],
)
def test_numbers(casper, text, said):
    casper.write("f", text)
    assert casper.said("cat", path="f", numbers=True) == said


@pytest.mark.parametrize(
    ("line", "output_bytes"),
    [("", 30_000), ("é" * 9, 30_000), ("x" * 40, 900_000), ("é" * 3000, 2000), ("x" * 20, 600)],
)
def test_compact_pages_fit_and_leave_nothing_out(casper, line, output_bytes):
    casper.configure(compact=True, output_bytes=output_bytes)
    count = min(2100, 3 * output_bytes // (len(line) + 8) + 1)
    casper.write("f.py", f"{line}\n" * count)
    place, numbers, text = {}, set(), ""
    while place is not None:
        said = casper.said("cat", path="f.py", numbers=True, **place)
        assert len(said.encode()) <= min(output_bytes, 50_000) and said.count("\n") < 1995
        for number, part in re.findall(r"(?m)^(\d+)\t(.*)", said):
            numbers.add(int(number))
            text += part
        after = re.findall(r"(offset|column)=(\d+)", said)
        place = {name: int(value) for name, value in after} or None
    assert (numbers, text) == (set(range(1, count + 1)), line * count)


def test_a_notebook_is_read_and_edited_as_cells(casper):
    outputs = [
        {"output_type": "stream", "text": ["10%\r100%\n", *numbered(2, 40).splitlines(True)]},
        {"output_type": "display_data", "data": {"image/png": "A" * 9999, "text/plain": ["<Figure>"]}},
        {"output_type": "error", "ename": "E", "evalue": "v", "traceback": ["\x1b[31mE\x1b[0m: v"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": "# Sales"},
        {"cell_type": "code", "source": ["if x:\n", '    f("a")'], "outputs": outputs},
    ]
    stored = json.dumps({"cells": cells, "nbformat": 4}, indent=1)
    casper.write("n.ipynb", stored)
    assert casper.said("cat", path="n.ipynb") == stored
    shown = casper.said("cat", path="n.ipynb", cells=True)
    assert shown.startswith(
        '[cell 1: markdown]\n# Sales\n[cell 2: code]\nif x:\n    f("a")\n[output]\n100%\n'
        f"{numbered(2, 5)}[30 lines not shown]\n{numbered(36, 40)}"
        "[output, with image/png not shown]\n<Figure>\n[error]\nE: v\n("
    )
    casper.configure(compact=True)
    assert casper.said("cat", path="n.ipynb") == shown
    assert casper.said("cat", path="n.ipynb", cells=False) == stored
    assert "cell 2" in casper.said("edit", path="n.ipynb", old='if x:\n    f("a")', new='if x:\n    f("b")')
    assert (casper.cwd / "n.ipynb").read_text() == stored.replace('\\"a\\"', '\\"b\\"')


@pytest.mark.parametrize("text", ['{"cells": [\n<<<<<<< HEAD\n', '{"cells": [1]}\n', "[]\n"])
def test_a_broken_notebook_is_shown_as_it_is_stored(casper, text):
    casper.write("n.ipynb", text)
    said = casper.said("cat", path="n.ipynb", cells=True)
    assert said.startswith(text) and "not a valid notebook" in said


def pdf(*pages, comment=b""):
    """A PDF with one line on each page. pdftotext works out the table of offsets that it lacks."""
    kids = " ".join(f"{10 + 2 * n} 0 R" for n in range(len(pages)))
    objects = {
        1: "<</Type/Catalog/Pages 2 0 R>>",
        2: f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 300 300]>>",
        3: "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    }
    for n, line in enumerate(pages):
        drawn = f"BT /F 12 Tf 20 200 Td ({line}) Tj ET"
        objects[10 + 2 * n] = f"<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>/Contents {11 + 2 * n} 0 R>>"
        objects[11 + 2 * n] = f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream"
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in objects.items())
    return b"%PDF-1.4\n%" + comment + f"\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()


@pytest.mark.parametrize(("name", "comment"), [("a.pdf", b""), ("-a b.PDF", b"\0"), ("download", b"\0")])
def test_a_pdf_is_read_as_its_text(casper, name, comment):
    program("pdftotext", "install poppler-utils")
    casper.write(name, pdf("One", "Two", comment=comment))
    assert casper.said("cat", path=name) == "[page 1]\nOne\n[page 2]\nTwo\n"
    assert casper.said("cat", path=name, offset=4, numbers=True) == "4\tTwo\n"


def test_a_pdf_with_no_text_to_give_says_why(casper):
    program("pdftotext", "install poppler-utils")
    casper.write("scan.pdf", pdf("", comment=b"\0"))
    casper.write("torn.pdf", b"%PDF-1.4\n\0")
    assert "is binary: PDF document" in (said := casper.said("cat", path="scan.pdf")) and "has no text" in said
    assert "failed: Syntax Error" in casper.said("cat", path="torn.pdf")
    assert "poppler-utils" in casper.call("cat", {"path": "scan.pdf"}, env={"PATH": ""})["said"]


@pytest.mark.parametrize("name", ["it's.gz", "a b.bz2", "a.xz", "a.tar.gz", "a.tar", "a.zip"])
def test_a_compressed_file_names_a_command_that_works(casper, name):
    casper.write("sub/inner", "inner\n")
    if packer := {"gz": gzip, "bz2": bz2, "xz": lzma}.get(name.partition(".")[2]):
        casper.write(name, packer.compress(b"inner\n"))
    else:
        kind = {"a.tar.gz": "gztar", "a.tar": "tar", "a.zip": "zip"}[name]
        shutil.make_archive(casper.cwd / "a", kind, casper.cwd / "sub")
    command = re.search(r"use `shell`: (.*)\)", casper.said("cat", path=name))[1]
    program(command.split()[0])
    assert "inner" in casper.said("shell", command=f"cd sub && {command}")


SOURCE = "import os\n\n\nclass A:\n    # Why.\n    @property\n    def size(a):\n        pass\n        pass\nb = 2\n"


def test_a_symbol_is_one_definition(casper):
    casper.write("f.py", SOURCE)
    lines = SOURCE.splitlines(keepends=True)
    assert casper.said("cat", path="f.py", symbol="A.size") == "".join(lines[4:9]) + "(lines 5 to 9)"
    assert casper.said("cat", path="f.py", symbol="A.size", limit=2).endswith("continue with offset=7)")
    assert casper.said("cat", path="f.py", symbol="A.size", offset=9, numbers=True) == f"9\t{lines[8]}(lines 9 to 9)"
    assert "nothing" in casper.failure("cat", path="f.py", symbol="nothing")


def test_code_that_is_cut_points_to_outline(casper):
    casper.write("f.py", "x = 1\n" * 2500)
    assert "`outline`" in casper.said("cat", path="f.py")
    assert "`outline`" not in casper.said("cat", path="f.py", limit=10)


def test_a_bmp_is_a_picture(casper):
    Image.new("RGB", (2, 2)).save(casper.cwd / "p.bmp")
    casper.configure(image_bytes=100_000)
    assert len(casper.call("cat", {"path": "p.bmp"})["images"]) == 1


def test_a_numbered_read_counts_for_the_guard_of_write(casper):
    casper.write("f", "a\n")
    casper.said("cat", path="f", numbers=True)
    casper.write("f", "theirs\n")
    assert "changed" in casper.failure("write", path="f", contents="mine\n")


def test_every_tool_follows_a_declared_encoding(casper):
    casper.write("a.py", "# -*- coding: cp1251 -*-\nprint('hello')\n")
    assert "a.py is still Windows-1251, declared" in casper.said("edit", path="a.py", old="hello", new="Да")
    assert (casper.cwd / "a.py").read_bytes().endswith("print('Да')\n".encode("cp1251"))
    assert casper.said("cat", path="a.py", offset=2) == "print('Да')\n(encoding: Windows-1251, declared)"
    assert casper.said("grep", pattern="Да") == "a.py:2:print('Да')\n(a.py is Windows-1251, declared)"


def test_the_output_of_a_command_is_decoded_as_a_file_is(casper):
    casper.write("log", "déjà vu\n".encode() + "// 打开文件\n".encode("gbk"))
    said = casper.said("shell", command="cat log")
    assert said == "déjà vu\n// 打开文件\n(output that was not UTF-8 was read as GB18030, guessed)"
