"""The public API and the program, with nothing of casper's around them."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import casper_jail
from casper_jail import JailError, Policy, diagnose, run, wrap

PROGRAM = Path(sys.executable).parent / "casper-jail"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name in ("home", "project", "outside"):
        (tmp_path / name).mkdir()
    (tmp_path / "home/key").write_text("secret")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.chdir(tmp_path / "project")
    if (found := diagnose(Policy()))["level"] == "none":
        (pytest.fail if os.environ.get("CI") else pytest.skip)(found["why"])


def test_the_readmes_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[1] / "README.md").read_text(), re.S)
    subprocess.run([sys.executable, "-c", example], check=True)


def test_each_argument_opens_what_it_names(tmp_path, monkeypatch):
    monkeypatch.setenv("WANTED", "1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for more, command in [
            ({"write": [tmp_path / "outside"]}, "touch ../outside/new"),
            ({"read": ["../home/key"]}, "cat ~/key"),
            ({"env": ["WANT*"]}, 'test "$WANTED"'),
            ({"reach": True}, f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"),
        ]:
            argv = ["bash", "-c", command]
            assert subprocess.run(wrap(Policy(), argv)).returncode == 1, command
            assert subprocess.run(wrap(Policy(**more), argv)).returncode == 0, command
    assert subprocess.run(wrap(Policy(read_only=True), ["sh", "-c", "touch $TMPDIR/a && ! touch a"])).returncode == 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_run_gives_a_shells_status_or_raises(tmp_path):
    Path("plain").touch()
    commands = [["sh", "-c", "exit $LC_X"], ["sh", "-c", "kill -9 $$"], ["no-such-program"], ["./plain"]]
    assert [run(Policy(), argv, {"LC_X": "7"}) for argv in commands] == [7, 137, 127, 126]
    with pytest.raises(JailError, match="because it holds"):
        run(Policy(tmp_path / "home"), ["true"])
    with pytest.raises(TypeError, match="take a list"):
        Policy(write="/")


def test_the_program():
    done = subprocess.run([PROGRAM, "--", "sh", "-c", "cat; ! cat ~/key 2>&-"], input=b"in", capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"in")
    assert json.loads(subprocess.check_output([PROGRAM, "--reach"]))["reach"] is True
    assert b"--read-only" in subprocess.check_output([PROGRAM, "--help"])
    done = subprocess.run([PROGRAM, "--wide", "--", "true"], capture_output=True)
    assert done.returncode == 125 and b"no flag `--wide`" in done.stderr


def test_every_public_name_loads():
    assert [getattr(casper_jail, name).__name__ for name in casper_jail.__all__] == casper_jail.__all__
