"""A World under the jail, on an imitation of another machine. Nothing outside the test's own processes is changed.

casper has no setting for any of this, so the World runs it through a launcher of its own.
"""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from casper_jail import landlock
from support.world import World, missing, program

UNPRIVILEGED = 54321
LAUNCHER = """#!{python}
import os
from casper_jail import landlock, seccomp
from casper_jail.cpython import libc

if {users!r}:
    libc("setns", os.open({users!r}, os.O_RDONLY), 0)
    if os.geteuid():
        libc("capset", (0x20080522).to_bytes(8, "little"), bytes(24))
if {errno}:  # as Docker's profile refuses `unshare`
    unshare = 272 if os.uname().machine == "x86_64" else 97
    libc("prctl", 38, 1, 0, 0, 0)
    step = seccomp.step
    seccomp.install([step(0x20, 0), step(0x15, unshare, 0, 1), step(6, 0x50000 | {errno}), step(6, 0x7FFF0000)])
landlock.abi = lambda: {abi}

from casper_cli.main import main

main()
"""


@dataclass(frozen=True)
class Machine:
    level: str  # basic: user namespaces are forbidden
    abi: int = landlock.abi()
    root: bool = True

    def __str__(self):
        return f"{self.level}-abi{self.abi}-{'root' if self.root else 'user'}"


FULL, BASIC = Machine("full", root=False), Machine("basic", root=False)
EVERY_MACHINE = [
    Machine(level, abi, root)
    for level in ("full", "basic")
    for abi in sorted({2, 3, 4, 6, landlock.abi()})
    for root in (True, False)
    if (level, abi) != ("basic", 2) and (not root or abi == landlock.abi())  # root differs in nothing that an ABI adds
]


class Jailed(World):
    """`outside` is a folder that the jail should not be able to touch."""

    def __init__(self, root, machine, users):
        super().__init__(root)
        self.machine, self._users = machine, users
        self.outside = root / "outside"
        self.outside.mkdir()
        self.exe = str(root / "bin/casper")
        self.imitate(errno=1 if machine.level == "basic" else 0)
        self.env["CASPER_JAIL"] = "1"

    def imitate(self, errno):
        """Have `unshare` fail with `errno`, if that is not 0."""
        source = LAUNCHER.format(python=sys.executable, users=self._users, errno=errno, abi=self.machine.abi)
        self.write(self.exe, source).chmod(0o755)

    def profile(self, **keys):
        self.env["CASPER_JAIL"] = json.dumps(keys, default=str)

    def as_magi(self, **keys):
        self.profile(reach=True, tmp=self.home / ".cache/casper/tmp/session", **keys)

    @contextlib.contextmanager
    def unjailed(self):
        profile = self.env.pop("CASPER_JAIL")
        try:
            yield
        finally:
            self.env["CASPER_JAIL"] = profile

    def sh(self, command, **args):
        """What a command says, without the line about what it changed."""
        said = self.said("shell", command=command, **args)
        return re.sub(r"(?m)^\(change \d+: .*\)$\n?", "", said).rstrip("\n")

    def git(self, *argv, cwd=None):
        """The host's git."""
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        run = [program("git"), *identity, *map(str, argv)]
        return subprocess.run(run, cwd=cwd or self.cwd, env=self.env, check=True, capture_output=True, text=True).stdout


@contextlib.contextmanager
def jailed_world(machine, parent="/var/tmp"):
    """By default it is not beneath /tmp, where the full level would hide everything and leave Landlock untested."""
    if not machine.abi <= landlock.abi() >= landlock.TRUNCATION:
        missing(f"this kernel has only Landlock ABI {landlock.abi()}")
    # Its holders end their work when their caller's directory has gone.
    scratch = tempfile.TemporaryDirectory(prefix="jail", dir=parent, ignore_cleanup_errors=True)
    with scratch as root, _as_user(machine.root) as users:
        yield Jailed(Path(root), machine, users)


@contextlib.contextmanager
def _as_user(root):
    """The path of a user namespace in which this user is root, or is not; empty if that is so already."""
    if subprocess.run([program("unshare"), "-Urm", "true"], capture_output=True).returncode:
        missing("user namespaces are forbidden here")
    if root == (os.geteuid() == 0):
        yield ""
        return
    user = 0 if root else UNPRIVILEGED
    argv = ["unshare", f"--map-user={user}", f"--map-group={user}", "sh", "-c", "echo; read line"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        keeper.stdout.readline()
        yield f"/proc/{keeper.pid}/ns/user"
