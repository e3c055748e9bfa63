import os
import shutil
import subprocess
import tempfile
import time

import pytest


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(("XDG_", "LC_", "GIT_", "LESS", "TMUX", "NO_COLOR", "PYTHONSTARTUP")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def need():
    def need(program):
        if not shutil.which(program):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")

    return need


@pytest.fixture
def eventually():
    def eventually(condition, seconds=20):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never came true"
            time.sleep(0.01)
        return result

    return eventually


@pytest.fixture
def tmux(need):
    """Runs a command on a tmux server of the test's own."""
    need("tmux")
    with tempfile.TemporaryDirectory() as directory:  # tmp_path can be too long for a socket
        start = ["tmux", "-u", "-f", os.devnull, "-S", f"{directory}/socket"]
        yield lambda *words: subprocess.run([*start, *words], check=True, capture_output=True, text=True).stdout
        subprocess.run([*start, "kill-server"], capture_output=True)
