"""A call enters the jail once, and a waiting process enters it ahead of time. Neither changes an answer."""

import fcntl
import os
import shutil
import signal
import time

import pytest

from casper_cli.wiring import open_runner
from casper_core.process.confined import JailedFork, confined
from casper_core.settings import Settings

PLUGIN = """
casper.tool("reads", { run = function()
  local fs = casper.fs
  return fs.read("a").text .. fs.stat("a").kind .. #fs.ls(".") .. fs.read("a").text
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


def runner_for(casper, **jail):
    return open_runner(cwd=str(casper.cwd), fallback=Settings({"jail": jail}, profile="1"))


def waiting(casper, **jail):
    runner = runner_for(casper, **jail)
    runner.run("ls", {})  # which makes the jail's own directories
    runner.enter_ahead(lambda seconds: bool(time.sleep(seconds)))
    return runner


def pid(call):
    return os.getpid()


def test_a_call_enters_once_and_leaves_no_process(casper, entries):
    casper.plugin(PLUGIN)
    assert runner_for(casper).run("reads", {})["said"] == "text\nfile1text\n"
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


def test_a_jail_that_was_entered_ahead_sees_the_project_as_it_is_now(casper, entries):
    casper.write("sub/a", "old\n")
    runner = waiting(casper)
    ahead = entries[-1]
    casper.write("sub/a", "new\n")
    # Only the machine's shared directories may have changed meanwhile.
    looks = runner._ahead.looks
    looks._present = [look for look in looks._present if look[0].startswith(bytes(casper.root))]
    looks.settled = True
    assert runner.run("cat", {"path": "sub/a"})["said"] == "new\n"
    assert entries[-1] is ahead
    runner.close()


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
