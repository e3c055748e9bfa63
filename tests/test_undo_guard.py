"""A file that has changed since the caller read it is not overwritten."""

import os

import pytest

from support.jail import FULL, jailed_world

REWRITE = "*** Begin Patch\n*** Delete File: f\n*** Add File: f\n+ONE\n*** End Patch"
DELETE = "*** Begin Patch\n*** Delete File: f\n*** End Patch"


@pytest.fixture(params=["", "1"], ids=["plain", "jailed"])
def file(casper, request):
    """A file that the caller has read."""
    casper.env["CASPER_JAIL"] = request.param
    file = casper.write("f", "one\n")
    casper.said("cat", path="f")
    return file


def is_blocked(casper):
    return "has changed since you last read it" in casper.call("write", {"path": "f", "contents": "ONE\n"})["said"]


@pytest.mark.parametrize("theirs", ["one\nmine\n", "two\n"])
def test_an_outside_change_blocks_until_it_is_read(casper, file, theirs):
    status = file.stat()
    file.write_text(theirs)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert is_blocked(casper)
    for patch in (REWRITE, DELETE):
        assert "has changed since" in casper.failure("apply", patch=patch)
    assert file.read_text() == theirs
    casper.said("cat", path="f")
    assert casper.said("write", path="f", contents="ONE\n").endswith(f"(it had {theirs.count(chr(10))})")


def test_reading_another_part_does_not_hide_an_outside_change(casper, file):
    file.write_text("one\ntwo\nmine\n")
    casper.said("cat", path="f", limit=1)
    casper.said("cat", path="f", limit=2)
    casper.said("edit", path="f", old="one", new="1")
    assert "read only part of it since" in casper.failure("write", path="f", contents="ONE\n")
    assert "read only part of it since" in casper.failure("apply", patch=DELETE)
    casper.said("cat", path="f", offset=3)
    assert casper.said("write", path="f", contents="ONE\n") == "replaced f (1 line) (it had 3)"


def test_a_rewrite_by_patch_counts_the_lines_that_it_removes(casper, file):
    assert casper.said("apply", patch=REWRITE).startswith("changed f (+1 -1)\n")


def test_force_overwrites_and_undo_brings_it_back(casper, file):
    file.write_text("mine\n")
    casper.said("write", path="f", contents="ONE\n", force=True)
    casper.said("write", path="f", contents="TWO\n")
    casper.said("undo")
    casper.said("undo")
    assert file.read_text() == "mine\n"


def test_a_touch_or_the_same_bytes_is_no_change(casper, file):
    os.utime(file, (1, 1))
    casper.write("saved", "one\n").rename(file)
    assert casper.said("write", path="f", contents="ONE\n") == "replaced f (1 line) (it had 1)"


def test_its_own_changes_do_not_block(casper, file):
    casper.said("edit", path="f", old="one", new="two")
    casper.said("apply", patch="--- f\n+++ f\n@@\n-two\n+three\n")
    casper.said("write", path="f", contents="four\n", append=True)
    casper.said("undo")
    assert casper.said("write", path="f", contents="ONE\n") == "replaced f (1 line) (it had 1)"


def test_its_own_command_does_not_block_and_is_mentioned(casper, file):
    os.utime(file, (1, 1))
    casper.said("shell", command="sed -i s/one/formatted/ f")
    os.utime(file, (2, 2))
    assert "one of your commands had changed f" in casper.said("write", path="f", contents="ONE\n")
    casper.said("shell", command="touch f")
    assert "commands" not in casper.said("write", path="f", contents="TWO\n")


def test_its_own_command_does_not_block_in_a_private_tmp():
    with jailed_world(FULL) as world:
        name = f"/tmp/{world.root.name}-private"
        world.said("write", path=name, contents="a\n")
        world.sh(f"echo b >> {name}")
        assert "one of your commands had changed" in world.said("write", path=name, contents="c\n")


def test_neither_its_edit_nor_its_command_hides_an_outside_change(casper, file):
    file.write_text("one\nmine\n")
    casper.said("edit", path="f", old="one", new="two")
    casper.said("write", path="f", contents="more\n", append=True)
    casper.said("shell", command="sed -i s/two/formatted/ f")
    casper.said("grep", pattern="two|formatted", path="f")
    assert is_blocked(casper)


def test_a_file_that_it_wrote_counts_as_read_under_any_name(casper):
    (casper.cwd / "link").symlink_to("f")
    casper.said("write", path="link", contents="one\n")
    casper.write("f", "mine\n")
    assert is_blocked(casper)


def test_another_callers_reading_and_writing_are_its_own(casper, file):
    other = {"CASPER_SESSION": "other"}
    assert not casper.call("write", {"path": "f", "contents": "theirs\n"}, env=other).get("failed")
    casper.call("cat", {"path": "f"}, env=other)
    assert is_blocked(casper)


def test_a_file_that_was_read_in_part_is_not_replaced(casper):
    file = casper.write("f", "1\n2\n3\n4\n")
    casper.said("cat", path="f", offset=3)
    casper.said("shell", command="echo 5 >> f")
    assert "only part of f" in casper.failure("write", path="f", contents="a\n")
    assert "only part of f" in casper.failure("apply", patch=REWRITE)
    assert file.read_text() == "1\n2\n3\n4\n5\n"
    casper.said("cat", path="f", limit=2)
    casper.said("cat", path="f", offset=3)
    casper.said("write", path="f", contents="a\n")


def test_overwrite_is_not_force(casper):
    casper.said("write", path="f", contents="one\n", overwrite=True)
    casper.write("f", "mine\n")
    assert "has changed since" in casper.failure("write", path="f", contents="ONE\n", overwrite=True)


def test_a_rename_and_its_undo_do_not_hide_an_outside_change(casper):
    casper.said("write", path="old", contents="one\n")
    casper.write("old", "mine\n")
    casper.said("apply", patch="*** Begin Patch\n*** Update File: old\n*** Move to: f\n*** End Patch")
    assert is_blocked(casper)
    casper.said("undo")
    assert "has changed since" in casper.failure("write", path="old", contents="ONE\n")


def test_another_callers_write_during_its_command_is_not_its_own(casper):
    casper.said("write", path="f", contents="one\n")
    said = casper.said("shell", command="CASPER_SESSION=other casper run write path=f contents=theirs >/dev/null")
    assert "change" not in said
    assert is_blocked(casper)


def test_a_file_too_large_to_hash_is_guarded_by_its_time(casper):
    file = casper.write("f", "line\n" * 1_000_000 + "end\n")
    casper.said("cat", path="f", offset=-1)
    casper.said("edit", path="f", old="end", new="END")
    casper.said("write", path="f", contents="more\n" * 1_000_000, force=True)
    casper.said("write", path="f", contents="MORE\n" * 1_000_000)
    file.write_text("mine\n" * 1_000_000)
    assert is_blocked(casper)


def test_a_plugin_is_not_guarded(casper, file):
    casper.plugin('casper.tool("mine", { run = function() return casper.must(casper.fs.write("f", "x")).action end })')
    file.write_text("mine\n")
    assert casper.said("mine") == "changed"
