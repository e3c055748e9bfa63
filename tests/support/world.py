"""A scratch home and project, and the installed `casper` run inside them."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent
REPOSITORY = Path(__file__).parents[2]


def program(name, how=None):
    """The path of a real program. Without it a test skips, or fails in CI."""
    found = shutil.which(name)
    if not found:
        missing(f"{name} is not installed; {how or 'install it with your package manager'}")
    return found


def missing(why):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def eventually(check, seconds=20):
    """The first true value of `check()`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def pid_in(file):
    """The number that a command writes to `file`, once it has."""
    return int(eventually(lambda: file.exists() and file.read_text().strip()))


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] != b"Z"
    except OSError:
        return False


class World:
    """The caller is the test process, unless a test sets CASPER_SESSION in `env`."""

    def __init__(self, root):
        self.root = root
        self.exe = str(BIN / "casper")
        self.home, self.cwd, self.runtime = root / "home", root / "project", root / "run"
        self.config = self.home / ".config/casper"
        for directory in (self.home, self.cwd, self.runtime):
            directory.mkdir(mode=0o700)
        self.env = {
            "HOME": str(self.home),
            "XDG_RUNTIME_DIR": str(self.runtime),
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            # Or the jail's first miss would ask each manager's default index where it keeps its files.
            "PIP_NO_INDEX": "1",
            "UV_OFFLINE": "1",
            "npm_config_offline": "true",
            "CARGO_NET_OFFLINE": "true",
        }

    def start(self, *argv, env=None, **options):
        """casper with pipes on all three streams. A None in `env` removes that variable."""
        merged = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([self.exe, *argv], env=merged, **({"cwd": self.cwd} | pipes | options))

    def raw(self, *argv, stdin=b"", env=None, **options):
        with self.start(*argv, env=env, **options) as process:
            try:
                out, err = process.communicate(stdin, timeout=120)
            finally:
                process.kill()
        assert b"Traceback" not in err, err.decode(errors="replace")
        return subprocess.CompletedProcess(argv, process.returncode, out, err)

    def verb(self, *argv, **options):
        done = self.raw(*argv, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def call(self, tool, args=None, *, env=None, **fields):
        """The result row of one call. `fields` are the call's own, such as `cwd` and `answered`."""
        request = {"tool": tool, "args": args or {}, "cwd": str(self.cwd)} | fields
        reply = self.verb("run", stdin=json.dumps(request).encode(), env=env)
        assert reply["ok"], reply
        return reply["result"][0]

    def said(self, tool, /, **args):
        result = self.call(tool, args)
        assert not result.get("failed"), result["said"]
        return result["said"]

    def failure(self, tool, /, **args):
        result = self.call(tool, args)
        assert result.get("failed"), result["said"]
        return result["said"]

    def tools(self, **options):
        return {card["name"]: card for card in self.verb("tools", **options)["result"]}

    def configure(self, **settings):
        self.env["CASPER_CONFIGURE"] = json.dumps(settings)

    def write(self, path, content):
        """A file in the project, or at an absolute path."""
        file = self.cwd / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def plugin(self, source, name="plugin/test.lua"):
        return self.write(self.config / name, source)
