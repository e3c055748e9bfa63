import json
import os
import resource

import pytest


def test_it_creates_the_file_and_its_directories(casper):
    result = casper.call("write", {"path": "a/b/c.txt", "contents": "one\ntwo\n"})
    assert result["said"] == "created a/b/c.txt (2 lines)"
    assert (casper.cwd / "a/b/c.txt").read_text() == "one\ntwo\n"
    assert [{"role": "added", "text": "+two"}] in result["shown"]["lines"]


def test_it_says_when_nothing_changes(casper):
    inode = casper.write("f", "a\n").stat().st_ino
    assert "unchanged" in casper.said("write", path="f", contents="a\n")
    assert (casper.cwd / "f").stat().st_ino == inode


def test_it_can_empty_a_file_but_not_by_omission(casper):
    file = casper.write("f", "a\n")
    assert "contents" in casper.failure("write", path="f")
    assert file.read_text() == "a\n"
    casper.said("write", path="f", contents="")
    assert file.read_text() == ""


def test_it_keeps_the_encoding_and_endings_and_says_so(casper):
    file = casper.write("f", "\ufeffa\r\n".encode("utf-16-le"))
    said = casper.said("write", path="f", contents="b\nc\n")
    assert file.read_bytes() == "\ufeffb\r\nc\r\n".encode("utf-16-le")
    assert "UTF-16LE" in said and "CRLF" in said


def test_it_writes_through_a_link_to_nothing(casper):
    (casper.cwd / "s").symlink_to("target")
    casper.said("write", path="s", contents="x")
    assert (casper.cwd / "s").is_symlink()
    assert (casper.cwd / "target").read_text() == "x"


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("pipe", "named pipe"),
        ("folder", "directory"),
        ("new/", "does not name a file"),
        ("file/inner", "not a directory"),
        ("file", "read-only"),
        ("loop", "symbolic links"),
    ],
)
def test_what_is_not_a_writable_file_is_refused(casper, path, said):
    os.mkfifo(casper.cwd / "pipe")
    (casper.cwd / "folder").mkdir()
    (casper.cwd / "loop").symlink_to("loop")
    casper.write("file", "kept").chmod(0o444)
    assert said in casper.failure("write", path=path, contents="x")
    assert sorted(os.listdir(casper.cwd)) == ["file", "folder", "loop", "pipe"]
    assert (casper.cwd / "file").read_text() == "kept"


@pytest.mark.parametrize("path", ["plain", "linked", "new/deep/file"])
def test_a_limit_on_file_size_loses_nothing(casper, path):
    casper.write("plain", "kept")
    os.link(casper.write("linked", "kept"), casper.cwd / "other")
    request = json.dumps({"path": path, "contents": "x" * 20_000}).encode()
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))}
    [result] = casper.verb("run", "write", stdin=request, env={"PYTHONDONTWRITEBYTECODE": "1"}, **limit)["result"]
    assert result["failed"] and "File too large" in result["said"]
    assert {file.name: file.read_text() for file in casper.cwd.iterdir()} == dict.fromkeys(
        ["plain", "linked", "other"], "kept"
    )


def test_only_a_change_that_needs_the_journal_needs_a_home(casper):
    casper.env["HOME"] = str(casper.write("not a directory", ""))
    casper.said("write", path="d/f", contents="a")
    casper.said("edit", path="d/f", old="a", new="b")
    os.link(casper.cwd / "d/f", casper.cwd / "h")
    assert "XDG_STATE_HOME" in casper.failure("write", path="h", contents="c")
    assert (casper.cwd / "h").read_text() == "b"


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("write", {"path": "f", "contents": "b"}),
        ("edit", {"path": "f", "old": "a", "new": "b"}),
        ("apply", {"patch": "--- f\n+++ f\n@@\n-a\n+b\n"}),
    ],
)
def test_nothing_is_written_when_a_sandbox_was_asked_for(casper, tool, args):
    file = casper.write("f", "a\n")
    casper.env["CASPER_JAIL"] = "1"
    assert "magi.isolation" in casper.failure(tool, **args)
    assert file.read_text() == "a\n"
