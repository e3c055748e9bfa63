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
