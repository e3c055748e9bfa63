import contextlib
import os
import re
import shutil
import stat
import subprocess
import traceback
from pathlib import Path

import pytest

from casper_core.call import Call
from casper_files.change.commands.recording import Recording
from casper_jail.cpython import libc


class Project:
    """A directory to change, and a call that starts there."""

    def __init__(self, root):
        self.root = root
        self.call = Call(str(root))
        root.mkdir()

    def fill(self, files):
        for name, data in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(data if isinstance(data, bytes) else data.encode())

    def clear(self):
        shutil.rmtree(self.root)
        self.root.mkdir()

    def read(self, name):
        return (self.root / name).read_bytes()

    @contextlib.contextmanager
    def command(self, call=None, force=False):
        """A block that is recorded as a command. It gives the notes that end its reply."""
        call = call or self.call
        call.notes.clear()
        with Recording(call, "a command", "shell", force):
            yield call.notes

    def run(self, command, stdin="", **options):
        with self.command(**options) as notes:
            subprocess.run(command, shell=True, cwd=self.root, input=stdin.encode(), capture_output=True, check=True)
        return "\n".join(notes)

    def remarks(self):
        """The call's notes, but for those that name the encoding or the endings that a file kept."""
        kept = r"(?s).* is still [^\n]*|kept the CR line endings of .*"
        return [note for note in self.call.notes if not re.fullmatch(kept, note)]

    def files(self):
        return {name: data for name, (mode, _, data) in self.state().items() if stat.S_ISREG(mode)}

    def state(self):
        """Every entry's mode, number of links and contents."""
        found = {}
        for path in self.root.rglob("*"):
            status = path.lstat()
            data = os.readlink(path) if path.is_symlink() else None if path.is_dir() else path.read_bytes()
            found[str(path.relative_to(self.root))] = (status.st_mode, data is None or status.st_nlink, data)
        return found


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return Project(Path(os.path.realpath(tmp_path)) / "project")


@pytest.fixture
def quick_disk(monkeypatch):
    """A kill loses nothing that is in the page cache."""
    monkeypatch.setattr(os, "fsync", lambda _: None)
    monkeypatch.setattr("casper_files.change.commit.disk.libc", lambda *_: None)


@pytest.fixture
def as_ordinary_user(project):
    """Runs a function in a fork that file modes bind, as they do not bind root."""

    def run(function):
        if not (pid := os.fork()):
            try:
                if not os.geteuid():
                    libc("capset", (0x20080522).to_bytes(8, "little"), bytes(24))
                function()
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        assert os.waitpid(pid, 0)[1] == 0

    return run


@pytest.fixture
def git(project, tmp_path):
    """Runs git on the project, with the repository kept outside it."""
    if not shutil.which("git"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("git is not installed")
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
    env |= {"GIT_DIR": str(tmp_path / "git"), "GIT_WORK_TREE": str(project.root)}

    def run(*argv, stdin=b""):
        done = subprocess.run(["git", *argv], input=stdin, env=env, cwd=project.root, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode("utf-8", "surrogateescape")

    run("init", "-q")
    return run
