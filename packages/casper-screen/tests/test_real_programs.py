"""Real programs. Under `drive`, tmux must at each stop make the same screen of the same bytes."""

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


def test_neovim_sees_the_same_screen(need, spawn):
    """It scrolls a split with side margins where it can, which tmux 3.3 lacks. So it is asked what it has drawn."""
    need("nvim")
    Path("a.py").write_text(SAMPLE)
    rows = "map(range(1, &lines), {_, r -> join(map(range(1, &columns), {_, c -> screenstring(r, c)}), '')})"
    nvim = spawn(["nvim", "--clean", f"+nnoremap Q <Cmd>call writefile({rows} + ['end'], 'drawn')<CR>", "a.py"])
    nvim.wait_for("line_5", 30)
    for keys in ([*":vsplit", "enter", *"100G"], ["ctrl+e"], ["ctrl+e"], ["ctrl+y"], [*"ddOhello", "esc"]):
        nvim.press(*keys)
        nvim.wait_quiet(0.05, 30)
    nvim.wait_for("hello", 30)
    nvim.press("Q")
    nvim.wait_until(lambda: Path("drawn").exists() and Path("drawn").read_text().endswith("end\n"), 30)
    drawn = [line.rstrip() for line in Path("drawn").read_text().splitlines()[:22]]
    nvim.wait_until(lambda screen: screen.lines()[:22] == drawn, 30)
    nvim.press(*":wqa", "enter")
    assert (nvim.wait(30), Path("a.py").read_text().splitlines()[99]) == (0, "hello")


def test_neovim_tells_modified_keys_apart_and_hears_of_the_focus(need, spawn):
    need("nvim")
    maps = ["nnoremap <S-CR> ishifted<Esc>", "au FocusLost * call setline(2, 'away')", "set mouse=a"]
    nvim = spawn(["nvim", "--clean", *(f"+{command}" for command in maps), "a.txt"])
    nvim.wait_for("a.txt", 30)
    nvim.wait_until(lambda: nvim.terminal.encode_key("shift+enter") != b"\r" and nvim.terminal.encode_focus(), 30)
    nvim.press("shift+enter")
    nvim.wait_for("shifted")
    nvim.focus(False)
    nvim.click_on("way")
    nvim.wait_until(lambda screen: screen.cursor[:2] == (1, 1))


def test_fzf(need, spawn):
    need("fzf")
    fzf = spawn(["sh", "-c", "printf 'apple\\nbanana\\ncherry\\nmango\\n' | fzf --multi > chosen"])
    fzf.wait_for("4/4", 30)
    fzf.type("an")
    fzf.wait_for("2/4")
    fzf.wait_gone(["apple", "cherry"])
    assert fzf.find("ango").style != fzf.find("go").style  # what matched stands out
    fzf.click_on("banana", "right")
    fzf.wait_for("(1)")
    fzf.press("enter")
    assert (fzf.wait(), Path("chosen").read_text()) == (0, "banana\n")


def test_ipython(spawn):
    ipython = spawn([sys.executable, "-m", "IPython", "--no-banner", "--no-confirm-exit"])
    ipython.expect("In [1]: ", 60)
    ipython.type("print(*range(100), sep='\\n'); 6 * 7\r")
    assert "\n1\n2\n3\n" in ipython.expect("Out[1]: 42", 30).before
    ipython.expect("In [2]: ", 30)
    assert ipython.find("In [2]").style.fg is not None
    ipython.type("1 / 0\r")
    assert ipython.expect(["Out[2]", re.compile(r"\w+Error")], 30).match[0] == "ZeroDivisionError"
    ipython.expect("In [3]: ", 30)
    ipython.type("exit\r")
    assert ipython.wait(30) == 0


FORM = """
from textual.app import App
from textual.widgets import Input, Static

class Form(App):
    def compose(self):
        yield Input(placeholder="Your name")
        yield Static("[link='https://example.com']Help[/link]")

    def on_key(self, event):
        if event.key == "shift+enter":
            self.copy_to_clipboard(self.query_one(Input).value)

    def on_app_blur(self):
        self.query_one(Static).update("Come back")

Form().run()
"""


def test_textual(spawn):
    app = spawn([sys.executable, "-c", FORM])
    app.wait_for("our name", 60)
    assert app.wait_until(lambda screen: screen.find("Help")).link == "https://example.com"
    app.press("Z", "o", "ë")
    app.wait_for("Zoë")
    app.wait_quiet(1.2, timeout=30)  # its cursor blinks twice a second
    app.press("shift+enter")
    assert app.wait_until(lambda: app.clipboard) == "Zoë"
    app.focus(False)
    app.wait_for("Come back")
    app.press("ctrl+q")
    assert app.wait(30) == 0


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
