"""`casper play`, in tmux."""

import shutil

import pytest

from support.tmux import Screen
from support.world import REPOSITORY, program

MODES = "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag} #{wrap_flag}"


@pytest.fixture
def screen(casper):
    """A terminal that must be as it was once the test is over."""
    with Screen(casper, ["bash", "--norc", "--noprofile"]) as screen:
        screen.prompt("stty -g >../modes; echo before-$?")
        screen.wait("before-0")
        modes = screen.tmux("display", "-p", MODES)
        yield screen
        screen.prompt("stty -g | cmp - ../modes; echo after-$?")
        screen.wait("after-0")
        assert screen.tmux("display", "-p", MODES) == modes


def test_editing_in_vim_and_staging_a_hunk(casper, screen):
    program("vim")
    casper.write("a.txt", "".join(f"line {n}\n" for n in range(20)))
    casper.said("shell", command="git init -q; git add .; git -c user.name=n -c user.email=e commit -qm 1")
    screen.prompt("casper play screen 'command=vim --clean a.txt'")
    screen.wait("line 9")
    for keys, line in (("Afirst", "line 0first"), ("GAlast", "line 19last")):
        screen.type(keys)
        screen.wait(line)
        screen.press("Escape")
        screen.wait(gone=["INSERT"])  # or the next key would read as alt+
    screen.prompt(":x")
    screen.wait("exit 0")
    screen.prompt("clear; casper play screen 'command=git add -p' rows=25")
    screen.wait("(1/2) Stage this hunk")
    screen.prompt("y")
    screen.wait("(2/2) Stage this hunk")
    screen.prompt("n")
    screen.wait("exit 0")
    staged = casper.said("shell", command="git diff --cached")
    assert "+line 0first" in staged and "last" not in staged


def test_attaching_to_the_models_terminal(casper, screen):
    term = casper.said("term", command="echo ready; cat", until="ready", wait=60).split()[1]
    screen.prompt(f"casper play screen id={term}")
    screen.wait("ready")
    screen.prompt("from the person")
    screen.wait("person\nfrom the person")
    screen.press("Escape", "Escape")
    screen.wait("detached")
    assert "from the person" in casper.said("term", id=term, close=True)


def test_a_question_is_a_picker(casper, screen):
    shutil.copy(REPOSITORY / "examples/todo.lua", casper.plugin(""))
    casper.write("a", "TODO\n")
    screen.prompt("casper play todo save=list")
    screen.wait("> Yes")
    screen.press("Down")
    screen.wait("> No")
    screen.press("Enter")
    screen.wait("not saved")


def test_a_surface_that_fails_leaves_the_terminal_whole(casper, screen):
    casper.plugin('casper.tool("t", { surface = function() return function() error("boom") end end })')
    screen.prompt("casper play t")
    screen.wait("failed: ")
    assert "test.lua:1: boom" in screen.text("-J")


def test_without_a_terminal_it_says_so(casper):
    assert "needs a terminal" in casper.verb("play", "dino", start_new_session=True)["error"]
