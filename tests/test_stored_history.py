"""The undo history and the jailed journal that the release 1e0f6ad stored. See release/README.md."""

import time

import pytest
from release.pinned import restore


def restored(casper, name):
    restore(casper, name)
    casper.env["CASPER_SESSION"] = "stored"
    for entry in casper.home.glob(".local/state/casper/history/[0-9]*"):
        entry.write_bytes(entry.read_bytes().replace(b"@NOW@", b"%d" % time.time()))


def files(casper):
    return {str(path.relative_to(casper.cwd)): path.read_text() for path in casper.cwd.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("name", "jail"), [("history", ""), ("history-jailed", "1"), ("history-jailed", "")])
def test_its_changes_are_listed_and_taken_back_among_new_ones(casper, name, jail):
    restored(casper, name)
    casper.env["CASPER_JAIL"] = jail
    casper.said("write", path="later", contents="")
    listed = casper.said("undo", list=True).splitlines()
    assert [line.split()[0] for line in listed] == ["5", "4", "3", "2", "1"]
    assert listed[2].endswith("write  a (yours, undone)")
    casper.said("undo", id="4")
    assert files(casper)["a"] == "three\n"
    for _ in range(4):
        casper.said("undo")
    assert files(casper) == {"a": "one\n", "gone": "gone\n", "old": "moved\n"}
    assert (casper.cwd / "gone").stat().st_mode & 0o777 == 0o755


def test_its_unfinished_jailed_patch_is_rolled_back(casper):
    restored(casper, "journal2")
    assert "rolled back an unfinished change" in casper.said("ls")
    assert files(casper) == {"a": "a\n", "z": "z\n"}
    assert casper.said("undo", list=True) == "(no changes in the history)"
