"""Waits on how the screen looks, masks, and what people bring from pexpect."""

import asyncio
import re
import sys

import pytest

from casper_screen import EOF, Region, Terminal, WaitError
from casper_screen._describe import describe

NUMBER = re.compile(r"\d+")


def described(output, mask):
    terminal = Terminal(3, 24)
    terminal.feed(output.replace("^", "\x1b").encode())
    return describe(terminal.snapshot(), mask)


@pytest.mark.parametrize(
    "form", ["{} items", "{:<6}|next", "^[44m{} of 7^[K", "日本 {}", "^]2;page {}\a", "^[3{0[0]}m{0}^[m left"]
)
def test_a_pattern_hides_a_counter_whatever_its_width(form):
    assert described(form.format("1"), [NUMBER]) == described(form.format("250"), [NUMBER])
    assert described(form.format("1"), []) != described(form.format("250"), [])
    assert described(form.format("1") + "\r\nx", NUMBER) != described(form.format("1") + "\r\ny", NUMBER)


def test_a_region_hides_only_its_cells():
    mask = [Region(0, 2, rows=2, cols=2)]
    assert described("ab^[31m12^[mc\r\n  日", mask) == described("ab34c\r\n  56", mask)
    assert "│ab░░c " in described("ab34c", mask)
    assert described("ab34c\r\n\n  1\r", mask) != described("ab34c\r\n\n  2\r", mask)
    with pytest.raises(TypeError, match="a mask holds"):
        described("", [3])


def test_a_region_may_count_from_the_end():
    assert described("a\r\n\n1\r", Region(row=-1)) == described("a\r\n\n2\r", Region(row=2))
    assert described("a", Region(col=-2)) == described("a", Region(col=22))


@pytest.mark.parametrize("form", ["up {}\r\n", "the folder /var/tmp/run-{}\r\n", "^]8;;file:///{}\aa^]8;;\a"])
def test_a_pattern_reaches_the_end_of_a_line_and_past_a_wrap_and_into_a_link(form):
    mask = re.compile(r"(/var/tmp/run-)?\d+$")
    assert described(form.format(1), mask) == described(form.format(250), mask)


def test_what_was_found_can_be_masked():
    terminal = Terminal(3, 24)
    terminal.feed(b"pid 123")
    assert describe(terminal.snapshot(), terminal.find_all(NUMBER)) == described("pid 9", NUMBER)


def test_waiting_for_a_style(spawn):
    program = spawn(["sh", "-c", r"printf 'ok \033[31mo\033[mk\n'; read x; printf '\033[1;31;48;2;1;2;3mok'; read x"])
    program.wait_for("ok ok")
    with pytest.raises(WaitError, match=r"'ok' with fg='red' \(at \(0, 0\) it starts with fg=None"):
        program.wait_style("ok", timeout=0, fg="red")
    program.press("enter")
    assert program.wait_style("ok", fg="red", bold=True, bg="#010203").row == 2
    assert program.wait_style("ok", fg=1, bg=(1, 2, 3)).row == 2
    with pytest.raises(ValueError, match="'pink' is no colour"):
        program.wait_style("ok", fg="pink")
    with pytest.raises(TypeError, match="bold is True or False"):
        program.wait_style("ok", bold="yes")
    with pytest.raises(TypeError, match="not colour"):
        program.wait_style("ok", colour="red")


def test_waiting_for_the_highlighted_row(need, spawn):
    need("fzf")
    fzf = spawn(["sh", "-c", "printf 'apple\\nbanana\\ncherry\\n' | fzf"])
    fzf.wait_style("apple", 30, highlighted=True)
    fzf.wait_style("banana", highlighted=False)
    fzf.press("up")
    fzf.wait_style("banana", highlighted=True)
    fzf.wait_style("apple", highlighted=False)


def test_the_end_of_output_is_one_of_expects_choices(spawn):
    program = spawn(["printf", "one\\ntwo"])
    assert program.expect([EOF, "one"]).index == 1
    end = program.expect(["never", EOF])
    assert (end.index, end.before, end.match[0]) == (1, "\ntwo", "")
    with pytest.raises(WaitError, match="EOF"):
        spawn(["cat"]).expect(EOF, timeout=0.05)


def test_a_password_waits_for_echo_to_go_off(aspawn):
    async def main():
        async with aspawn(["sh", "-c", "printf Password:; read x; stty -echo; read p; echo got ${#p}"]) as program:
            await program.expect("Password:")
            with pytest.raises(WaitError, match="did not turn echo off"):
                await program.wait_no_echo(timeout=0)
            program.press("enter")
            await program.wait_no_echo()
            program.type("secret\r")
            await program.expect(EOF)
            assert "got 6" in program and re.compile(r"got \d") in program and "secret" not in program

    asyncio.run(main())


def test_clicking_on_what_was_found(spawn):
    script = "import os, tty; tty.setraw(0); os.write(1, b'go go\\033[?1000;1006h'); print(os.read(0, 9)[1:])"
    program = spawn([sys.executable, "-c", script])
    program.wait_for("go go")
    with pytest.raises(WaitError, match="ambiguous"):
        program.click_on(program.find_all("go"))
    with pytest.raises(WaitError, match="did not show 'go'"):
        program.click_on(program.find("go")._replace(row=5), timeout=0)
    assert program.click_on(program.find_all("go")[1]).col == 3
    program.wait_for("[<0;4;1M")
