"""`casper play`, in tmux."""

import shutil

import pytest
from support.tmux import Tmux
from support.world import REPOSITORY, program

MODES = "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag} #{wrap_flag}"


@pytest.fixture
def tmux(casper):
    """A terminal that must be as it was once the test is over."""
    with Tmux(casper) as tmux:
        tmux.type("stty -g >../modes; echo before-$?", "Enter")
        tmux.wait_for("before-0")
        modes = tmux.run("display", "-p", MODES)
        yield tmux
        tmux.type("stty -g | cmp - ../modes; echo after-$?", "Enter")
        tmux.wait_for("after-0")
        assert tmux.run("display", "-p", MODES) == modes


def test_editing_in_vim_and_staging_a_hunk(casper, tmux):
    program("vim")
    casper.write("a.txt", "".join(f"line {n}\n" for n in range(20)))
    casper.said("shell", command="git init -q; git add .; git -c user.name=n -c user.email=e commit -qm 1")
    tmux.type("casper play screen 'command=vim --clean a.txt'", "Enter")
    tmux.wait_for("line 9")
    tmux.type("Afirst", "Escape")
    tmux.wait_for("line 0first")
    tmux.type("GAlast", "Escape")
    tmux.wait_for("line 19last")
    tmux.type(":x", "Enter")
    tmux.wait_for("exit 0")
    tmux.type("clear; casper play screen 'command=git add -p' rows=25", "Enter")
    tmux.wait_for("(1/2) Stage this hunk")
    tmux.type("y", "Enter")
    tmux.wait_for("(2/2) Stage this hunk")
    tmux.type("n", "Enter")
    tmux.wait_for("exit 0")
    staged = casper.said("shell", command="git diff --cached")
    assert "+line 0first" in staged and "last" not in staged


def test_attaching_to_the_models_terminal(casper, tmux):
    term = casper.said("term", command="echo ready; cat", until="ready", wait=60).split()[1]
    tmux.type(f"casper play screen id={term}", "Enter")
    tmux.wait_for("ready")
    tmux.type("from the person", "Enter")
    tmux.wait_for("person\nfrom the person")
    tmux.press("Escape", "Escape")
    tmux.wait_for("detached")
    assert "from the person" in casper.said("term", id=term, close=True)


def test_a_question_is_a_picker(casper, tmux):
    shutil.copy(REPOSITORY / "examples/todo.lua", casper.plugin(""))
    casper.write("a", "TODO\n")
    tmux.type("casper play todo save=list", "Enter")
    tmux.wait_for("> Yes")
    tmux.press("Down")
    tmux.wait_for("> No")
    tmux.press("Enter")
    tmux.wait_for("not saved")


def test_a_surface_that_fails_leaves_the_terminal_whole(casper, tmux):
    casper.plugin('casper.tool("t", { surface = function() return function() error("boom") end end })')
    tmux.type("casper play t", "Enter")
    tmux.wait_for("failed: ")
    assert "test.lua:1: boom" in tmux.screen().replace("\n", "")


def test_without_a_terminal_it_says_so(casper):
    assert "needs a terminal" in casper.verb("play", "dino", start_new_session=True)["error"]
