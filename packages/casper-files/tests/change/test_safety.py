import errno
import itertools
import os
import resource
import shutil
import signal
import tempfile
import time
import traceback
from pathlib import Path

import pytest

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.system import directories
from casper_files.change.apply import apply
from casper_files.change.commit import disk, locks
from casper_files.change.commit.journal import recover
from casper_files.change.edit import edit
from casper_files.change.undo import list_changes, undo
from casper_files.change.write import write
from casper_files.manifest import MANIFEST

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
pytestmark = pytest.mark.usefixtures("quick_disk")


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
    def doomed():
        os.unlink = lambda path, real=os.unlink: os._exit(9) if project.read("plain") == b"one\n" else real(path)
        apply(project.call, PATCH)

    before = prepare(project)
    assert os.waitstatus_to_exitcode(os.waitpid(in_a_child(doomed), 0)[1]) == 9
    return before


def journal():
    return list(Path(directories.state()).glob("journal/*"))


def outcome(project, prepare, action):
    """The project's state before `action`, and after it."""
    before = prepare()
    action()
    return before, project.state()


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


def test_many_files_reach_the_disk_together_before_any_is_renamed(project, monkeypatch):
    files = {f"{n}/f": b"x\n" for n in range(150)}
    project.fill(files | {f"{n}/stays": "" for n in range(150)})
    apply(project.call, "*** Begin Patch\n" + "".join(f"*** Delete File: {name}\n" for name in files) + "*** End Patch")
    singly, together = [], []

    def libc(*arguments):
        together.append([len(list(project.root.glob(glob))) for glob in ("*/.casper-*.tmp", "*/f")])

    monkeypatch.setattr(os, "fsync", singly.append)
    monkeypatch.setattr(disk, "libc", libc)
    undo(project.call)
    assert together == [[150, 0], [0, 150]] and len(singly) < 10
    assert project.files().items() >= files.items()


def test_kept_copies_are_swept_once_they_are_old(project):
    kept = Path(directories.state(), "kept")
    kept.mkdir(parents=True)
    for name, days in [("old", 31), ("recent", 29)]:
        (kept / name).touch()
        os.utime(kept / name, (0, time.time() - days * 86_400))
    prepare(project)
    apply(project.call, PATCH)
    assert os.listdir(kept) == ["recent"]


def test_a_kill_at_any_step_leaves_all_or_nothing_and_the_history_knows_which(project):
    before, after = outcome(project, lambda: prepare(project), lambda: apply(project.call, PATCH))
    for at in itertools.count():
        prepare(project)
        shutil.rmtree(directories.state(), ignore_errors=True)
        if not was_killed(lambda: apply(project.call, PATCH), at):
            break
        half_done = project.state() not in (before, after)
        recover(project.call)
        assert project.state() in (before, after), at
        assert not half_done or project.call.notes
        assert not journal()
        assert len(list_changes(project.call)) == (project.state() == after), at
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
    states = start(), end()
    for at in itertools.count():
        start()
        if not was_killed(lambda: apply(project.call, patch), at):
            break
        recover(project.call)
        assert project.state() in states, at
    assert project.state() == states[1]
    undo(project.call)
    assert project.state() == states[0]


def test_a_kill_during_the_rollback_is_rolled_back_too(project):
    for at in itertools.count():
        before = kill_after_changing_plain(project)
        killed = was_killed(lambda: recover(project.call), at)
        recover(project.call)
        assert project.files() == {name: data for name, (_, _, data) in before.items() if data}, at
        assert (project.root / "moving").samefile(project.root / "moving too")
        if not killed:
            break


def test_a_kill_at_any_step_of_an_undo_loses_nothing(project):
    before, after = outcome(project, lambda: prepare(project), lambda: apply(project.call, PATCH))
    for at in itertools.count():
        prepare(project)
        write(project.call, "earlier", "x")
        apply(project.call, PATCH)
        killed = was_killed(lambda: undo(project.call), at)
        recover(project.call)
        state = project.state()
        assert state.pop("earlier") and state in (before, after), at
        if state == before:  # it can be taken back, and then both ways lead on alike
            undo(project.call, id=list_changes(project.call)[0]["id"])
        assert undo(project.call)["change"]["tool"] == "apply", at
        assert undo(project.call)["change"]["tool"] == "write", at
        assert project.state() == before, at
        if not killed:
            break
    assert at > 30


def test_a_kill_at_any_step_of_undoing_one_file_loses_nothing(project):
    for at in itertools.count():
        project.fill({"f": "old\n"})
        write(project.call, "f", "new\n")
        killed = was_killed(lambda: undo(project.call), at)
        if project.read("f") == b"new\n":
            undo(project.call)
        assert project.files() == {"f": b"old\n"}
        undo(project.call, id=list_changes(project.call)[0]["id"])
        assert project.files() == {"f": b"new\n"}
        if not killed:
            break


def test_an_undo_that_was_killed_before_it_acted_does_not_hide_its_change(project):
    write(project.call, "earlier", "x")
    write(project.call, "f", "old\n")
    write(project.call, "f", "new\n")
    assert was_killed(lambda: undo(project.call), 0, ["rename"])
    write(project.call, "f", "newer\n")
    for contents in (b"new\n", b"old\n"):
        undo(project.call)
        assert project.files() == {"earlier": b"x", "f": contents}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGQUIT, signal.SIGUSR1])
def test_a_signal_at_any_step_leaves_all_or_nothing_without_help(project, number):
    def signalled():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(number, signal.SIG_DFL)  # a shell's `&` leaves QUIT ignored
        interrupt(setattr, at, lambda: os.kill(os.getpid(), number), [step for step in STEPS if step != "write"])
        apply(project.call, PATCH)

    states, reached = outcome(project, lambda: prepare(project), lambda: apply(project.call, PATCH)), set()
    for at in itertools.count():  # noqa: B007
        prepare(project)
        if not (status := os.waitstatus_to_exitcode(os.waitpid(in_a_child(signalled), 0)[1])):
            break
        assert status == -number and not journal()
        reached.add(states.index(project.state()))
    assert reached == {0, 1}


TWO = "".join(f"--- {name}\n+++ {name}\n@@ -1 +1 @@\n-{name}\n+{name.upper()}\n" for name in "ab")


def kill_between_two_files(project):
    project.fill({"a": "a\n", "b": "b\n"})
    assert was_killed(lambda: apply(project.call, TWO), 2, ["rename"])
    assert (project.read("a"), project.read("b")) == (b"A\n", b"b\n")


@pytest.mark.parametrize("by_hand", ["B\n", "B\nand more\n"])
def test_a_change_that_was_finished_by_hand_stays(project, by_hand):
    kill_between_two_files(project)
    project.fill({"b": by_hand})
    recover(project.call)
    assert project.files() == {"a": b"A\n", "b": by_hand.encode()}
    assert "so it stays" in project.call.notes[0] and not journal()


def test_the_change_to_a_project_that_has_gone_is_reported_once(project):
    kill_after_changing_plain(project)
    shutil.rmtree(project.root)
    recover(project.call)
    [note] = project.call.notes
    assert "the directory is gone" in note and Path(note.rpartition(" ")[2]).exists()
    assert not journal() and not project.root.exists()


def add_to(file, text="theirs\n"):
    with open(file, "a") as opened:
        opened.write(text)


@pytest.mark.parametrize("linked", [False, True])
def test_what_another_program_adds_at_any_step_of_an_edit_is_kept(project, linked):
    for at in itertools.count():
        project.clear()
        project.fill({"f": "old\n"})
        if linked:
            os.link(project.root / "f", project.root / "g")
        with pytest.MonkeyPatch.context() as patch:
            interrupt(patch.setattr, at, lambda: add_to(project.root / "f"), ["rename", "unlink", "link", "fsync"])
            edit(project.call, "f", [{"old": "old", "new": "new"}])
        if project.read("f") == b"new\n":
            break
        assert project.read("f") == b"new\ntheirs\n", at
    assert at > 4


def test_a_rewrite_at_the_very_moment_of_the_rename_is_saved(project, monkeypatch):
    project.fill({"f": "old\n"})
    interrupt(monkeypatch.setattr, 0, lambda: project.fill({"f": "theirs\n"}), ["rename"])
    edit(project.call, "f", [{"old": "old", "new": "new"}])
    assert Path(project.call.notes[0].rpartition(" ")[2].rstrip(")")).read_text() == "theirs\n"


def test_a_patch_is_done_again_if_its_second_file_changes_under_it(project, monkeypatch):
    project.fill({"a": "a\n", "b": "b\n"})
    interrupt(monkeypatch.setattr, 1, lambda: add_to(project.root / "b"), ["rename"])
    apply(project.call, TWO)
    assert project.files() == {"a": b"A\n", "b": b"B\ntheirs\n"}
    assert len(list_changes(project.call)) == 1


def test_a_file_that_appears_meanwhile_is_not_overwritten_by_a_patch(project, monkeypatch):
    interrupt(monkeypatch.setattr, 0, lambda: add_to(project.root / "f"), ["fsync"])
    with pytest.raises(Failure, match="exists already"):
        apply(project.call, "*** Begin Patch\n*** Add File: f\n+mine\n*** End Patch\n")
    assert project.files() == {"f": b"theirs\n"}


def test_an_edit_gives_up_on_a_file_that_never_rests(project, monkeypatch):
    project.fill({"f": "old\n"})
    monkeypatch.setattr(os, "fsync", lambda _: add_to(project.root / "f"))
    with pytest.raises(Failure, match="another program keeps changing"):
        edit(project.call, "f", [{"old": "old", "new": "new"}])
    assert project.read("f").startswith(b"old\ntheirs\n") and list(project.files()) == ["f"]
    assert not list_changes(project.call)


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


def test_a_write_that_was_killed_before_its_rename_blocks_no_undo(project):
    project.fill({"f": "original"})
    write(project.call, "f", "v1")
    write(project.call, "f", "v2")
    assert was_killed(lambda: write(project.call, "f", "v3"), 0, ["rename"])
    for contents in (b"v1", b"original"):
        undo(project.call)
        assert project.files() == {"f": contents}


@pytest.mark.parametrize("size", [10, 300_000])
def test_an_append_that_a_kill_cut_short_is_rolled_back_by_the_next_call(project, size):
    project.fill({"log": "x" * size})
    assert was_killed(lambda: write(project.call, "log", "0123456789", append=True), 0, ["write"])
    assert project.read("log").endswith(b"x01234")
    MANIFEST.before_call[0](project.call)
    assert project.read("log") == b"x" * size
    assert "rolled back" in project.call.notes[0] and not list_changes(project.call)


def test_a_kill_at_any_step_of_recording_a_command_loses_nothing(project):
    def command():
        with project.command():
            os.system(f"cd {project.root}; echo new > a; rm -r d")

    steps = ["rename", "replace", "unlink", "pwrite", "open", "mkdir"]
    for at in itertools.count():
        project.clear()
        shutil.rmtree(directories.state(), ignore_errors=True)
        project.fill({"a": "a", "d/b": "b"})
        first = project.state()
        write(project.call, "earlier", "")
        killed = was_killed(command, at, steps)
        recover(project.call)
        if project.read("a") != b"a":
            assert undo(project.call)["change"]["tool"] == "shell", at
        undo(project.call)
        assert project.state() == first, at
        if not killed:
            break
    assert at > 30


def test_a_kill_at_any_step_of_undoing_a_command_loses_nothing(project):
    project.fill({"a": "a", "d/b": "b" * 200_000})
    first = project.state()
    for at in itertools.count():
        project.run("echo new > a; mv d e; ln -s e d")
        wrecked = project.state()
        killed = was_killed(lambda: undo(project.call), at)
        recover(project.call)
        if project.state() == wrecked:
            undo(project.call)
        assert project.state() == first, at
        if not killed:
            break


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
