"""A call enters the jail once, and a waiting process enters it ahead of time. Neither changes an answer."""

import fcntl
import os
import shutil
import signal
import subprocess
import time

import pytest

from casper_cli.wiring import open_runner
from casper_core import grants
from casper_core.process import glance as glancing
from casper_core.process.confined import JailedFork, confined
from casper_core.process.glance import glance
from casper_core.settings import Settings
from support.world import program

PLUGIN = """
casper.tool("reads", { run = function()
  local fs = casper.fs
  return fs.read("a").text .. fs.stat("a").kind .. #fs.ls(".") .. fs.read("a").text
end })
casper.tool("finds", { run = function()
  local fs = casper.fs
  return fs.find("a").paths[1] .. fs.grep("text").total .. fs.read("a").text
end })
"""


@pytest.fixture
def entries(casper, monkeypatch):
    """Each fork that enters a jail. The runner is in this process, with the scratch home."""
    for name in [name for name in os.environ if name.startswith(("XDG_", "CASPER_"))]:
        monkeypatch.delenv(name)
    for name, value in casper.env.items():
        monkeypatch.setenv(name, value)
    made, make = [], JailedFork.__init__
    monkeypatch.setattr(JailedFork, "__init__", lambda fork, *args: (make(fork, *args), made.append(fork))[0])
    casper.write("a", "text\n")
    return made


def runner_for(casper, profile="1", **jail):
    return open_runner(cwd=str(casper.cwd), fallback=Settings({"jail": jail}, profile=profile))


def waiting(casper, **jail):
    runner = runner_for(casper, **jail)
    runner.run("find", {"glob": "a"})  # which makes the jail's own directories
    runner.enter_ahead(lambda seconds: bool(time.sleep(min(seconds, 0.03))))
    return runner


def pid(call):
    return os.getpid()


@pytest.mark.parametrize(("tool", "said"), [("reads", "text\nfile1text\n"), ("finds", "a1text\n")])
def test_a_call_enters_once_and_leaves_no_process(casper, entries, tool, said):
    casper.plugin(PLUGIN)
    assert runner_for(casper).run(tool, {})["said"] == said
    (fork,) = entries
    with pytest.raises(ChildProcessError):
        os.waitpid(fork.pid, os.WNOHANG)


def test_a_fork_that_cannot_serve_is_replaced(casper, entries):
    call = runner_for(casper).begin()
    call.keeps_fork = True
    first = confined(call, pid)
    assert confined(call, pid) == first
    os.kill(first, signal.SIGKILL)
    os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
    second = confined(call, pid)
    third = confined(call, lambda call: os.getpid())
    call.leave_jail()
    assert len({first, second, third, os.getpid()}) == 4


def test_a_kept_fork_holds_none_of_its_parents_locks(casper, entries):
    call = runner_for(casper).begin()
    call.keeps_fork = True
    with open(casper.cwd / "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        confined(call, pid)
    with open(casper.cwd / "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert call.fork
    call.leave_jail()


@pytest.mark.parametrize(("tool", "args"), [("cat", {"path": "sub/a"}), ("grep", {"pattern": "new"})])
def test_a_jail_that_was_entered_ahead_sees_the_project_as_it_is_now(casper, entries, tool, args):
    casper.write("sub/a", "old\n")
    runner = waiting(casper)
    made = len(entries)
    casper.write("sub/a", "new\n")
    for looks in (runner._ahead._looks, entries[-1].is_current.__self__):  # other tests change the shared directories
        looks._present = [look for look in looks._present if look[0].startswith(bytes(casper.cwd))]
        looks._absent, looks.settled = [], True
    assert "new" in runner.run(tool, args)["said"]
    assert len(entries) == made
    runner.close()


def test_a_project_that_was_replaced_after_entering_ahead_is_the_one_that_is_written(casper, entries):
    runner = waiting(casper)
    casper.cwd.rename(casper.root / "old")
    casper.write("a", "new\n")
    assert runner.run("cat", {"path": "a"})["said"] == "new\n"
    assert not runner.run("write", {"path": "b", "contents": "x"}).get("failed")
    assert (casper.cwd / "b").exists()
    runner.close()


@pytest.mark.parametrize("keep", [True, False])
def test_a_grant_that_comes_or_goes_after_entering_ahead_holds_in_the_call(casper, entries, keep):
    file = casper.write(casper.home / "data/file", "text\n")
    grants.Store().change("*", {"read": [str(file)]}, not keep)
    runner = waiting(casper, profile='{"reach":"allowed"}')
    grants.Store().change("*", {"read": [str(file)]}, keep)
    assert (runner.run("cat", {"path": str(file)})["said"] == "text\n") == keep
    runner.close()


def test_the_narrow_jail_answers_as_the_calls_own_does(casper, entries, monkeypatch):
    secret, granted = casper.write(casper.home / "secret", "s"), casper.write(casper.home / "data/file", "g")
    casper.write("old", "Grüße\n".encode("latin-1"))
    casper.write("sub/book.ipynb", '{"cells": [], "metadata": {}, "nbformat": 4}')
    links = {
        "in": "../a",
        "out": secret,
        "granted": granted,
        "dir": granted.parent,
        "nowhere": "gone",
        "tmp": casper.root,
    }
    for name, target in links.items():
        (casper.cwd / "sub" / name).symlink_to(target)
    paths = [
        "a",
        "A",
        ".",
        "..",
        "old",
        "sub",
        "sub/book.ipynb",
        "sub/dir/file",
        "sub/tmp/home",
        str(secret),
        str(granted),
    ]
    calls = [(tool, {"path": path}) for tool in ("cat", "ls") for path in (*paths, *(f"sub/{name}" for name in links))]
    runner = runner_for(casper, read=[str(granted.parent)])
    narrow = [runner.run(*call) for call in calls]
    monkeypatch.setattr(glancing, "reader", lambda *_: None)
    assert narrow == [runner.run(*call) for call in calls]


def overstep(call, secret):
    """What works when the check of paths is passed by."""
    import _socket
    import posix

    attempts = {
        "read": lambda: posix.open(secret, os.O_RDONLY),
        "write": lambda: posix.open(f"{call.cwd}/a", os.O_WRONLY),
        "socket": _socket.socket,
        "project": lambda: posix.open(f"{call.cwd}/a", os.O_RDONLY),
    }
    for name in list(attempts):
        try:
            attempts[name]()
        except PermissionError:
            del attempts[name]
    return list(attempts)


def test_the_kernel_holds_the_narrow_jail_to_reading_the_project(casper, entries):
    secret = casper.write(casper.home / "secret", "s")
    assert glance(runner_for(casper).begin(), overstep, str(secret)) == ["project"]


@pytest.mark.parametrize("change", ["appears", "is replaced", "is linked elsewhere", "is named by git"])
def test_what_changes_after_entering_ahead_holds_in_the_call(casper, entries, change):
    data, config = casper.home / "data", casper.write(casper.home / ".gitconfig", "")
    if change == "is replaced":
        casper.write(data / "file", "old\n")
    elif change == "is linked elsewhere":
        data.symlink_to(casper.write(casper.home / "old/file", "old\n").parent)
    elif change == "is named by git":
        casper.write(data / "file", "new\n")
    runner = waiting(casper, read=[] if change == "is named by git" else [str(data)])

    if change == "is named by git":
        config.write_text(f"[core]\nexcludesFile = {data}/file\n")
    elif change == "is linked elsewhere":
        data.unlink()
        data.symlink_to(casper.write(casper.home / "new/file", "new\n").parent)
    else:
        shutil.rmtree(data, ignore_errors=True)
        casper.write(data / "file", "new\n")
    assert runner.run("cat", {"path": str(data / "file")})["said"] == "new\n"
    runner.close()


def test_a_command_that_changes_nothing_leaves_undo_nothing_to_look_at(casper):
    subprocess.run([program("git"), "init", "-q"], cwd=casper.cwd, env=casper.env, check=True)
    casper.env["CASPER_JAIL"], git = '{"reach":"allowed"}', casper.cwd / ".git"
    casper.said("shell", command="true")
    before = git.stat().st_mtime_ns
    casper.said("shell", command="true")
    assert git.stat().st_mtime_ns == before
