"""`term`, and the person taking over the same terminal."""

import os
import re
import signal
import subprocess
import sys

import pytest

from support.magi import Magi
from support.world import alive, eventually, program


@pytest.fixture
def start(casper):
    """Starts a terminal, and gives its id and screen. They end with a caller that the test owns."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as caller:
        casper.env["CASPER_SESSION"] = f"process:{caller.pid}"
        casper.caller = caller

        def start(command, **args):
            head, _, screen = casper.said("term", command=command, wait=60, **args).partition("\n")
            return re.match(r"term ([a-z0-9]{20,}) ", head)[1], screen

        yield start


def test_a_slow_pattern_is_stopped_and_the_terminal_runs_on(casper, start):
    term, _ = start("echo ready; cat", until="ready")
    assert "nested repetition" in casper.failure("term", id=term, type="a" * 60, until="(a+)+b", wait=60)
    assert " running; " in casper.said("term", id=term, type="more", until="more", wait=60)


def test_stepping_through_pdb(casper, start):
    casper.write("a.py", "x = 6\ny = x * 7\nprint(y)\n")
    term, screen = start(f"{sys.executable} -m pdb a.py", until=r"\(Pdb\) $")
    assert "-> x = 6" in screen
    assert casper.said("term", id=term, type="n", until="n", wait=60).endswith("(Pdb) n")
    assert "-> y = x * 7" in casper.said("term", id=term, press=["enter"], until=r"\(Pdb\)", wait=60)
    said = casper.said("term", id=term, type="p x", press="enter", until=r"\(Pdb\)", wait=60)
    assert said.endswith("(Pdb) p x\n6\n(Pdb)") and " running; 80x24, cursor at row 8, column 7\n" in said
    assert "exited (exit 0)" in casper.said("term", id=term, type="q\n", until="never", wait=60)
    assert "nothing was typed" in casper.failure("term", id=term, type="x")


def test_pdb_under_compact_says_each_step_alone(casper, start):
    casper.configure(compact=True)
    casper.write("a.py", "x = 6\ny = x * 7\nprint(y)\n")
    term, _ = start(f"{sys.executable} -m pdb a.py", until=r"\(Pdb\) $", cols=30)
    said = casper.said("term", id=term, type="n\n", until=r"\(Pdb\) $", wait=60)
    assert said == f"term {term} running\n(Pdb) n\n> {casper.cwd}/a.py(2)<module>()\n-> y = x * 7\n(Pdb)"


def test_a_narrower_terminal_loses_no_text(casper, start):
    term, _ = start("echo 0123456789abcdef; cat", until="f")
    assert "0123456789abcdef" in casper.said("term", id=term, cols=8, only_new=True, wait=0)


def test_the_person_sees_the_programs_palette_and_sends_it_releases(casper, start):
    term, _ = start(r"printf '\033]4;1;#010203\007\033[31mred\033[m\033[>11u'; cat -v", until="red")
    assert casper.call("term", {"id": term})["shown"]["lines"][1][0] == {"text": "red", "rgb": [1, 2, 3]}
    with Magi(casper).open("screen", {"id": term}, rows=5, holds=True) as surface:
        surface.press("a")
        eventually(lambda: surface.tick() or "97" in surface.text)
        assert ":3u" not in surface.text
        surface.press("a", state="up")
        eventually(lambda: surface.tick() or ":3u" in surface.text)


def test_until_sees_only_what_is_drawn_after_the_input(casper, start):
    term, _ = start("printf 'prompt> '; cat", until="prompt> ")
    assert "`until` was not seen" in casper.said("term", id=term, type="x", until="prompt>", wait=0.3)


def test_without_until_it_waits_for_quiet(casper, start):
    assert start("sleep .5; echo late; cat")[1] == "late"


def test_a_full_screen_program(casper, start):
    program("vim")
    term, _ = start("vim --clean a.txt", until="~", rows=6, cols=30)
    assert "hello\n~" in casper.said("term", id=term, type="ihello", until="hello", wait=60)
    assert "exit 0" in casper.said("term", id=term, press=["esc", ":", "x", "enter"], until="never", wait=60)
    assert (casper.cwd / "a.txt").read_text() == "hello\n"


def test_resizing(casper, start):
    term, _ = start("echo ready; read; stty size; cat", until="ready", rows=5)
    assert "7 40" in casper.said("term", id=term, rows=7, cols=40, press=["enter"], until=r"\d \d+", wait=60)


def test_what_scrolls_off_is_kept(casper, start):
    os.mkfifo(casper.cwd / "go")
    term, _ = start("echo ready; read <go; seq 30; echo end; touch printed; cat", until="ready", rows=5)
    (casper.cwd / "go").write_text("\n")
    eventually((casper.cwd / "printed").exists)
    screen = casper.said("term", id=term, until="end", wait=60)
    assert "not seen" not in screen and "not seen" in casper.said("term", id=term, until="end", wait=0.1)
    with open(re.search(r"they are in (.*)\)", screen)[1]) as kept:
        assert kept.read().split()[:26] == [str(n) for n in range(1, 27)]


def test_bad_input_sends_nothing(casper, start):
    term, _ = start("echo ready; cat", until="ready")
    assert "unknown key" in casper.failure("term", id=term, type="lost", press=["zork"])
    assert "not a regular expression" in casper.failure("term", id=term, type="lost", until="(")
    assert "lost" not in casper.said("term", id=term, type="x", until="x")
    assert "not both" in casper.failure("term", id=term, command="cat")
    assert "no such terminal" in casper.failure("term", id="../x")
    assert "no such terminal" in casper.call("term", {"id": term}, env={"CASPER_SESSION": "other"})["said"]
    assert "unknown key" in casper.failure("term", command="touch ran", press=["zork"])
    assert len(casper.said("term").splitlines()) == 1 and not (casper.cwd / "ran").exists()


def test_a_flood_keeps_memory_flat_and_keys_working(casper, start):
    term, _ = start("yes $(printf %070d 0) | head -c 40M; grep VmHWM /proc/$PPID/status >memory; yes", until="0")
    memory = casper.cwd / "memory"
    assert int(eventually(lambda: memory.exists() and memory.read_text(), 120).split()[1]) < 60_000
    assert "SIGINT" in casper.said("term", id=term, press=["ctrl+c"], until="never", wait=60)


@pytest.mark.parametrize("how", ["close", "caller", "holder"])
def test_nothing_outlives_it(casper, start, how):
    term, screen = start("trap '' HUP TERM; setsid sleep 60 & echo $PPID $$ $! .; wait", until=r"\.")
    pids = list(map(int, screen.split()[:3]))
    if how == "close":
        assert f"term {term} closed" in casper.said("term", id=term, close=True)
    elif how == "caller":
        casper.caller.stdin.close()
    else:
        os.kill(pids[0], signal.SIGKILL)
        assert f"term {term} dead" in casper.failure("term", id=term, until="never", wait=30)
    assert eventually(lambda: not any(map(alive, pids)))


def test_a_smaller_viewer_costs_the_model_nothing(casper, start):
    term, screen = start("for i in $(seq 20); do printf '%070d\\n' $i; done; printf end; cat", until="end")
    with Magi(casper).open("screen", {"id": term}, rows=3, cols=10) as surface:
        assert surface.rows == ["0" * 10, "0" * 10, "end"] and surface.cursor == {"row": 2, "col": 3}
    assert casper.said("term", id=term).partition("\n")[2].startswith(screen)


def test_a_full_screen_program_takes_the_persons_size_for_a_while(casper, start):
    term, _ = start(r"printf '\033[?1049hready'; while read; do stty size; done", until="ready")
    with Magi(casper).open("screen", {"id": term}, rows=5, cols=30) as surface:
        surface.press("enter")
        eventually(lambda: surface.tick() or "5 30" in surface.text)
    eventually(lambda: "80x24" in casper.said("term", id=term))


def test_the_cap(casper, start):
    for _ in range(16):
        start("echo .; cat", until=r"\.")
    assert "16 terminals are running" in casper.failure("term", command="cat")


def test_the_person_types_a_password_and_hands_the_terminal_back(casper, start):
    term, _ = start(
        "read -rsp 'Password: ' p; echo got ${#p}; read -r next; echo ${#next} $(stty size); cat", until="word: "
    )
    session = casper.env.pop("CASPER_SESSION")

    def use(surface):
        assert surface.rows[0].rstrip() == "Password:"
        surface.press(*"hunter2", "enter")
        eventually(lambda: surface.tick() or "got 7" in surface.text)
        surface.press("esc", "esc")

    said = Magi(casper).call("screen", {"id": term}, use=use)["said"]
    assert said == f"the person detached; term {term} still runs\nPassword: got 7"
    casper.env["CASPER_SESSION"] = session
    assert "2 24 80" in casper.said("term", id=term, type="ab\n", until=r"\d \d+ \d+", wait=60)
    assert not any(b"hunter2" in file.read_bytes() for file in casper.root.rglob("*") if file.is_file())
    assert "no such terminal" in casper.failure("screen", id="../x")
