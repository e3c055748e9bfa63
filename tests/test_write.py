import json
import os
import resource
import subprocess

import pytest

from support.world import missing, program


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


def test_without_a_home_a_change_needs_force_and_one_that_needs_the_journal_is_refused(casper):
    casper.env["HOME"] = str(casper.write("not a directory", ""))
    for tool, args in [
        ("write", {"path": "d/f", "contents": "a\n"}),
        ("edit", {"path": "d/f", "old": "a", "new": "e"}),
        ("apply", {"patch": "--- d/f\n+++ d/f\n@@\n-e\n+b\n\\ No newline at end of file\n"}),
    ]:
        assert "set `force`" in casper.failure(tool, **args)
        assert "`undo` cannot take this back" in casper.said(tool, **args, force=True)
    os.link(casper.cwd / "d/f", casper.cwd / "h")
    assert "XDG_STATE_HOME" in casper.failure("write", path="h", contents="c", force=True)
    assert (casper.cwd / "h").read_text() == "b"


@pytest.mark.parametrize("how", [{"append": True}, {"mode": "append"}])
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_it_appends_to_the_very_file_in_its_own_form(casper, how, encoding, ending):
    file = casper.write("f", f"a{ending}b{ending}".encode(encoding))
    inode = file.stat().st_ino
    assert casper.said("write", path="f", contents="é\n", **how).startswith("appended to f (1 line) (it had 2)")
    assert (file.read_bytes(), file.stat().st_ino) == (f"a{ending}b{ending}é{ending}".encode(encoding), inode)
    casper.said("undo")
    assert file.read_bytes() == f"a{ending}b{ending}".encode(encoding)


def test_appending_creates_a_file_and_says_when_it_joins_two_lines(casper):
    assert casper.said("write", path="f", contents="a", append=True) == "created f (1 line)"
    assert "continues its last line" in casper.said("write", path="f", contents="b", append=True)
    assert "nothing to add" in casper.said("write", path="f", contents="", append=True)
    assert (casper.cwd / "f").read_text() == "ab"


def test_an_append_that_does_not_fit_adds_nothing(casper):
    file = casper.write("f", "kept")
    request = json.dumps({"path": "f", "contents": "x" * 20_000, "append": True}).encode()
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))}
    [result] = casper.verb("run", "write", stdin=request, env={"PYTHONDONTWRITEBYTECODE": "1"}, **limit)["result"]
    assert result["failed"] and file.read_text() == "kept"


def test_encoding_is_that_of_the_result(casper):
    casper.said("write", path="f", contents="да\n", encoding="koi8-r")
    casper.said("write", path="f", contents="нет\n", encoding="koi8-r", append=True)
    casper.said("edit", path="f", old="да", new="ага", encoding="koi8-r")
    assert (casper.cwd / "f").read_bytes() == "ага\nнет\n".encode("koi8-r")


LONG = "".join(f"def f{n}():\n    return {n}\n\n" for n in range(30))


@pytest.mark.parametrize(
    ("line", "refused"),
    [
        ("# ... rest of the code unchanged ...", True),
        ("    // ... existing code ...", True),
        ("<!-- rest of file stays the same -->", True),
        ("{/* … other methods … */}", True),
        ("[Remaining sections omitted for brevity]", True),
        ("# ...", True),
        ("    ...", False),
        ("  ...rest,", False),
        ("print('loading the rest of the file...')", False),
        ("# Wait for the lock...", False),
    ],
)
def test_it_says_how_many_lines_there_were_and_refuses_a_stand_in(casper, line, refused):
    file = casper.write("f", LONG)
    args = {"path": "f", "contents": f"def f0():\n    return -1\n\n{line}\n"}
    if refused:
        assert "seems to stand for old text" in casper.failure("write", **args)
        assert file.read_text() == LONG
    assert casper.said("write", **args, force=refused) == "replaced f (4 lines) (it had 90)"
    casper.said("write", path="f", contents=f"{line}\n")


def test_a_stand_in_in_an_edit_or_a_patch_is_refused_too(casper):
    casper.write("f", LONG)
    assert "set `force`" in casper.failure("edit", path="f", old=LONG[:200], new="# ... existing code ...\n")
    patch = "--- f\n+++ f\n@@\n-def f0():\n-    return 0\n-\n+# ... existing code ...\n"
    assert "set `force`" in casper.failure("apply", patch=patch)
    casper.said("apply", patch=patch, force=True)


@pytest.mark.parametrize(
    ("name", "data", "reading"),
    [
        ("f", LONG, ("cat", {"path": "f", "limit": 5})),
        ("f", "x" * 99 + "\n" * 2 + LONG * 3000, ("shell", {"command": "cat f"})),
        ("f", "é".encode() * 50 + b"\xff\n", ("cat", {"path": "f"})),
        (
            "f.ipynb",
            '{"nbformat":4,"cells":[{"cell_type":"code","source":["1"]}]}',
            ("cat", {"path": "f.ipynb", "cells": True}),
        ),
    ],
    ids=["window", "cut", "stray byte", "cells"],
)
def test_writing_back_what_casper_showed_only_in_part_is_refused(casper, name, data, reading):
    before = casper.write(name, data).read_bytes()
    shown = casper.said(reading[0], **reading[1])
    assert "`edit`" in casper.failure("write", path=name, contents=shown)
    assert (casper.cwd / name).read_bytes() == before
    casper.said("write", path=name, contents=shown, force=True)


@pytest.mark.parametrize("jail", ["", "1"])
def test_after_cd_a_reply_says_which_file_it_took(casper, jail):
    casper.env["CASPER_JAIL"] = jail
    for name in ("pkg.json", "sub/pkg.json", "top"):
        casper.write(name, "a\n")
    casper.said("shell", command="cd sub")
    note = f"pkg.json is {casper.cwd}/pkg.json, not {casper.cwd}/sub/pkg.json"
    assert note in casper.said("cat", path="pkg.json")
    assert note in casper.said("write", path="pkg.json", contents="b\n")
    assert note in casper.said("edit", path="pkg.json", old="b", new="c")
    assert note in casper.said("apply", patch="--- a/pkg.json\n+++ b/pkg.json\n@@\n-c\n+d\n")
    assert note in casper.said("undo", path="pkg.json")
    assert "shell's" in casper.said("write", path="new", contents="")
    for plain in ("top", "sub/new", str(casper.cwd / "pkg.json")):
        assert "shell's" not in casper.said("write", path=plain, contents="")


@pytest.mark.parametrize("path", ["$HOME/n.txt", "${TMPDIR}/n", "a/$USER/n", "$(pwd)/n", "%USERPROFILE%/n"])
def test_a_variable_in_a_path_is_refused(casper, path):
    assert "only a shell expands" in casper.failure("write", path=path, contents="")
    assert "only a shell expands" in casper.failure("cat", path=path)
    assert "only a shell expands" in casper.failure("apply", patch=f"*** Add File: {path}\n+a\n*** End Patch")
    assert not list(casper.cwd.iterdir())


@pytest.mark.parametrize("path", ["$id.tsx", "routes/$slug/edit.tsx", "100%", "$REAL/f"])
def test_a_name_with_a_dollar_stays_a_name(casper, path):
    (casper.cwd / "$REAL").mkdir()
    casper.said("write", path=path, contents="a")
    assert (casper.cwd / path).read_text() == "a"


def test_a_path_beyond_the_kernels_limit_is_refused_for_that(casper):
    path = "d/" * 4000 + "f"
    assert "too long" in casper.failure("write", path=path, contents="")
    assert "too long" in casper.failure("apply", patch=f"*** Add File: {path}\n+a\n*** End Patch")
    assert not list(casper.cwd.iterdir())


def test_a_read_only_mount_is_named_as_the_cause(casper):
    casper.write("f", "a")
    mount = [
        program("unshare"),
        "-rm",
        "sh",
        "-ec",
        'mount --bind . .; mount -o remount,bind,ro "$PWD"; cd "$PWD"; "$@"',
        "-",
    ]
    if subprocess.run([*mount, "true"], cwd=casper.cwd, capture_output=True).returncode:
        missing("mount namespaces are not allowed here")
    edit = [casper.exe, "run", "edit", "path=f", "old=a", "new=b"]
    said = subprocess.run(mount + edit, cwd=casper.cwd, env=casper.env, capture_output=True, text=True).stdout
    assert "Read-only file system" in said and "644" not in said
