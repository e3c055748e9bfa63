"""What a fork inside the jail may ask of its parent, and what the parent makes of what it sends."""

import os
import re

import pytest

from casper_cli.wiring import DISTRIBUTION
from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.manifest import Manifest, resolve
from casper_core.process import confined
from casper_core.settings import Settings
from casper_files.change.commit import entries, history, journal
from support.world import REPOSITORY


@pytest.fixture
def call(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "project"):
        (tmp_path / name).mkdir(0o700)
        monkeypatch.setenv(name, str(tmp_path / name))
    return Call(str(tmp_path / "project"), Settings(profile="1"), manifest=DISTRIBUTION)


def test_the_table_lists_just_what_is_asked_for():
    sources = [file.read_text() for file in REPOSITORY.glob("packages/*/src/**/*.py") if "casper_core" not in str(file)]
    asked = {name for source in sources for name in re.findall(r"\.unconfined\(\s*(?:\w+\.)?(\w+)", source)}
    assert asked == {resolve(target).__name__ for target in DISTRIBUTION.requests.values()}


def test_the_parent_serves_nothing_that_is_not_listed(call, tmp_path):
    def ask(call):
        confined._request_for = lambda call, function: "casper_files.change.commit.kept:save"
        call.unconfined(print, b"data")

    with pytest.raises(Failure, match="may not ask for"):
        confined.confined(call, ask)
    assert not list((tmp_path / "XDG_STATE_HOME").rglob("kept"))


def test_a_fork_cannot_choose_what_the_parent_raises():
    with pytest.raises(RuntimeError):
        confined.unpack(("error", "SystemExit", (0,)))


@pytest.mark.parametrize("function", [journal._read, journal._drop, journal._set_aside])
def test_a_fork_reaches_only_entries_of_the_journal(call, tmp_path, function):
    (file := tmp_path / "XDG_STATE_HOME/other").write_text("kept")
    os.makedirs(journal._directory())
    for name in (str(file), f"{journal._directory()}/../../other"):
        with pytest.raises(Failure, match="not in the journal"):
            confined.confined(call, lambda call: call.unconfined(function, name))  # noqa: B023
    assert file.read_text() == "kept"


def test_a_fork_cannot_file_an_entry_under_another_jail(call):
    pieces = entries.encode({"policy": None}, [])
    for request in ((history._write, "project", pieces, {}), (journal._write, f"{journal._directory()}/1-1", pieces)):
        with pytest.raises(Failure, match="must name the jail"):
            confined.confined(call, lambda call: call.unconfined(*request))  # noqa: B023


def test_hooks_around_a_command_nest_and_unwind():
    events = []

    class Hook:
        def __init__(self, call, text, kind, force):
            self.force = force

        def __enter__(self):
            if len(events) == 1 and not self.force:
                raise Failure("refused")
            events.append("in")

        def __exit__(self, *error):
            events.append("out")

    call = Call("/", manifest=Manifest(around_command=[Hook, Hook]))
    with pytest.raises(Failure), call.around_command("rm x", "shell"):
        events.append("ran")
    assert events == ["in", "out"]
    events.clear()
    with call.around_command("rm x", "shell", force=True):
        events.append("ran")
    assert events == ["in", "in", "ran", "out", "out"]
