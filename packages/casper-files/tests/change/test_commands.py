"""What commands change is in the history, beside what the file tools do."""

import os
import random
import shutil
import subprocess
import time

import pytest

from casper_core.call import Call
from casper_core.caller import Caller
from casper_core.errors import Failure
from casper_core.settings import Settings
from casper_files.change.apply import apply
from casper_files.change.changed import changed
from casper_files.change.commands import coverage, intake, scan
from casper_files.change.undo import list_changes, undo
from casper_files.change.write import write

pytestmark = pytest.mark.usefixtures("quick_disk")


def session(project, name, monkeypatch):
    monkeypatch.setenv("CASPER_SESSION", name)
    return Call(str(project.root), caller=Caller.current())


def tools(project):
    return [change["tool"] for change in list_changes(project.call)]


def test_undo_takes_the_command_and_not_the_change_before(project):
    project.fill({"b": "b"})
    write(project.call, "n", "n")
    assert project.run("rm b") == "(change 2: deleted b)"
    project.run("rm n")
    for files in ({"n": b"n"}, {"n": b"n", "b": b"b"}, {"b": b"b"}):
        undo(project.call)
        assert project.files() == files


def test_the_line_names_what_existed_and_nothing_else(project):
    project.fill({f"{folder}/{n}": "x" for folder in ("src", "docs") for n in range(5)})
    assert project.run("touch src/0; cp src/0 new; mkdir empty") == ""
    said = project.run("sed -i s/x/y/ src/[012]; rm -r docs; touch more")
    assert said == "(change 2: changed src/0 and 2 more, deleted 5 in docs/, added 1)"
    assert project.run("touch src/*; cp src/0 x; mv x src/0") == ""
    assert tools(project) == ["shell", "shell"]


def test_a_write_in_the_same_tick_with_the_same_size_and_time_is_seen(project, monkeypatch):
    monkeypatch.setattr(time, "clock_gettime_ns", lambda _: now)
    monkeypatch.setattr(os, "lstat", lambda *a, real=os.lstat, **k: frozen(real(*a, **k)))
    monkeypatch.setattr(os, "fstat", lambda fd, real=os.fstat: frozen(real(fd)))
    now = time.time_ns() | 1

    def frozen(status):
        return os.stat_result(status, {"st_ctime_ns": now, "st_mtime_ns": now, "st_mtime": now / 1e9})

    project.fill({"f": "old"})
    assert "changed f" in project.run("printf new > f")


def test_what_changes_between_calls_is_nobodys_and_can_be_had_by_id(project):
    project.fill({"f": "first", "g": "g"})
    project.run("rm g")
    project.fill({"f": "second"})
    write(project.call, "f", "third")
    project.fill({"f": "fourth"})
    assert tools(project) == ["nobody", "nobody", "write", "shell"]
    with pytest.raises(Failure, match="later work on f"):
        undo(project.call)
    for number, contents in [(4, b"third"), (2, b"second"), (3, b"first")]:
        undo(project.call, id=number)
        assert project.read("f") == contents
    assert undo(project.call)["change"]["id"] == 1
    with pytest.raises(Failure, match="no change of yours"):
        undo(project.call)


def test_to_takes_back_only_its_callers_work_and_can_be_undone(project, monkeypatch):
    other = session(project, "other", monkeypatch)
    write(project.call, "f", "1")
    write(project.call, "f", "2")
    project.run("mkdir d; mv f d; echo 3 > d/f")
    project.run("echo theirs > g", call=other)
    write(project.call, "h", "4")
    undo(project.call)
    write(other, "g", "more")
    last = project.state()
    done = undo(project.call, to=2)
    assert project.files() == {"f": b"1", "g": b"more"} and not (project.root / "d").exists()
    undo(project.call, id=done["id"])
    assert project.state() == last
    assert undo(project.call)["ids"] == [3]
    assert undo(project.call, by="other")["ids"] == [4, 7]
    assert project.files() == {"f": b"2"}


def test_to_does_not_pass_over_a_save_between_two_changes(project):
    write(project.call, "f", "1\n")
    project.fill({"f": "1\nmine\n"})
    project.run("echo 2 >> f")
    with pytest.raises(Failure, match="later work on f"):
        undo(project.call, to=1)


def test_two_commands_at_once_are_each_taken_back_whole(project, monkeypatch):
    project.fill(dict.fromkeys("abc", "x"))
    other = session(project, "other", monkeypatch)
    with project.command() as notes:
        (project.root / "a").unlink()
        assert "deleted b)" in project.run("rm b", call=other)
        write(other, "d", "")
        (project.root / "c").unlink()
    assert notes == ["(change 1: deleted a and 1 more)"]
    undo(project.call)
    assert project.files().keys() == {"a", "c", "d"} and len(project.call.notes) == 1
    undo(project.call, by="other")
    assert "ran at the same time" in project.call.notes[1]
    assert project.files().keys() == {"a", "b", "c"}


def test_a_write_that_is_under_way_during_a_look_is_not_the_commands(project, monkeypatch):
    project.fill({"f": "old"})
    other, real = session(project, "other", monkeypatch), os.rename

    def rename(old, new):
        if new.endswith("/f"):
            assert project.run("true") == ""
            with project.command() as notes:
                real(old, new)
            assert not notes
        else:
            real(old, new)

    project.run("true")
    monkeypatch.setattr(os, "rename", rename)
    write(other, "f", "new")
    assert tools(project) == ["write"]


def test_what_is_not_covered_is_named_when_it_goes_and_never_deleted(project, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_IGNORED_FILES", 3)
    monkeypatch.setattr(scan, "MAX_BYTES", 100)
    project.fill({f"{folder}/{n}": folder + n for folder in ("data/in", "logs", "src") for n in "abcd"})
    project.fill({".gitignore": "data\nsmall\n", "small/a": "", "big": "x" * 101, "node_modules/m": "m"})
    project.fill({"env/pyvenv.cfg": "", "target/CACHEDIR.TAG": "t"})
    time.sleep(0.05)  # so that they were born before the commands
    said = project.run("rm -r big env small src; mv data moved; mv node_modules/m m; rm target/*; touch target/new")
    assert "big (it is over 64 MiB), data (it is ignored" in said and "env (it can be rebuilt)" in said
    undo(project.call)
    names = {f"{folder}/{n}" for folder in ("moved/in", "logs", "src") for n in "abcd"}
    assert project.files().keys() == names | {".gitignore", "small/a", "m", "target/new"}


def test_a_directory_stays_covered_for_what_it_had_when_it_gains_a_tag(project):
    project.fill({"d/f": "x"})
    project.run("touch d/CACHEDIR.TAG; rm d/f")
    undo(project.call)
    assert project.read("d/f") == b"x"


def test_a_file_that_outgrows_the_history_blocks_no_other(project):
    project.fill({"f": "small", "g": "g"})
    project.run("truncate -s 65M f; rm g")
    undo(project.call)
    assert project.read("g") == b"g" and "f is now too large" in project.call.notes[-1]
    (project.root / "f").unlink()
    undo(project.call, id=1, force=True)
    assert project.read("f") == b"small"


def test_a_project_that_is_not_covered_says_so_once_to_each_caller(project, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_FILES", 3)
    project.fill(dict.fromkeys("abcde", ""))
    assert "cannot take back what commands change" in project.run("true")
    assert project.run("rm a") == ""
    assert "over 200,000 files" in project.run("true", call=session(project, "other", monkeypatch))
    for root in (os.environ["HOME"], "/"):
        assert "holds the home directory" in project.run("true", call=Call(root))


def test_a_command_that_outgrows_the_project_is_still_recorded(project, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_FILES", 3)
    project.fill({"a": "a"})
    project.run("rm a; mkdir many; touch many/1 many/2 many/3 many/4")
    undo(project.call)
    assert project.read("a") == b"a"


@pytest.mark.parametrize(
    "command", ["rm a", "rm a b", "mv a c", "date >> a", "sed -i s/x/y/ a", "chmod 700 b", "ln a c"]
)
def test_hard_links_come_back_joined(project, command):
    project.fill({"a": "x"})
    os.link(project.root / "a", project.root / "b")
    first = project.state()
    project.run(command)
    undo(project.call)
    assert project.state() == first
    assert tools(project) == ["undo", "shell"]
    write(project.call, "a", "z")
    assert tools(project) == ["write", "undo", "shell"]


def test_a_redo_removes_no_directory_that_was_there(project):
    project.fill({"d/e/f": ""})
    project.run("chmod 700 d; rm d/e/f")
    undo(project.call, id=undo(project.call)["id"])
    assert project.state().keys() == {"d", "d/e"}


def test_the_setting_turns_it_off(project):
    project.fill({"a": ""})
    assert project.run("rm a", call=Call(str(project.root), Settings({"undo_commands": False}))) == ""
    assert not tools(project)


def test_a_long_first_copy_shows_progress(project, monkeypatch):
    project.fill({"a": "a"})
    project.call.progress = (shown := []).append
    project.run("true")
    assert not shown
    monkeypatch.setattr(intake, "QUIET_SECONDS", 0)
    project.fill({"b": "b"})
    project.run("true")
    assert shown[0].startswith("copying the project")


def test_changed_gives_each_file_as_it_was_before_the_caller(project):
    project.fill({"a.py": "a", "b.py": "b", "same.py": "s", "c.txt": "c", "theirs.py": ""})
    write(project.call, "a.py", "A")
    project.run("echo 1 | tee a.py b.py c.txt new.py same.py; printf s > same.py")
    project.fill({"theirs.py": "t"})
    found = changed(project.call, endings=[".py"], texts=100)["files"]
    assert {os.path.basename(file["path"]): file.get("before") for file in found} == {
        "a.py": "a",
        "b.py": "b",
        "new.py": None,
    }


@pytest.mark.parametrize(
    "command", ["chmod -R a-w .", "chmod 0 d/f; chmod 600 d/e", "chmod -R u+w .; rm -r d", "date > d/shut/h"]
)
def test_closed_files_and_directories_come_back_for_an_ordinary_user(project, as_ordinary_user, command):
    def check():
        project.fill({"d/f": "f", "d/e/g": "g", "d/shut/h": "h"})
        (project.root / "d/shut").chmod(0o555)
        first = project.state()
        project.run(command)
        undo(project.call)
        assert project.state() == first

    as_ordinary_user(check)


GIT = "git -c user.name=t -c user.email=t@example.invalid -c init.defaultBranch=main"
MISTAKES = [
    "sed -i s/./x/ a d/b",
    "git checkout .",
    "git clean -xffd",
    "rm -rf .git",
    "git reset --hard",
    "git stash drop",
    "git switch -f other",
    "git stash clear; git branch -D other; git reflog expire --expire=now --all; git gc --prune=now",
    "find . -type f -exec sed -i 1d {} +",
    "rm -rf .[a-z]* *",
]


def says(directory):
    asking = "git status -sb --ignored; git stash list; git fsck; git reflog; git -C nested log"
    return subprocess.run(asking, shell=True, cwd=directory, stdout=-1, stderr=-2).stdout


def outside_git(project):
    return {name: entry for name, entry in project.state().items() if ".git/" not in name}


@pytest.mark.parametrize("linked", [True, False], ids=["linked", "copied"])
def test_one_undo_mends_each_mistake_with_git(project, git, monkeypatch, linked):
    def across_devices(old, new, real=os.link, **options):
        return real("/dev/null" if "/history/" in new else old, new, **options)

    if not linked:
        monkeypatch.setattr(os, "link", across_devices)
    project.fill({"a": "a\n", "d/b": "b\n", ".gitignore": ".env\n", ".env": "KEY=1\n", "nested/n": "n\n"})
    setup = """chmod 600 .env; chmod +x a; ln -s d link; cd nested; git init; git add n; git commit -m n; cd ..
        git init; git add a d link .gitignore; git commit -m 1; git gc; git switch -c other; git rm a; git commit -m 2
        git switch main; echo stash >> a; git stash; echo staged >> a; git add a; echo more >> d/b; echo u > new"""
    subprocess.run(setup.replace("git ", f"{GIT} "), shell=True, cwd=project.root, capture_output=True, check=True)
    said, first = says(project.root), outside_git(project)
    for mistake in MISTAKES if linked else ["rm -rf .git"]:
        assert project.run(mistake).startswith("(change "), mistake
        assert project.run("touch -c a; git status || true") == "", mistake  # which refreshes the index
        undo(project.call)
        assert outside_git(project) == first, mistake
        assert says(project.root) == said, mistake


def test_an_object_that_was_spoilt_through_its_link_is_not_restored(project, git):
    project.fill({"a": "a\n"})
    project.run("git init -q; git add a")
    project.run("f=$(find .git/objects -type f); chmod +w $f; printf junk | dd of=$f conv=notrunc; rm $f")
    undo(project.call)
    assert "objects are damaged" in project.call.notes[-1]
    assert not [name for name in project.files() if "objects" in name]


def test_a_linked_worktree_has_its_repository_covered_from_a_subfolder(project, git, tmp_path):
    setup = (
        f"git init ../main; cd ../main; mkdir d; touch d/f; git add d; git commit -m 1; git worktree add {project.root}"
    )
    subprocess.run(setup.replace("git ", f"{GIT} "), shell=True, cwd=project.root, capture_output=True, check=True)
    said, call = says(project.root), Call(str(project.root / "d"))
    project.run(
        f"git switch -c new; touch top; git add top; {GIT} commit -m 2; git branch -D main; git prune", call=call
    )
    undo(call)
    assert says(project.root).splitlines()[0] == said.splitlines()[0] == b"## project"
    assert subprocess.check_output("git status -s; git rev-list --count main", shell=True, cwd=project.root) == b"1\n"


NAMES = ["a", "b", "d", "d/a", "d/e", "d/e/f", "g/h", "caf\udce9 \n"]


def meddle(root, rng):
    """One thing that a command or a person might do."""
    one, other = (root / name for name in rng.sample(NAMES, 2))
    if any(up.is_symlink() for path in (one, other) for up in path.parents):
        return
    plain = not one.is_symlink()
    action = rng.choice(
        [
            lambda: plain and one.write_bytes(rng.randbytes(rng.choice([0, 3, 140_000]))),
            lambda: plain and one.write_text(str(rng.random())),
            lambda: one.unlink(),
            lambda: shutil.rmtree(one),
            lambda: one.mkdir(parents=True),
            lambda: one.rename(other),
            lambda: one.symlink_to(other.name + ".nowhere"),
            lambda: plain and one.chmod(rng.choice([0o700, 0o755, 0o775])),
        ]
    )
    try:
        action()
    except OSError:
        pass


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 12))))
def test_any_mixture_unwinds_to_the_start(project, monkeypatch, seed):
    """The model is the tree as it stood before each change."""
    rng = random.Random(seed)
    calls = [session(project, name, monkeypatch) for name in "AB"]
    project.fill({"a": "a", "d/a": "da", "d/e/f": "f"})
    project.run("true")
    before, authors = {}, {}

    def command(call):
        with project.command(call):
            for _ in range(rng.randint(1, 5)):
                meddle(project.root, rng)

    def take_back(call):
        """It gives the tree as it was before, unless something else has happened since."""
        done = undo(call, force=rng.random() < 0.2)
        assert authors[done["change"]["id"]] is call
        assert done["change"]["id"] != max(before) or project.state() == before[max(before)]

    def take_back_several(call):
        start = rng.choice([*before, 1])
        undo(call, to=start)
        assert any(authors[id] is not call for id in before if id >= start) or project.state() == before[start]

    steps = [
        command,
        command,
        lambda call: meddle(project.root, rng),
        lambda call: write(call, rng.choice(NAMES), str(rng.random()), append=rng.random() < 0.3),
        lambda call: apply(call, f"*** Begin Patch\n*** Delete File: {rng.choice(NAMES[:-1])}\n*** End Patch"),
        take_back,
        take_back_several,
    ]
    for _ in range(40):
        state, step, call = project.state(), rng.choice(steps), rng.choice(calls)
        try:
            step(call)
        except Failure:
            assert project.state() == state
        new = [change for change in list_changes(call, limit=2) if change["id"] not in before]
        assert len(new) == 1 or (not new and project.state() == state)
        for change in new:
            assert (change["tool"] == "nobody") == (step is steps[2])
            before[change["id"]], authors[change["id"]] = state, call if change["own"] else None
    for number in sorted(before, reverse=True):
        undo(calls[0], id=number)
        assert project.state() == before[number], number
