"""Real programs are driven and recorded. At each stop, tmux must make the same screen of the same bytes."""

import json
import re
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from casper_screen import Terminal, spawn

SAMPLE = "".join(f"def line_{n}(x):\treturn 'é日本' * {n}  # {'long ' * (n % 23)}\n" for n in range(200))


@pytest.fixture
def drive(need, tmux, eventually):
    """Takes a command, then by turns what to wait for and the keys to press."""
    numbers = count()

    def compare(program):
        events = map(json.loads, Path("run.cast").read_text().splitlines()[1:])
        output = "".join(text for _, _, text in events).encode()
        name = f"replay{next(numbers)}"
        Path(name).write_bytes(output + f"\x1b]2;{name}\a".encode())
        tmux("new-session", "-d", "-s", name, "-x", "80", "-y", "24", f"stty raw -echo; cat {name}; exec sleep 300")
        eventually(lambda: tmux("display", "-p", "-t", name, "#{pane_title}").strip() == name)
        row, col = map(int, tmux("display", "-p", "-t", name, "#{cursor_y} #{cursor_x}").split())
        # tmux writes its screen out again with its styles, and with line drawing as G1.
        theirs = Terminal(24, 80)
        captured = tmux("capture-pane", "-p", "-e", "-t", name).removesuffix("\n")
        theirs.feed(b"\x1b)0" + captured.replace("\n", "\r\n").encode())
        assert program.terminal.lines() == theirs.lines()
        assert program.terminal.cursor[:2] == (row, min(col, 79))
        assert styled_characters(program.terminal) == styled_characters(theirs)

    def drive(argv, *steps):
        need(argv[0])
        Path("a.py").exists() or Path("a.py").write_text(SAMPLE)
        with spawn(argv, record="run.cast") as program:
            for awaited, keys in zip(steps[::2], steps[1::2], strict=True):
                program.wait_for(awaited, timeout=30)
                program.wait_quiet(0.05, timeout=30)
                compare(program)
                program.press(*keys)
            assert program.wait(30) == 0
            compare(program)

    return drive


def styled_characters(terminal):
    return [[(char, style) for text, style in row for char in text if char != " "] for row in terminal.snapshot().rows]


def test_vim(drive):
    drive(
        ["vim", "--clean", "a.py"],
        *("line_5", [*":set number", "enter", *"100G", "ctrl+e", "ctrl+e", "ctrl+y", *"ddOhello"]),
        *("hello", ["esc", *":vsplit", "enter", "ctrl+f", *":split", "enter", "G"]),
        *("line_199", [*":wqa", "enter"]),
    )
    assert Path("a.py").read_text().splitlines()[99] == "hello"


def test_less(drive):
    drive(["less", "a.py"], "line_5", ["space", "up", "up", *"/line_150", "enter"], "line_151", "b", "line_140", "q")


def test_nano(drive):
    drive(
        ["nano", "a.py"],
        *("line_5", ["ctrl+k", "pagedown", "pagedown", *"héllo"]),
        *("héllo", ["ctrl+x"]),
        *("Save modified", ["y", "enter"]),
    )
    assert "héllo" in Path("a.py").read_text()


def test_htop(drive):
    drive(["htop", "-d", "100"], "Tasks", ["f2"], "Display options", ["f10"], "Quit", "q")


def test_git_add_patch(drive, need):
    need("git")
    Path("a.py").write_text(SAMPLE)
    subprocess.run("git init -q && git add a.py", shell=True, check=True)
    Path("a.py").write_text(SAMPLE.replace("line_2(", "first(").replace("line_92(", "second("))
    drive(["git", "add", "-p"], "(1/2) Stage", ["y", "enter"], "(2/2) Stage", ["n", "enter"])
    staged = subprocess.check_output(["git", "show", ":a.py"], text=True)
    assert "first(" in staged and "second(" not in staged


def test_python(drive):
    drive(
        [sys.executable, "-q"],
        *(">>> ", [*"print('日' * 100, 6 * 7)", "enter"]),
        *(re.compile(r" 42\n>>>"), [*"1 / 0", "enter"]),
        *(re.compile(r"by zero\n>>>"), ["ctrl+d"]),
    )
