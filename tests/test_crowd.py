"""Fifty callers at once make 2,000 mixed calls, some of which are killed at random."""

import json
import random
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.world import eventually

CALLERS, CALLS_EACH = 50, 40


class Caller:
    """Knows what each of its own files may hold: a killed change may or may not have landed."""

    def __init__(self, casper, number):
        self.casper, self.number, self.rng = casper, number, random.Random(number)
        self.process = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        self.env = {"CASPER_SESSION": f"process:{self.process.pid}", "CASPER_CONFIGURE": '{"paint":false}'}
        self.counts = {"line": 0, "pair": 0}
        self.kills = 0
        for name in "ab":
            casper.write(f"own{number}/{name}", "0\n")

    def call(self, tool, *, killable=True, **args):
        """What the call said, or None if it was killed."""
        with self.casper.start("run", env=self.env) as process:
            process.stdin.write(json.dumps({"tool": tool, "args": args}).encode())
            process.stdin.flush()
            if killable and self.rng.random() < 0.15:
                time.sleep(self.rng.random() * self.pace)
                process.send_signal(self.rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
                self.kills += 1
                process.communicate()
                return None
            started = time.monotonic()
            out, err = process.communicate(timeout=120)
        self.pace = time.monotonic() - started
        (result,) = json.loads(out)["result"]
        assert not err and not result.get("failed"), (tool, result, err)
        # Any call may be the one that settles what another caller's kill left unfinished.
        return re.sub(r"\n?(rolled back an unfinished|an interrupted) change to .*", "", result["said"])

    def shared_line(self):
        n = self.counts["line"]
        if self.call("edit", path="shared", old=f"<{self.number}:{n}>", new=f"<{self.number}:{n + 1}>") is None:
            lines = self.call("cat", path="shared", killable=False)
            self.counts["line"] += f"<{self.number}:{n + 1}>" in lines
        else:
            self.counts["line"] += 1

    def own_pair(self):
        n, own = self.counts["pair"], f"own{self.number}"
        patch = "".join(f"--- a/{own}/{name}\n+++ b/{own}/{name}\n@@ -1 +1 @@\n-{n}\n+{n + 1}\n" for name in "ab")
        finished = self.call("apply", patch=patch) is not None
        # It changes nothing, but waits for whichever call is rolling back what a kill left unfinished.
        self.call("edit", path=f"{own}/a", old="\n", new="\n", killable=False)
        first, second = (int(self.call("cat", path=f"{own}/{name}", killable=False).split()[0]) for name in "ab")
        assert first == second and first in ((n + 1,) if finished else (n, n + 1))
        self.counts["pair"] = first

    def command(self):
        said = self.call("shell", command="echo $ME ${PWD##*/}; sleep .05")
        if said and self.kills:  # the reply tells of a command that a kill cut short, or a job whose end it hid
            said = re.sub(r"(?m)^\((`.*` was cancelled, and .*|job \w+ killed after .*)\)$\n?", "", said)
        assert said in (None, f"{self.number} own{self.number}\n")

    def job(self):
        said = self.call("shell", command="echo $ME; sleep 600", background=True)
        said = said and self.call("job", id=said.split()[1], until=r"\d\n", wait=60, kill=self.rng.random() < 0.5)
        assert said is None or said.startswith(f"{self.number}\n")

    def search(self):
        said = self.call("grep", pattern=f"<{self.number}:", path="shared")
        assert said is None or said.startswith(f"shared:{self.number + 1}:<{self.number}:{self.counts['line']}>")

    def act(self):
        with self.process:
            self.call("shell", command=f"cd own{self.number}; export ME={self.number}", killable=False)
            steps = [self.shared_line] * 12 + [self.own_pair] * 3 + [self.command] * 6 + [self.job] * 2
            steps += [self.search] * (CALLS_EACH - 1 - (12 + 3 * 4 + 6 + 2 * 2))
            for step in self.rng.sample(steps, len(steps)):
                step()
        return self


def running_in(casper):
    """The processes that have this test's scratch home."""
    found = []
    for environ in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [environ.parent.name] * (f"HOME={casper.home}\0".encode() in environ.read_bytes())
        except OSError:
            continue
    return found


@pytest.mark.timeout(900)
def test_no_wrong_reply_damaged_file_stuck_lock_or_stray_process(casper):
    shared = casper.write("shared", "".join(f"<{number}:0>\n" for number in range(CALLERS)))
    with ThreadPoolExecutor(CALLERS) as pool:
        callers = list(pool.map(lambda number: Caller(casper, number).act(), range(CALLERS)))
    assert sum(caller.kills for caller in callers) > 100
    assert shared.read_text() == "".join(f"<{caller.number}:{caller.counts['line']}>\n" for caller in callers)
    casper.said("write", path="shared", contents="")
    assert {path.name for path in casper.cwd.rglob("*") if path.is_file()} == {"shared", "a", "b"}
    assert eventually(lambda: not running_in(casper))
