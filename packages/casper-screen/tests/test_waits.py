import os
import re
from pathlib import Path

import pytest

from casper_screen import Location, Snapshot, Style, Terminal, WaitError, _terminal, _transcript, spawn


def sh(script, **options):
    return spawn(["sh", "-c", script], **options)


def writing(*outputs, **options):
    """A program that writes each output, with ^ for ESC, and then waits for Enter."""
    for number, output in enumerate(outputs):
        Path(f"output{number}").write_text(output.replace("^", "\x1b"))
    return sh("stty -echo; for file in output?; do cat $file; read x; done", **options)


@pytest.fixture
def patient(monkeypatch):
    """However slow the machine, no frame is given up."""
    monkeypatch.setattr(_terminal, "_FRAME_PATIENCE", 300)


def fails(wait, *arguments, match):
    with pytest.raises(WaitError, match=match):
        wait(*arguments, timeout=0.05)


def take_in(program, text):
    while text not in program.terminal.text():
        assert program.pump(20)


# expect


def test_an_old_prompt_is_not_matched_again():
    with writing(">>> ", "answer\n>>> ") as program:
        assert program.expect(">>> ").before == ""
        fails(program.expect, ">>> ", match="since the last match within 0.05 s")
        program.press("enter")
        assert program.expect(">>> ").before == "answer\n"


def test_matches_that_came_together_are_taken_one_by_one_even_after_the_exit():
    with sh("echo a1 b2 a3") as program:
        program.wait()
    wanted = ["b", re.compile(r"a(\d)"), "a"]
    found = [program.expect(wanted) for _ in range(3)]
    assert [(each.index, each.before, each.match[0]) for each in found] == [
        (1, "", "a1"),
        (0, " ", "b"),
        (1, "2 ", "a3"),
    ]
    with pytest.raises(WaitError, match="exited with status 0"):
        program.expect(wanted, timeout=None)


def test_what_scrolled_off_is_matched():
    with sh("seq 100000", scrollback=0) as program:
        program.wait(60)
        assert program.expect("\n3\n").before == "1\n2"
        assert program.expect("100000").before.split() == [str(n) for n in range(4, 100000)]


@pytest.mark.parametrize(
    ("output", "read"),
    [
        ("a^[31mb^[m^]2;title\ac", "abc"),
        ("a line that   wraps 日本語", "a line that   wraps 日本語"),
        ("0123456789 \rab", "0123456789ab"),  # how readline wraps
        ("gone^[2J^[Hnew", "gone\nnew"),
        ("10%\r20%", "10%\n20%"),
        ("a^[2Cb\tc^[3;2Hd", "a  b    c\n d"),
        ("-^[3b^(0q^(B", "----─"),
        ("^[?1049hfull^[?1049l", "full\n"),
    ],
)
def test_how_output_reads(output, read):
    with writing(output + "$", cols=10) as program:
        assert program.expect("$").before == read


def test_a_prompt_may_end_with_a_move_in_place_of_a_space():
    with writing("In:^[C", "x$") as program:
        program.expect("In: ")
        program.press("enter")
        assert program.expect("$").before == "x"


def test_unmatched_output_is_bounded_and_a_failure_says_so(monkeypatch):
    monkeypatch.setattr(_transcript, "_KEPT", 1000)
    with sh("echo first; seq 5000") as program:
        program.wait()
        fails(program.expect, "first", match="too many to keep")
        found = program.expect("5000")
        assert 990 < len(found.before) <= 2000
        assert found.before == "".join(f"{line}\n" for line in ["first", *range(1, 5000)])[found.dropped :]
        assert program.expect("\n").dropped == 0


@pytest.mark.parametrize("method", ["expect", "wait_for", "wait_gone", "click_on", "find", "find_all"])
def test_a_wrong_type_is_named(method):
    with sh("read x") as program:
        for what in (b"a", re.compile(b"a"), None, 3, ["a", 3], [["a"]]):
            with pytest.raises(TypeError, match="must be a str, a pattern"):
                getattr(program, method)(what)
        with pytest.raises(ValueError, match="empty"):
            getattr(program, method)([])


def test_other_wrong_types_are_named():
    async def coroutine():
        pass

    with sh("read x") as program:
        for call, arguments, why in [
            (program.wait_until, ["text"], "function"),
            (program.wait_until, [coroutine], "plain function"),
            (program.wait_for, ["a", "b"], "timeout is a number"),
            (program.wait_quiet, ["1"], "seconds is a number"),
            (program.wait_quiet, [None], "seconds is a number"),
            (program.type, [b"a"], "must be a str"),
            (program.paste, [b"a"], "must be a str"),
            (program.press, [["a"]], "named by a str"),
            (program.signal, ["TERM"], "a number"),
        ]:
            with pytest.raises(TypeError, match=why):
                call(*arguments)


# The screen


def test_waiting_for_text_to_go():
    with writing("Loading Wait", "\r^[KWait", "\r^[K") as program:
        program.wait_for(["nothing", "Wait"])
        fails(program.wait_gone, "Loading", match="did not stop showing 'Loading'")
        program.press("enter")
        program.wait_gone("Loading")
        program.wait_for("Wait")
        fails(program.wait_gone, ["Loading", re.compile("W.it")], match="did not stop")


def test_waiting_for_a_predicate():
    with sh(r"printf '\033[1mhi'; read x; sleep 0.1; touch made; read x") as program:
        assert program.wait_until(lambda screen: screen.find("hi")).style.bold
        fails(program.wait_until, Path("made").exists, match="did not make exists true")
        program.press("enter")
        assert program.wait_until(Path("made").exists, timeout=None) is True  # though no output tells of it
        with pytest.raises(ZeroDivisionError):
            program.wait_until(lambda: 1 / 0)


def blinking(first, second):
    return sh(f"echo ready; while :; do printf '{first}'; sleep 0.03; printf '{second}'; sleep 0.03; done")


@pytest.mark.parametrize(
    "states",
    [(r"\033[?25l", r"\033[?12l\033[?25h"), (r"\r> \033[7ma\033[mb", r"\r> ab"), (r"\r> █", r"\r>  ")],
    ids=["the terminal's", "a reversed cell", "a block"],
)
def test_quiet_ignores_a_blinking_cursor(states):
    with blinking(*states) as program:
        program.wait_for("ready")
        program.wait_quiet(0.4, timeout=30)
        assert program.status is None


@pytest.mark.parametrize("states", [(r"\r-", r"\r+"), (r"\r\033[7mab\033[m", r"\rab"), ("█", "█"), (r"\ra", r"\ra")])
def test_quiet_does_not_ignore_other_small_changes(states):
    with blinking(*states) as program, pytest.raises(WaitError, match="not quiet"):
        program.wait_for("ready")
        program.wait_quiet(1.5, timeout=1.8)


# Synchronized frames


@pytest.mark.parametrize("wait", ["wait_for", "expect"])
def test_a_wait_returns_with_the_whole_frame(wait, patient):
    with sh(r"printf '\033[?2026hTitle\r\n'; sleep 0.1; printf 'body\033[?2026l'; read x") as program:
        getattr(program, wait)("Title")
        assert program.terminal.text() == "Title\nbody"


def test_the_last_whole_frame_is_seen_while_the_next_is_open(patient):
    with writing("^[?2026hone^[?2026l^[?25;2026h^[2J^[Htwo") as program:
        take_in(program, "two")
        assert program.wait_for("one") and program.expect("one") and program.text() == "one"
        fails(program.expect, "two", match="middle of a synchronized frame")
        fails(program.wait_gone, "one", match="did not stop")
        fails(program.wait_quiet, 0, match="not quiet")
        assert program.wait_until(lambda: program.find("one"), timeout=0)
        program.press("enter")
        assert program.expect("two") and program.text() == "two"  # the exit ends the frame


@pytest.mark.parametrize("then", ["read x", r"while :; do printf '\033[?2026h'; sleep 0.05; done"])
def test_a_frame_that_never_ends_does_not_hang_a_wait(then):
    with sh(rf"printf '\033[?2026hTitle'; {then}") as program:
        assert program.wait_for("Title", timeout=30) and program.expect("Title")
        program.wait_quiet(0.01)


# Locators


def fed(text, cols=12):
    terminal = Terminal(4, cols)
    terminal.feed(text.replace("^", "\x1b").encode())
    return terminal


def test_find_counts_cells_and_gives_the_style_and_link():
    terminal = fed("日e\u0301 ^[1m^]8;;file:///a\aOK^]8;;\a^[m ok\r\nOK")
    first = Location(0, 4, "OK", Style(bold=True), "file:///a")
    assert terminal.find("OK") == terminal.snapshot().find(re.compile("O.")) == first
    assert [place[:3] for place in terminal.find_all(["OK", "ok", "O"])] == [(0, 4, "OK"), (0, 7, "ok"), (1, 0, "OK")]
    assert (terminal.find("no"), terminal.find_all(re.compile("x*"))) == (None, [])


@pytest.mark.parametrize(
    ("output", "what", "place"),
    [
        ("0123456789 wrapped", "9 wrapped", (0, 9)),
        ("0123456789a日本", "a日本", (0, 10)),
        ("a\r\n> ", "> ", (1, 0)),
        ("ab^[44m  \r\nc", re.compile("b$", re.MULTILINE), (0, 1)),
        ("a.c abc", "abc", (0, 4)),
        ("ab\r\ncd", "b\ncd", (0, 1)),
        ("^[?2027h👩\u200d💻x", "x", (0, 2)),
    ],
)
def test_what_find_finds(output, what, place):
    assert fed(output).find(what)[:2] == place


def test_a_snapshot_made_by_hand_can_be_searched():
    made = fed("日x").snapshot()
    assert Snapshot(tuple(map(tuple, made.rows)), 12, made.cursor).find("x").col == 2


def test_click_on_waits_for_the_text_and_for_the_mouse():
    script = r"stty raw -echo; printf '日 Go'; cat go; sleep 0.1; printf '\033[?1000;1006h'; head -c 20 > got"
    os.mkfifo("go")
    with sh(script) as program:
        program.wait_for("Go")
        fails(program.click_on, "Go", match="did not ask for the mouse")
        fails(program.click_on, "Stop", match="did not show 'Stop'")
        Path("go").write_text("")
        assert program.click_on("Go", "ctrl+right")[:2] == (0, 3)
        program.wait()
    assert Path("got").read_bytes() == b"\x1b[<18;4;1M\x1b[<18;4;1m"


def test_click_on_refuses_what_is_ambiguous():
    with writing("^[?1000hOK\n OK") as program:
        program.wait_for(" OK")
        with pytest.raises(WaitError, match=r"2 times, at \(0, 0\), \(1, 1\), which is ambiguous"):
            program.click_on("OK", timeout=None)
