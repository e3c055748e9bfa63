"""The plugin as a user meets it: in a pytest of its own, loaded by the entry point."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from casper_screen import Terminal
from casper_screen.syrupy import ScreenExtension


def run_pytest(source, *options):
    Path("test_it.py").write_text(source)
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--basetemp=kept", "--color=no", *options]
    env = {
        name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")
    }  # it is no worker of ours
    return subprocess.run(command, env=env, capture_output=True, text=True).stdout


def test_nothing_else_is_imported_until_a_fixture_is_used():
    source = """if True:
    import sys
    def test_it():
        loaded = {name for name in sys.modules if name.startswith(("casper_screen", "pyte.", "wcwidth"))}
        assert loaded == {"casper_screen", "casper_screen._pytest"}
    """
    assert "1 passed" in run_pytest(source)


OUTCOMES = """
import pytest

@pytest.fixture
def program(spawn):
    program = spawn(["sh", "-c", "echo $$ >> pids; echo on screen; exec sleep 300"])
    program.wait_for("on screen")
    return program

@pytest.fixture
def bad_setup(program):
    raise RuntimeError

@pytest.fixture
def bad_teardown(program):
    yield
    raise RuntimeError

def test_passes(program, spawn):
    spawn(["true"], record="mine.cast")

def test_fails(program):
    program.wait_for("never", timeout=0)

def test_setup(bad_setup):
    pass

def test_teardown(bad_teardown):
    pass

def test_nowhere_to_write(program, tmp_path_factory):
    (tmp_path_factory.getbasetemp() / "screenscurrent" / "1.svg").mkdir()
    assert False

def test_all_are_gone():
    import os
    assert not [pid for pid in open("pids").read().split() if os.path.exists(f"/proc/{pid}")]
"""


def test_programs_are_ended_and_only_failures_keep_a_picture_and_a_recording():
    report = run_pytest(OUTCOMES)
    assert "2 failed, 3 passed, 2 errors" in report and "not written" in report
    kept = re.findall(r"on screen\n\npicture: +(/.*)\nrecording: (.*)", report)
    assert len(kept) == 3
    for picture, recording in kept:
        assert ">on screen<" in Path(picture).read_text()
        assert "on screen" in json.loads(Path(recording).read_text().splitlines()[1])[2]
    assert len({path.resolve() for path in Path("kept").glob("*/*")}) == 8
    assert Path("mine.cast").exists()


SNAPSHOTS = """
import pytest

@pytest.mark.parametrize("word", "abcd")
def test_it(spawn, screen_snapshot, word):
    program = spawn(["printf", rf"\\033[{COLOUR if word == 'a' else 31}m{word}"], rows=2, cols=10)
    program.wait()
    assert program == screen_snapshot
"""


def test_snapshots_under_xdist_notice_a_change_of_colour():
    assert "4 passed" in run_pytest("COLOUR = 31" + SNAPSHOTS, "-n2", "--snapshot-update")
    assert len(list(Path("__snapshots__").glob("*/*.screen"))) == 4
    report = run_pytest("COLOUR = 32" + SNAPSHOTS, "-n2")
    assert "1 failed, 3 passed" in report and "[green]" in report and "[red]" in report


def test_a_missing_syrupy_is_named():
    source = "import sys\nsys.modules['syrupy.extensions.single_file'] = None\ndef test_it(screen_snapshot): pass"
    assert "pip install syrupy" in run_pytest(source, "-p", "no:syrupy")


def test_the_documented_snapshot_is_what_is_written():
    terminal = Terminal(2, 12)
    terminal.feed(b"\x1b[1;31merror\x1b[m: \x1b[48;2;16;32;48m\x1b]8;;https://example.com\adocs\r\n")
    written = ScreenExtension().serialize(terminal)
    assert f"```\n{written}```" in (Path(__file__).parents[1] / "docs" / "pytest.md").read_text()
    terminal.feed(b"\x1b]2;Mine\a\x1b]4;1;#102030\a\x1b[?25l")
    start = "2 rows, 12 columns, cursor hidden\ntitle Mine\npalette 1 #102030\n"
    assert ScreenExtension().serialize(terminal.snapshot()).startswith(start)
    with pytest.raises(TypeError, match="a program, a Terminal or a Snapshot"):
        ScreenExtension().serialize("text")


WAITING = """
import asyncio, re

def test_late(spawn, screen_snapshot):
    program = spawn(["sh", "-c", f"printf loading; read x; printf '{WORD} '$$; read x"], rows=3, cols=20)
    program.wait_for("loading")
    program.press("enter")
    program.wait_for(WORD) if WORD == "wrong" else None
    program.match_snapshot(screen_snapshot, mask=[re.compile(r"\\d+")], timeout=0 if WORD == "wrong" else 30)

def test_async(aspawn, screen_snapshot):
    async def main():
        async with aspawn(["printf", WORD], rows=1, cols=20) as program:
            await program.match_snapshot(screen_snapshot(name="named"))
    asyncio.run(main())
"""


def test_match_snapshot_stores_waits_and_shows_the_difference():
    assert run_pytest("WORD = 'ready'" + WAITING).count("Mismatch: there is no stored snapshot") >= 2
    assert "2 snapshots generated" in run_pytest("WORD = 'ready'" + WAITING, "--snapshot-update")
    assert "2 snapshots passed" in run_pytest("WORD = 'ready'" + WAITING)
    report = run_pytest("WORD = 'wrong'" + WAITING)
    assert "2 failed" in report and "-  1│ready ░" in report and "+  1│wrong ░" in report
    kept = re.findall(r"wrong.*\n\npicture: +(/.*)\nrecording: (.*)", report)
    assert len(kept) == 2 and all("wrong" in Path(path).read_text() for pair in kept for path in pair)


def test_a_screen_that_is_empty_or_never_steady_is_not_stored():
    source = """if True:
    import pytest
    @pytest.mark.parametrize("script", ["read x", "while date +%N; do sleep 0.01; done"])
    def test_it(spawn, screen_snapshot, script):
        program = spawn(["sh", "-c", script])
        program.wait_until(lambda screen: "read" in script or screen.text())
        program.match_snapshot(screen_snapshot, timeout=0)
    """
    report = run_pytest(source, "--snapshot-update")
    assert "2 failed" in report and not list(Path().rglob("*.screen"))
    assert "did not settle on one screen" in report and "showed nothing" in report


def test_the_developers_terminal_is_not_inherited_and_env_wins(monkeypatch):
    for name in ("NO_COLOR", "TMUX", "TERM_PROGRAM", "KITTY_WINDOW_ID", "COLORTERM", "TERM"):
        monkeypatch.setenv(name, "theirs")
    source = """if True:
    import os, pytest
    @pytest.fixture
    def own(monkeypatch):
        monkeypatch.setenv("FORCE_COLOR", "own")
    def test_it(own, spawn):
        def seen(**options):
            program = spawn(["env"], **options)
            program.wait()
            return set(program.lines(scrollback=True))
        for lines in (seen(), seen(env=dict(os.environ))):
            assert {"TERM=xterm-256color", "COLORTERM=truecolor", "FORCE_COLOR=own"} <= lines
            assert "theirs" not in "".join(lines)
        given = {"NO_COLOR": "1", "COLORTERM": "", "TERM": "vt100"}
        assert {"NO_COLOR=1", "COLORTERM=", "TERM=vt100"} <= seen(env=given)
    """
    assert "1 passed" in run_pytest(source)
