"""host() is tested from outside: it runs on one of our own terminals."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from casper_screen import Style, Terminal, host, spawn
from casper_screen._events import Decoder
from casper_screen._paint import Painter

SURFACE = """
import json, os, sys
from casper_screen import host

log = open("frames", "w", buffering=1)
ticks = 0

def surface(frame):
    global ticks
    ticks += frame["event"] == "tick"
    print(json.dumps(frame), file=log)
    if frame.get("key") == "q" or ticks == 5:
        return {"event": "done", "answered": "finished"}
    if frame.get("key") == "!":
        raise RuntimeError("broken")
    return {"event": "draw", "lines": [[{"role": "error", "text": f"pid {os.getpid()} ."}]]}

print("answered", host(surface, **json.loads(sys.argv[1])))
"""


def hosting(redirect="", **options):
    """A shell command that hosts the surface, and says afterwards whether the tty's settings are as they were."""
    Path("surface.py").write_text(SURFACE)
    python = shlex.join([sys.executable, "surface.py", json.dumps({"rows": 3} | options)])
    return (
        f'echo before; was=$(stty -g); {python} {redirect}; echo "status $?"; [ $was = $(stty -g) ] && echo intact; cat'
    )


def hosted(redirect="", **options):
    return spawn(["sh", "-c", hosting(redirect, **options)], rows=40, cols=100)


def frames():
    return [json.loads(line) for line in Path("frames").read_text().splitlines()]


def assert_restored(program):
    program.wait_for("intact")
    terminal = program.terminal
    assert terminal.lines()[0] == "before"
    assert terminal.cursor.visible and not terminal.alternate
    assert (terminal.encode_mouse("press", 0, 0), terminal.encode_key("a")) == (b"", b"a")
    assert terminal.feed(b"\x1b[?7$p") == b"\x1b[?7;1$y"


def key(name, state="down"):
    return {"event": "key", "key": name, "state": state}


def mouse(kind, row, col, **more):
    return {"event": "mouse", "kind": kind, "row": row, "col": col, **more}


def test_a_whole_session(eventually):
    with hosted(args={"a": 1}) as program:
        program.wait_for("pid")
        assert program.snapshot().style_at(0, 0) == Style(fg=1)
        program.press("ctrl+c", "esc")
        eventually(lambda: len(frames()) == 5)
        program.mouse("press", 2, 5)
        program.mouse("release", 9, 5)
        program.mouse("press", 9, 5)
        eventually(lambda: len(frames()) == 7)
        program.resize(2, 50)
        eventually(lambda: len(frames()) == 8)
        program.resize(40, 100)
        eventually(lambda: len(frames()) == 9)
        program.press("q")
        assert_restored(program)
        assert "answered finished\nstatus 0" in program.text()
    assert frames() == [
        {"event": "open", "rows": 3, "cols": 100, "holds": True, "args": {"a": 1}},
        *(key("ctrl+c"), key("ctrl+c", "up"), key("esc"), key("esc", "up")),
        *(mouse("press", 2, 5, button="left"), mouse("release", 2, 5, button="left")),
        {"event": "resize", "rows": 2, "cols": 50, "holds": True},
        {"event": "resize", "rows": 3, "cols": 100, "holds": True},
        key("q"),
    ]


def test_ticks_and_the_whole_terminal():
    with hosted(rows=None, tick=5) as program:
        assert_restored(program)
    assert (frames()[0]["rows"], frames()[1:]) == (40, [{"event": "tick"}] * 5)


def test_redirected_streams_leave_the_terminal_to_be_found():
    with hosted("< /dev/null > out") as program:
        program.wait_for("pid")
        program.press("q")
        assert_restored(program)
    assert Path("out").read_text() == "answered finished\n"


def test_no_terminal_at_all():
    hosting()
    command = [sys.executable, "surface.py", '{"rows": 1}']
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, start_new_session=True)
    assert "OSError: there is no terminal" in ran.stderr


def test_an_exception_restores_the_terminal():
    with hosted() as program:
        program.wait_for("pid")
        program.press("!")
        assert_restored(program)
        assert "RuntimeError: broken" in program.text()
    assert frames()[-1] == {"event": "close"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_restores_the_terminal_and_takes_its_course(number):
    with hosted() as program:
        program.wait_for(" .")
        os.kill(int(program.text().split()[1]), number)
        assert_restored(program)
        assert f"status {128 + number}" in program.text()
    assert frames()[-1] == {"event": "close"}


def test_a_terminal_that_goes_away_closes_the_surface(tmux, eventually):
    tmux("new-session", "-d", "trap '' HUP; " + hosting("> out"))
    eventually(lambda: "pid" in tmux("capture-pane", "-p"))
    tmux("kill-server")
    eventually(lambda: Path("out").read_text() == "answered None\n")
    assert frames()[-1] == {"event": "close"}


def test_releases_are_asked_for_where_the_terminal_has_them(eventually):
    output = bytearray()

    def written(sequence):
        output.extend(program.pump())
        return sequence in output

    with hosted() as program:
        eventually(lambda: written(b"\x1b[?u"))
        program.send(b"\x1b[?0u")
        eventually(lambda: written(b"\x1b[>31u"))
        program.send(b"\x1b[32;1:3uq")
        eventually(lambda: written(b"\x1b[<u"))
    assert frames()[-3]["holds"] is True
    assert frames()[-2] == key("space", "up")


def test_under_tmux(tmux, eventually):
    tmux("new-session", "-d", "-x", "60", "-y", "10", hosting())
    eventually(lambda: "pid" in tmux("capture-pane", "-p"))
    tmux("send-keys", "Up", "F5", "M-x", "C-a", "BTab", "Home", "é", "Escape", "Escape")
    eventually(lambda: len(frames()) == 10)
    tmux("send-keys", "q")
    eventually(lambda: "intact" in tmux("capture-pane", "-p"))
    assert " ".join(frame["key"] for frame in frames()[1:]) == "up f5 alt+x ctrl+a backtab home é esc esc q"
    assert tmux("display", "-p", "#{alternate_on}#{mouse_any_flag}#{cursor_flag}#{wrap_flag}") == "0011\n"


@pytest.mark.parametrize("options", [{"rows": -1}, {"rows": 1, "tick": -1}])
def test_bad_arguments(options):
    with pytest.raises(ValueError, match="must be 0 or more"):
        host(print, **options)


def decoded(data, step):
    decoder = Decoder()
    return [*(f for at in range(0, len(data), step) for f in decoder.feed(data[at : at + step])), *decoder.flush()]


@pytest.mark.parametrize("step", [1, 1000])
@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ("a 日\r", [key("a"), key("space"), key("日"), key("enter")]),
        ("\x1b\x1b", [key("esc"), key("esc")]),
        ("\x1b\x1b[A", [key("esc"), key("up")]),
        ("\x1b[", [key("alt+[")]),
        ("\x1b[1;2A\x1b[4~\x1b[[A", [key("up"), key("end"), key("f1")]),
        ("\x1b[200~hi\x1b[201~\x1b[I\x1b[1;", [key("h"), key("i")]),
        ("\x1b[97u\x1b[97;1:2u\x1b[97;1:3u", [key("a"), key("a", "repeat"), key("a", "up")]),
        ("\x1b[57441;2u\x1b[97:65;2;65u\x1b[49:33;2:3u", [key("A"), key("!", "up")]),
        ("\x1b[99;133u\x1b[27u\x1b[9;2u\x1b[57414u", [key("ctrl+c"), key("esc"), key("backtab"), key("enter")]),
        ("\x1b[1;1:3A\x1b[3;5:2~\x1b[0;;229u", [key("up", "up"), key("ctrl+delete", "repeat"), key("å")]),
        ("\x1b[9999999u\x1b[55296u", []),
        ("\x1b[<34;3;2M\x1b[<35;3;2M", [mouse("drag", 1, 2, button="right"), mouse("moved", 1, 2)]),
        ("\x1b[<64;1;1M\x1b[<66;1;1M\x1b[<81;1;1M", [mouse("scroll_up", 0, 0), mouse("scroll_down", 0, 0)]),
        ('\x1b[M #"\x1b[M##"', [mouse("press", 1, 2, button="left"), mouse("release", 1, 2, button="left")]),
    ],
)
def test_decoding(sent, expected, step):
    assert decoded(sent.encode(), step) == expected


def test_keys_come_back_as_they_were_sent():
    special = [
        "up",
        "down",
        "left",
        "right",
        "home",
        "end",
        "insert",
        "delete",
        "pageup",
        "pagedown",
        "f1",
        "f3",
        "f12",
    ]
    names = [prefix + name for name in [*special, "a", "]", "space"] for prefix in ("", "ctrl+", "alt+", "ctrl+alt+")]
    names += ["enter", "tab", "backtab", "backspace", "alt+backspace", "ctrl+h"]
    assert decoded(b"".join(map(Terminal().encode_key, names)), 7) == [key(name) for name in names]


def test_only_changed_rows_are_painted():
    terminal, painter = Terminal(3, 5), Painter(2, 5, colour=True)
    first = [[{"text": "12345", "rgb": [1, 2, 3], "bg": [4, 5, 6]}], [{"text": "long"}], [{"text": "extra"}]]
    terminal.feed(painter.paint({"lines": first}).encode())
    second = {"lines": [first[0], [{"text": "\x1b"}, {"text": "a日本語"}]], "cursor": {"row": 1, "col": 2}}
    update = painter.paint(second)
    terminal.feed(update.encode())
    assert "12345" not in update and painter.paint(second) == ""
    assert (terminal.lines(), terminal.cursor) == (["12345", " a日", ""], (1, 2, True))
    assert terminal.snapshot().style_at(0, 4) == Style(fg=(1, 2, 3), bg=(4, 5, 6))


def test_no_color(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    with hosted() as program:
        program.wait_for("pid")
        assert program.snapshot().style_at(0, 0) == Style()
