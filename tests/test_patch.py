import os
import subprocess

import pytest

from support.world import program


def test_git_applies_the_diff_and_nothing_else_changes(casper):
    old, new = casper.write("d/o ld", "a\r\nb\nc"), casper.write("new", "a\r\nB\nc\n")
    result = casper.call("patch", {"old": str(old), "new": "new"})
    assert [{"role": "added", "text": "+B"}] in result["shown"]["lines"]
    assert old.read_bytes() == b"a\r\nb\nc"
    subprocess.run([program("git"), "apply"], input=result["said"].encode(), cwd=casper.cwd, env=casper.env, check=True)
    assert old.read_bytes() == new.read_bytes() == b"a\r\nB\nc\n"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (b"a", b"a", "no differences"),
        (b"\0\1", b"\0\2", "Binary files old and new differ"),
        (b"\xfc\n", "ü\n".encode(), "The text is the same, but not the bytes"),
    ],
)
def test_what_has_no_diff_is_said_in_words(casper, old, new, said):
    casper.write("old", old)
    casper.write("new", new)
    assert casper.said("patch", old="old", new="new").startswith(said)


@pytest.mark.parametrize("codec", ["utf-16", "utf-32"])
def test_other_encodings_are_decoded_named_and_good_for_apply(casper, codec):
    old, new = casper.write("old", "ü\na\n".encode(codec)), casper.write("new", "ü\né\n".encode(codec))
    said = casper.said("patch", old="old", new="new")
    assert " ü\n-a\n+é\n" in said and codec in said.lower()
    casper.said("apply", patch=said)
    assert old.read_bytes() == new.read_bytes()


def test_a_pipe_is_refused(casper):
    casper.write("old", "a")
    os.mkfifo(casper.cwd / "pipe")
    assert "named pipe" in casper.failure("patch", old="old", new="pipe")


def test_a_sandbox_confines_it_to_the_project(casper):
    casper.write("old", "a")
    casper.env["CASPER_JAIL"] = "1"
    assert casper.said("patch", old="old", new="old") == "no differences"
    outside = casper.write(casper.home / "new", "secret")
    assert "secret" not in casper.failure("patch", old="old", new=str(outside))
