from pathlib import Path

import pytest

from casper_screen._command import main


@pytest.fixture
def run(capfd):
    def run(*argv):
        try:
            status = main(argv)
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


def test_it_prints_the_screen(run):
    assert run("--rows", "3", "--cols", "4", "--", "printf", r"a\033[31mbcdef") == (0, "abcd\nef\n", "")


def test_steps_run_in_order(run):
    script = 'printf "name? "; read a; printf "more? "; read b; echo "<$a|$b>"; exit 5'
    steps = ["--until", "name?", "--svg", "a.svg", "--type", "x y", "--press", "z enter", "--match", r"^more\?"]
    steps += ["--paste", "p\n", "--wait"]
    assert run(*steps, "--", "sh", "-c", script) == (5, "name? x yz\nmore? p\n<x yz|p>\n", "")
    assert "more? p" in Path("a.svg").read_text()


def test_the_commands_own_flags_are_left_to_it(run):
    assert run("--", "echo", "--type", "--", "--wait")[1] == "--type -- --wait\n"


def test_input_can_come_first(run):
    assert run("--type=-n", "--press", "enter ctrl+d", "--wait", "--", "wc", "-c")[1] == "-n\n3\n"


def test_scrollback(run):
    assert run("--rows", "2", "--scrollback", "--wait", "--", "seq", "4")[1] == "1\n2\n3\n4\n"


def test_a_failed_wait_still_prints_the_screen(run):
    status, out, err = run("--until", "never", "--", "echo", "hi")
    assert (status, out, err) == (1, "hi\n", "casper-screen: echo exited with status 0 without showing 'never'\n")


@pytest.mark.parametrize(
    ("argv", "status", "why"),
    [
        ([], 2, "name the program"),
        (["--press", "nope", "--", "true"], 2, "unknown key 'nope'"),
        (["--match", "(", "--", "true"], 2, "not a regular expression"),
        (["--timeout", "soon", "--", "true"], 2, "not a number of seconds"),
        (["--click", "3", "--", "true"], 2, "two numbers"),
        (["--rows", "0", "--", "true"], 2, "rows must be"),
        (["--cwd", "nowhere", "--", "true"], 1, "nowhere: No such file"),
        (["--svg", "nowhere/a.svg", "--", "true"], 1, "nowhere/a.svg: No such file"),
        (["--", "no-such-program"], 127, "no-such-program: No such file"),
        (["--", "/"], 126, "Permission denied"),
    ],
)
def test_errors(run, argv, status, why):
    ran = run(*argv)
    assert ran[0] == status and why in ran[2]
