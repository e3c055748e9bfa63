import errno
import itertools
import os
import shutil
import signal
import tempfile
import time
import traceback
from pathlib import Path

import pytest

from casper_core.call import Call
from casper_core.change.apply import apply
from casper_core.change.commit import locks
from casper_core.change.commit.journal import recover
from casper_core.change.edit import edit
from casper_core.change.write import write
from casper_core.errors import Failure
from casper_core.system import directories

PATCH = """*** Begin Patch
*** Update File: plain
-1
+one
*** Update File: linked
-2222
+two, and longer
*** Update File: moving
*** Move to: new/moved
-333333
+3
*** Delete File: old/gone
*** Delete File: file
*** Add File: file/inner
+5
*** Add File: folder
+6
*** Delete File: folder/deep/inner
*** End Patch
"""
STEPS = ["write", "rename", "unlink", "link", "mkdir", "rmdir", "ftruncate", "fsync", "chmod"]


def prepare(project):
    project.clear()
    files = {"plain": "1\n", "linked": "2222\n", "moving": "333333\n", "old/gone": "4\n", "file": "5\n"}
    project.fill(files | {"folder/deep/inner": "6\n"})
    for name in ("linked", "moving"):
        os.link(project.root / name, project.root / f"{name} too")
    (project.root / "old").chmod(0o750)
    (project.root / "old/gone").chmod(0o700)
    project.call.notes.clear()
    return project.state()


def interrupt(set_attribute, at, how, steps=STEPS):
    """Call `how` in place of the system call numbered `at`. A write gets half way first."""
    count = itertools.count()

    def wrap(name, real):
        def step(*arguments, **options):
            if next(count) == at:
                if name == "write":
                    real(arguments[0], arguments[1][: len(arguments[1]) // 2])
                how()
            return real(*arguments, **options)

        return step

    for name in steps:
        set_attribute(os, name, wrap(name, getattr(os, name)))


def in_a_child(action):
    if not (pid := os.fork()):
        try:
            action()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    return pid


def was_killed(action, at, steps=STEPS):
    def doomed():
        interrupt(setattr, at, lambda: os.kill(os.getpid(), signal.SIGKILL), steps)
        action()

    status = os.waitstatus_to_exitcode(os.waitpid(in_a_child(doomed), 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


def kill_after_changing_plain(project):
    for at in itertools.count():
        before = prepare(project)
        shutil.rmtree(directories.state(), ignore_errors=True)
        assert was_killed(lambda: apply(project.call, PATCH), at, ["unlink"])
        if project.read("plain") == b"one\n":
            return before
    raise AssertionError


def journal():
    return list(Path(directories.state()).glob("journal/*"))


def was_cut_short(project, patch, at):
    """A kill that comes after the journal has let go of a change must find that change whole."""
    before = project.state()
    return was_killed(lambda: apply(project.call, patch), at) and bool(journal() or project.state() == before)


def test_the_journal_reaches_the_disk_before_the_change_and_leaves_it_after(project, monkeypatch):
    prepare(project)
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, len(journal()), project.read("plain")))
    )
    apply(project.call, PATCH)
    directory, root = Path(directories.state(), "journal").stat().st_ino, project.root.stat().st_ino
    order = [step for step in synced if step[0] in (directory, root)]
    assert order == [(directory, 1, b"1\n"), (root, 1, b"one\n"), (directory, 0, b"one\n")]


def test_kept_copies_are_swept_once_they_are_old(project):
    kept = Path(directories.state(), "kept")
    kept.mkdir(parents=True)
    for name, days in [("old", 31), ("recent", 29)]:
        (kept / name).touch()
        os.utime(kept / name, (0, time.time() - days * 86_400))
    prepare(project)
    apply(project.call, PATCH)
    assert os.listdir(kept) == ["recent"]


def test_a_kill_at_any_step_is_rolled_back(project):
    for at in itertools.count():
        before = prepare(project)
        if not was_cut_short(project, PATCH, at):
            break
        half_done = project.state() != before
        recover(project.call)
        assert project.state() == before, at
        assert not half_done or "rolled back" in project.call.notes[0]
        assert not journal()
    assert at > 30
    assert project.files() == {
        **dict.fromkeys(["linked", "linked too"], b"two, and longer\n"),
        **dict.fromkeys(["new/moved", "moving too"], b"3\n"),
        "plain": b"one\n",
        "file/inner": b"5\n",
        "folder": b"6\n",
    }


@pytest.mark.parametrize("direction", ["-R", "--"])
def test_a_link_and_a_directory_trade_places_without_harm_to_the_target(project, git, direction):
    def directory():
        project.clear()
        project.fill({"target/deep/f": "same\n", "d/deep/f": "same\n"})
        return project.state()

    def link():
        project.clear()
        project.fill({"target/deep/f": "same\n"})
        (project.root / "d").symlink_to("target")
        return project.state()

    start, end = (link, directory) if direction == "-R" else (directory, link)
    directory()
    git("add", "-A")
    tree = git("write-tree").strip()
    link()
    git("add", "-A")
    patch = git("diff", "--cached", tree, direction)
    for at in itertools.count():
        before = start()
        if not was_cut_short(project, patch, at):
            break
        recover(project.call)
        assert project.state() == before, at
    assert project.state() == end()


def test_a_kill_during_the_rollback_is_rolled_back_too(project):
    for at in itertools.count():
        before = prepare(project)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "unlink", lambda path, real=os.unlink: None if "/journal/" in path else real(path))
            apply(project.call, PATCH)
        killed = was_killed(lambda: recover(project.call), at)
        recover(project.call)
        assert project.files() == {name: data for name, (_, _, data) in before.items() if data}, at
        assert (project.root / "moving").samefile(project.root / "moving too")
        if not killed:
            break


def test_a_full_disk_at_any_step_changes_nothing(project):
    def full():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    for at in itertools.count():
        before = prepare(project)
        with pytest.MonkeyPatch.context() as patch:
            interrupt(patch.setattr, at, full, ["write", "rename", "link", "fsync"])
            try:
                apply(project.call, PATCH)
                break
            except Failure as failure:
                assert "No space left" in str(failure)
        assert project.state() == before, at
        assert not journal()
    assert at > 12


def test_a_file_that_changed_since_the_kill_is_left_and_its_past_is_kept(project):
    before = kill_after_changing_plain(project)
    project.fill({"plain": "by hand\n"})
    recover(project.call)
    assert project.state() == before | {"plain": (*before["plain"][:2], b"by hand\n")}
    assert "plain has changed since" in project.call.notes[1]
    assert Path(project.call.notes[1].rpartition(" is in ")[2]).read_bytes() == b"1\n"


def test_an_edit_never_builds_on_half_a_change(project):
    kill_after_changing_plain(project)
    edit(project.call, "plain", [{"old": "1", "new": "2"}])
    assert project.read("linked") == b"2222\n"
    assert "rolled back" in project.call.notes[0]


def test_a_change_in_progress_is_not_rolled_back(project):
    prepare(project)

    def pausing():
        interrupt(setattr, 3, lambda: os.kill(os.getpid(), signal.SIGSTOP), ["rename"])
        apply(project.call, PATCH)

    pid = in_a_child(pausing)
    os.waitpid(pid, os.WUNTRACED)
    try:
        recover(project.call)
        assert journal() and not project.call.notes
        write(project.call, "unrelated", "x")
        with pytest.MonkeyPatch.context() as patch, pytest.raises(Failure, match="still changing"):
            patch.setattr(locks, "WAIT_SECONDS", 0.05)
            write(project.call, "linked too", "x")
    finally:
        os.kill(pid, signal.SIGCONT)
    assert os.waitpid(pid, 0)[1] == 0
    assert project.read("plain") == b"one\n"


def test_an_unreadable_entry_is_set_aside_once(project):
    Path(directories.state(), "journal").mkdir(parents=True)
    Path(directories.state(), "journal/1-1").write_text('{"format":1,"files":[],"changes":[{"pa')
    recover(project.call)
    assert "cannot be read" in project.call.notes[0]
    assert not journal()


def test_a_killed_edit_leaves_the_old_file_and_the_next_tidies_up(project):
    for at in itertools.count():
        project.fill({"f": "old\n"})
        if not was_killed(lambda: write(project.call, "f", "new\n"), at):
            break
        assert project.read("f") in (b"old\n", b"new\n")
    assert project.files() == {"f": b"new\n"}


def test_a_system_without_unnamed_files_is_served_too(project, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    write(project.call, "f", "a")
    assert project.files() == {"f": b"a"}


def test_attributes_are_kept(project):
    project.fill({"f": "a"})
    try:
        os.setxattr(project.root / "f", "user.colour", b"red")
    except (AttributeError, OSError):
        pytest.skip("no extended attributes here")
    write(project.call, "f", "b")
    assert os.getxattr(project.root / "f", "user.colour") == b"red"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")
@pytest.mark.parametrize("user", [0, 65534])
def test_the_owner_is_kept(user, monkeypatch):
    with tempfile.TemporaryDirectory() as directory:
        monkeypatch.setenv("XDG_STATE_HOME", directory)
        file = Path(directory, "f")
        file.write_text("a")
        file.chmod(0o666)
        file.parent.chmod(0o777)
        os.chown(file, 1234, 5678)

        def as_user():
            os.setuid(user)
            write(Call(directory), "f", "b")

        assert os.waitpid(in_a_child(as_user), 0)[1] == 0
        assert (file.read_text(), file.stat().st_uid, file.stat().st_gid) == ("b", 1234, 5678)
