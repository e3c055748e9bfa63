"""What reaches a program through `term`, and what is said back: pastes, Enter, echoes and new lines."""

import re
import sys

import pytest

from support.world import BIN, eventually, program

FUNCTION = "def f(n):\n    if n:\n        return 1\n    return 2\n"
RAW_READER = """
import os, time, tty
tty.setraw(0)
os.write(1, b"ready")
reads = []
while b"q" not in (data := os.read(0, 9999)):
    reads.append((time.monotonic(), data))
    time.sleep(0.1 if data == b"slow" else 0)
open("reads", "w").write(repr(reads))
"""


@pytest.fixture
def term(casper):
    """Starts a program, and gives a function that uses its terminal and returns what is said below the first line."""
    names = []

    def start(command, until, **args):
        names.append(name := casper.said("term", command=command, until=until, wait=60, **args).split()[1])

        def use(**args):
            return casper.said("term", **{"id": name, "wait": 60} | args).partition("\n")[2]

        use.id = name
        return use

    yield start
    for name in names:
        casper.said("term", id=name, close=True)


IPYTHON = f"{BIN}/ipython --no-banner"
PYTHON = f"{sys.executable} -q"


def test_ipython_takes_a_paste_as_it_is_even_as_it_starts(casper, term):
    code = f"{FUNCTION}open('out', 'w').write(In[1]); f(0) * 21"
    ipython = term(IPYTHON, r"Out\[1\]", paste=code, press=["enter", "enter"])
    assert "Out[1]: 42" in ipython(wait=0) and (casper.cwd / "out").read_text() == code
    assert "`paste`" in ipython(type=FUNCTION, wait=0)


def test_vim_does_not_indent_a_paste_and_keys_and_text_go_in_any_order(casper, term):
    vim = term(f"{program('vim')} --clean -c 'set autoindent' a.py", "~")
    vim(type="i", paste=FUNCTION, press=["esc", "text:ggO# top: 1", "esc", "text::x", "enter"], until="never")
    assert (casper.cwd / "a.py").read_text() == f"# top: 1\n{FUNCTION}\n"


def test_a_paste_is_plain_for_a_program_that_did_not_ask(casper, term):
    term("echo ready; cat >out", "ready")(paste="a\r\n\tb\n", press=["ctrl+d"], until="never")
    assert (casper.cwd / "out").read_text() == "a\n\tb\n"


@pytest.mark.parametrize("typing", [{"type": "hello", "press": ["enter", "q"]}, {"type": "hello\n", "press": ["q"]}])
def test_enter_comes_later_in_a_read_of_its_own(casper, term, typing):
    casper.write("raw.py", RAW_READER)
    term(f"{sys.executable} raw.py", "ready")(**typing, until="never")
    (typed_at, text), (entered_at, enter) = eval((casper.cwd / "reads").read_text())
    assert (text, enter) == (b"hello", b"\r") and entered_at > typed_at


def test_enter_waits_for_a_slow_reader(casper, term):
    casper.write("raw.py", RAW_READER)
    term(f"{sys.executable} raw.py", "ready")(press=["text:slow", "enter", "text:b", "enter", "q"], until="never")
    assert [data for _, data in eval((casper.cwd / "reads").read_text())] == [b"slow", b"\r", b"b", b"\r"]


def test_a_line_that_the_kernel_would_cut_is_refused(casper, term):
    reader = term("echo ready; while read -r x; do echo got ${#x}.; done", "ready")
    for long in ({"type": "x" * 5000 + "\n"}, {"paste": "a\n" + "é" * 2048}):
        assert "cuts them at 4095" in casper.failure("term", id=reader.id, **long)
    reader(type="x" * 4000, wait=0)
    assert "4096 bytes" in casper.failure("term", id=reader.id, type="x" * 96)
    assert re.findall(r"got \d+", reader(type="x" * 95 + "\n", until=r"got \d+\.")) == ["got 4095"]
    assert "5000" in term(PYTHON, ">>> ")(type=f"len('{'x' * 5000}')\n", until="5000")


SLOW = 'import time; time.sleep(0.5); print("DONE")'


@pytest.mark.parametrize("repl", [PYTHON, IPYTHON])
def test_until_passes_over_the_echo_of_an_entered_line(term, repl):
    python = term(repl, r">>> |In \[1\]")
    long = f"x = '{'y' * 150}'; {SLOW}"
    for typing in ({"type": f"{SLOW}\n"}, {"type": long, "press": ["enter"]}, {"paste": SLOW, "press": ["enter"]}):
        assert "DONE" in python(**typing, until="DONE", only_new=True).splitlines()
        eventually(lambda: re.search(r"^(>>>|In \[\d+\]:)$", python(wait=0), re.MULTILINE))
    python(paste=SLOW, until="DONE")
    assert "DONE" in python(press=["enter"], until="DONE", only_new=True).splitlines()


def test_a_line_from_the_history_is_an_echo_too(term):
    bash = term("PS1='> ' bash --norc", "> ")
    bash(type="sleep .5; echo FIN\n", until="FIN\n> ")
    assert "FIN" in bash(press=["up", "enter"], until="FIN", only_new=True).splitlines()


def test_an_echo_counts_once_the_wait_is_up_and_a_second_at_once(casper, term):
    assert "not seen" not in term("echo ready; cat >/dev/null", "ready")(type="hello\n", until="hello", wait=1)
    cat = term("echo ready; cat", "ready")
    assert cat(type="hello\n", until="hello", wait=600, only_new=True) == "hello\nhello"
    assert cat(type="again", until="again", wait=600, only_new=True) == "again"
    assert cat(press=["enter"], until="again", wait=600, only_new=True) == "again"
    assert "drawn before" in cat(until="hello", wait=0.1)


def test_with_echo_off_an_answer_that_holds_the_line_ends_the_wait(term):
    prompt = term("stty -echo; echo ready; read word; echo got $word; sleep 900", "ready")
    assert prompt(type="it\n", until="got it", wait=600, only_new=True) == "got it"


def test_only_new_says_whole_lines_once(term):
    python = term(PYTHON, ">>> ", rows=5, cols=20)
    lines = [">>> for n in range(9): print(n, 'x' * 30, end='\\n' * (1 + (n == 4)))", "..."]
    lines += [f"{n} {'x' * 30}" + "\n" * (n == 4) for n in range(9)]
    said = python(type=f"{lines[0][4:]}\n", press=["enter"], until=r"8 x+\n>>> ", only_new=True)
    assert said == "\n".join([*lines, ">>>"])
    assert python(wait=0, only_new=True) == "(nothing new was drawn)"
    assert python(type="12", until="12", only_new=True) == ">>> 12"
    assert python(press=["backspace"], only_new=True) == ">>> 1"


def test_only_new_leaves_out_the_rows_that_a_redraw_passed_over(term):
    bars = term(r"stty -echo; printf 'a 0\nb 0\nc 0\n'; read; printf '\033[3A\033[2C9\n\n\033[2C7\n'; cat", "c 0")
    assert bars(press=["enter"], until="7", only_new=True) == "a 9\nc 7"


def test_only_new_gives_a_full_screen_programs_whole_screen(casper, term):
    vim = term(f"{program('vim')} --clean a; echo back; cat", "~", rows=4)
    assert vim(type="ihi", until="hi", only_new=True).startswith("hi\n~\n~")
    assert vim(press=["esc", "text::x\n"], until="back", only_new=True).startswith("back")


def test_compact_makes_only_new_the_default_and_folds_it(casper, term):
    casper.configure(compact=True)
    reader = term("echo ready; read; yes retrying | head -300; echo end; read; seq 3000; read; echo bye", "ready")
    assert reader(press=["enter"], until="end") == "retrying (repeated 300 times)\nend"
    assert reader(only_new=False, wait=0).startswith("retrying\nretrying\n")
    assert reader(press=["enter"], until="3000").endswith("\n3000\n(earlier lines scrolled off and were not kept)")
    assert reader(press=["enter"], until="never").startswith("bye\n")


def test_a_half_drawn_frame_is_not_reported(term):
    frame = term(r"echo ready; read -s; printf '\033[?2026hTitle\n'; sleep .1; printf 'body\033[?2026l'; cat", "ready")
    assert frame(press=["enter"], until="Title").endswith("Title\nbody")


def test_filler_arguments_are_absent(casper):
    filler = {"id": "", "cwd": "", "type": "", "paste": "", "press": [""], "rows": 0, "cols": 0, "close": False}
    assert "no terminals" in casper.said("term", command="", until="", **filler)
    assert casper.said("term", command="stty size", until="never", wait=60, **filler).split("\n")[1] == "24 80"
    assert casper.call("screen", {"command": "true", "id": "", "rows": 0})["shown"]["rows"] == 16
