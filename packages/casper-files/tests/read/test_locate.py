import os

import pytest

from casper_core.errors import Failure
from casper_core.system.opening import open_regular
from casper_files.read.locate import locate


@pytest.mark.parametrize(
    ("on_disk", "asked"),
    [
        ("9\u202fAM.txt", "9 AM.txt"),
        ("e\u0301.txt", "é.txt"),
        ("é.txt", "e\u0301.txt"),
        ("l’été/a\u00a0b", "l'été/a b"),
        ("caf\udce9", "caf\ufffd"),
        ("a\udce2\udc82", "a\ufffd"),
        ("notes.txt", "notes.txt\n"),
    ],
)
def test_a_single_look_alike_is_used_and_named(call, tmp_path, on_disk, asked):
    (tmp_path / on_disk).parent.mkdir(exist_ok=True)
    (tmp_path / on_disk).touch()
    assert locate(call, asked) == str(tmp_path / on_disk)
    assert on_disk in call.notes[0]


def test_the_exact_name_wins_and_several_look_alikes_are_listed(call, tmp_path):
    for name in ("a\u202fb", "a\u00a0b"):
        (tmp_path / name).touch()
    assert locate(call, "a\u00a0b") == str(tmp_path / "a\u00a0b")
    assert call.notes == []
    with pytest.raises(Failure, match=r"(?s)2 names look like it.*\\xa0.*\\u202f"):
        locate(call, "a b")


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ("src/mian.py", r"Did you mean src/main.py\?"),
        ("src/MAIN.py", r"Did you mean src/main.py\?"),
        ("src/main", r"Did you mean src/main.py\?"),
        ("scr/main.py", r"Did you mean src/main.py\?"),
        ("src/main.py/x", "src/main.py is not a directory"),
        ("elsewhere/x", "nor does the directory elsewhere"),
        ("x" * 5000, "too long"),
        ("a\0", "NUL"),
    ],
)
def test_a_missing_path_says_what_is_near(call, tmp_path, asked, said):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/main.py").touch()
    with pytest.raises(Failure, match=said):
        locate(call, asked)


def test_only_regular_files_open(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "dangling").symlink_to("gone")
    (tmp_path / "loop").symlink_to("loop")
    for name, why in {"pipe": "named pipe", ".": "directory", "dangling": "link to gone", "loop": "links"}.items():
        with pytest.raises(Failure, match=why):
            open_regular(str(tmp_path / name), name)
