"""The reader of git's configuration gives what git gives."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from casper_jail import gitconfig

HEADERS = ["[core]", "[Core.Old]", '[remote "Or]i\\"g\\\\n"]', '[a "b"] [c]', '[core "hookspath\0"]', "# [no]\n[x]"]
PIECES = ["a", "B c", " ", '" q;# "', '""', "\\n", '\\"', "\\\\", "\\\n", "\\\r\n", " # no \\", ";x", "=", "é", "[y]"]


def read(path):
    return Path(path).read_bytes() if os.path.isfile(path) else b""


def test_it_agrees_with_git(tmp_path):
    if not (shutil.which("git") or os.environ.get("CI")):
        pytest.skip("git is not installed")
    chance, compared = random.Random(1), 0
    (tmp_path / "other").write_text("[included]\nkey\n")
    for _ in range(60):
        text = chance.choice(["", "\ufeff"])
        for _ in range(4):
            value = "".join(chance.choices(PIECES, k=chance.randrange(5)))
            text += chance.choice(HEADERS) + chance.choice(["\n\t", " ", "\r\n"]) + f"My-Key ={value}\n"
            text += chance.choice(["", "alone\n", "[include]\npath = other\n"])
        (file := tmp_path / "config").write_bytes(text.encode())
        done = subprocess.run(["git", "config", "-f", file, "--includes", "-lz"], capture_output=True, check=False)
        if done.returncode == 0:
            listed = [entry.partition("\n") for entry in done.stdout.decode().split("\0")[:-1]]
            ours = [(key, value) for _, key, value in gitconfig.entries([str(file)], read)]
            assert ours == [(key, value if given else "true") for key, given, value in listed], text
            compared += 1
    assert compared > 30


def test_conditional_includes_are_followed_on_request_and_a_loop_ends(tmp_path):
    (file := tmp_path / "config").write_text('[includeIf "gitdir:/x/"]\n' + "path = config\n" * 9)
    assert len(list(gitconfig.entries([str(file)], read))) == 9
    assert 9 < len(list(gitconfig.entries([str(file)], read, conditional=True))) < 10_000
