"""The installed `casper-outline`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def run(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.py").write_text("class Café:\n    def get(self): pass\n", encoding="utf-16")
    (tmp_path / "b.go").write_text("func get() {}\n")

    def run(*argv):
        command = [Path(sys.executable).with_name("casper-outline"), *argv]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout + done.stderr

    return run


def test_a_file_a_directory_and_a_name(run, tmp_path):
    assert run("src/a.py") == (0, "1-2 class Café\n 2 def get(self)\n")
    assert run("--glob", "*.go") == (0, "b.go\n 1 func get()\n")
    (tmp_path / "src/db").mkdir()
    (tmp_path / "src/db/c.py").write_text("def put(): pass\n")
    assert run("--glob", "db/*.py") == (0, "src/db/c.py\n 1 def put()\n")
    assert run("--name", "get") == (0, "b.go:1 func get()\nsrc/a.py:2 Café.get: def get(self)\n")


def test_a_repository_s_ignored_files_are_left_out(run, tmp_path):
    (tmp_path / ".gitignore").write_text("src\n")
    assert "Café" in run("--name", "get")[1]
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert run("--name", "get") == (0, "b.go:1 func get()\n")
    assert "Café" in run("src")[1]


def test_what_cannot_be_outlined_fails_with_the_cause(run, tmp_path):
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "a.txt").touch()
    (tmp_path / "huge.py").write_bytes(b"#\n" * (6 << 20))
    causes = {"gone.py": "not exist", "pipe.py": "pipe", "a.txt": "not in a language", "huge.py": "10 MB"}
    for path, cause in causes.items():
        status, said = run(path)
        assert status == 1 and cause in said and said.count("\n") == 1
