import os
import signal
import subprocess

from casper_core.process import lifeline


def test_a_child_is_killed_when_the_parents_end_closes():
    watched, held = os.pipe()
    with subprocess.Popen(["sleep", "60"], stdin=watched) as child:
        lifeline.tie(watched, child.pid)
        os.close(watched)
        assert child.poll() is None
        os.close(held)
    assert child.returncode == -signal.SIGKILL
