import json
import os
import signal
import subprocess

import pytest

from support.world import program

CHANGE = "--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-{1}\n+{2}\n".format
ADD = "--- /dev/null\n+++ b/{0}\n@@ -0,0 +1 @@\n+new\n".format
DELETE = "--- a/{0}\n+++ /dev/null\n@@ -1 +0,0 @@\n-{1}\n".format
DIE_BEFORE_B = """import os, sys
sys.addaudithook(lambda event, args: event == "os.rename" and args[1].endswith("/b") and os.kill(os.getpid(), 9))
"""


def tree(root):
    return {str(path.relative_to(root)): path.is_dir() or path.read_text() for path in root.rglob("*")}


def test_it_says_what_changed_and_shows_the_diff(casper):
    for name in "abc":
        casper.write(f"sub/{name}", f"{name}\n")
    rename = "diff --git a/c b/e\nold mode 100644\nnew mode 100755\nrename from c\nrename to e\n"
    result = casper.call(
        "apply", {"patch": CHANGE("a", "a", "A") + DELETE("b", "b") + ADD("d") + rename, "path": "sub"}
    )
    assert result["said"].splitlines() == [
        "changed a (+1 -1 at line 1)",
        "deleted b (+0 -1)",
        "created d (+1 -0)",
        "renamed c to e, now executable",
    ]
    assert [{"role": "added", "text": "+A"}] in result["shown"]["lines"]
    assert tree(casper.cwd / "sub") == {"a": "A\n", "d": "new\n", "e": "c\n"}


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ("--- a/f\n+++ b/f\n@@ -1,7 +1,7 @@\n a\n-b\n+B\n c\n", "a B c d"),
        ("--- a/f\n+++ b/f\n@@ b\n+x\n", "a b x c d"),
        ("*** Begin Patch\n*** Update File: f\n@@ b\n+x\n*** End Patch", "a b x c d"),
    ],
)
def test_the_body_is_the_truth(casper, patch, expected):
    file = casper.write("f", "a\nb\nc\nd\n")
    casper.said("apply", patch=patch)
    assert file.read_text().split() == expected.split()


def test_a_failure_changes_nothing_and_names_everything(casper):
    for name in "abc":
        casper.write(name, f"{name}\n")
    casper.write("d", "first\nsecond\n")
    before = tree(casper.cwd)
    patch = CHANGE("a", "a", "A") + DELETE("b", "b") + ADD("c/new")
    assert "c/new: c is a file" in casper.failure("apply", patch=patch)
    said = casper.failure("apply", patch=patch + CHANGE("d", "frist", "1") + "@@ -2 +2 @@\n-seconds\n+2\n")
    assert all(part in said for part in ["c/new:", "d: hunk 1", "1: first", "d: hunk 2", "2: second"])
    assert tree(casper.cwd) == before


@pytest.mark.parametrize(
    "patch",
    [ADD("../out/x"), ADD("out/x"), CHANGE("link", "a", "b"), DELETE("out/f", "a")],
    ids=["by dots", "add through a link", "change through a link", "delete through a link"],
)
def test_nothing_outside_the_directory_is_touched(casper, patch):
    (casper.cwd / "link").symlink_to(casper.write(casper.root / "out/f", "a\n"))
    (casper.cwd / "out").symlink_to(casper.root / "out")
    assert "outside" in casper.failure("apply", patch=patch)
    assert tree(casper.root / "out") == {"f": "a\n"}


def test_a_read_only_directory_changes_nothing(casper):
    casper.write("a", "a\n")
    casper.write("shut/b", "b\n").parent.chmod(0o555)
    before = tree(casper.cwd)
    as_anyone = [program("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    for last in (CHANGE("shut/b", "b", "B"), DELETE("shut/b", "b"), ADD("shut/new/c")):
        request = json.dumps({"patch": CHANGE("a", "a", "A") + last}).encode()
        command = [*as_anyone, casper.exe, "run", "apply"]
        done = subprocess.run(command, input=request, cwd=casper.cwd, env=casper.env, capture_output=True, check=True)
        assert "Permission denied; nothing was changed" in json.loads(done.stdout)["result"][0]["said"]
        assert tree(casper.cwd) == before


def test_the_next_file_call_rolls_back_a_killed_patch(casper):
    casper.write("a", "a\n")
    casper.write("b", "b\n")
    before = tree(casper.cwd)
    dying = {"PYTHONPATH": str(casper.write(casper.root / "hook/sitecustomize.py", DIE_BEFORE_B).parent)}
    request = json.dumps({"patch": CHANGE("a", "a", "A") + CHANGE("b", "b", "B")}).encode()
    assert casper.raw("run", "apply", stdin=request, env=dying).returncode == -signal.SIGKILL
    assert (casper.cwd / "a").read_text() == "A\n"
    assert "rolled back an unfinished change" in casper.said("patch", old="a", new="b")
    assert tree(casper.cwd) == before
    assert "rolled back" not in casper.said("patch", old="a", new="b")


ENVELOPE = ["*** Begin Patch", "*** Update File: f", " -a", "-b", "+B", "*** Delete File: g", "*** End Patch"]


@pytest.mark.parametrize("indented", [[0], [1], [5], [6], [0, 1, 5, 6], [1, 2, 3, 4, 5, 6]])
def test_a_marker_may_be_indented(casper, indented):
    file, gone = casper.write("f", "-a\nb\n"), casper.write("g", "")
    casper.said("apply", patch="\n".join(" " * (at in indented) + line for at, line in enumerate(ENVELOPE)))
    assert file.read_text() == "-a\nB\n" and not gone.exists()


def test_an_indented_marker_that_the_file_has_is_context(casper):
    file, other = casper.write("f", "b\n*** Delete File: g\n*** End Patch\n"), casper.write("g", "")
    casper.said("apply", patch="*** Update File: f\n-b\n+B\n *** Delete File: g\n *** End Patch\n*** End Patch")
    assert file.read_text().startswith("B\n***") and other.exists()


@pytest.mark.parametrize("name", ["f", "link"])
def test_deleting_and_adding_a_file_keeps_what_write_keeps(casper, name):
    file = casper.write("f", "a\r\n".encode("utf-16"))
    file.chmod(0o750)
    (casper.cwd / "link").symlink_to("f")
    (casper.cwd / "twin").hardlink_to(file)
    casper.said("apply", patch=f"*** Delete File: {name}\n*** Add File: {name}\n+é\n+b\n*** End Patch")
    assert (casper.cwd / "twin").read_bytes() == "é\r\nb\r\n".encode("utf-16")
    assert file.stat().st_mode & 0o777 == 0o750 and (casper.cwd / "link").is_symlink()


def test_only_the_first_missing_names_get_suggestions(casper):
    for number in range(50):
        casper.write(f"file{number}.txt", "")
    patch = "".join(f"*** Delete File: file{number}.text\n" for number in range(50))
    said = casper.failure("apply", patch=patch + "*** End Patch")
    assert (said.count("does not exist"), said.count("Did you mean")) == (50, 3)


@pytest.mark.parametrize("name", [".git/hooks/x", "sub/.git/config", ".magi.lua", "hooks/x", "real.lua"])
def test_with_literal_paths_a_patch_cannot_reach_what_the_harness_asks_about(casper, name):
    (casper.cwd / ".git/hooks").mkdir(parents=True)
    (casper.cwd / "hooks").symlink_to(".git/hooks")
    (casper.cwd / ".balthasar.lua").symlink_to("real.lua")
    casper.configure(literal_paths=True)
    said = casper.failure("apply", patch=f"*** Add File: f\n+a\n*** Add File: {name}\n+a\n*** End Patch", path=".")
    assert "send `write` or `edit` with path=" in said and not (casper.cwd / "f").exists()
    casper.said("apply", patch="*** Add File: .gitignore\n+a\n*** End Patch", path=".")
    casper.said("apply", patch="*** Add File: x\n+a\n*** End Patch", path=".git/hooks")
