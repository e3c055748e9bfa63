import signal
import subprocess

from casper_core.caller import Caller, process_status
from casper_core.process import tree


def test_a_reused_pid_is_never_signalled(monkeypatch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        parent, started = process_status(stranger.pid)
        monkeypatch.setattr(tree, "_everyone", lambda: {stranger.pid: (parent, started - 1)})
        tree.signal_descendants(parent, signal.SIGKILL)
    assert stranger.returncode == 0


def test_a_caller_is_a_pid_and_its_start_time():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        caller, earlier = Caller.process(process.pid), Caller(f"p{process.pid}-1")
        earlier.directory()
        assert earlier.is_gone()
        caller.directory()
        assert not caller.is_gone() and [other.key for other in Caller.everyone()] == [caller.key]
    assert caller.is_gone()
