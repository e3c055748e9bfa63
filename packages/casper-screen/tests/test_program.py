import errno
import json
import os
import re
import select
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from casper_screen import WaitError, spawn

# A program, a child that ignores HUP and TERM, and an orphan of the same kind in a session of its own.
STUBBORN = """
trap '' HUP TERM
sleep 300 & child=$!
orphan=$(setsid sh -c 'sleep 300 >/dev/null 2>&1 & echo $!')
echo pids $PPID $$ $child $orphan end
wait
"""


def sh(script, **options):
    return spawn(["sh", "-c", script], **options)


def pids_of(program):
    return program.wait_for(re.compile(r"pids (.*) end"))[1].split()


def alive(pids):
    def running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    return [pid for pid in pids if running(pid)]


def test_the_screen_and_status_outlast_the_program():
    with sh("seq 5000; exit 3") as program:
        assert program.wait() == 3
    assert (program.lines()[-2], program.status, program.wait()) == ("5000", 3, 3)
    assert len(program.lines(scrollback=True)) == 2024
    with pytest.raises(ValueError, match="closed"):
        program.type("a")


def test_a_signal_is_a_negative_status():
    with spawn(["sleep", "300"]) as program:
        program.press("ctrl+c")
        assert program.wait() == -signal.SIGINT


def test_a_signal_can_be_sent():
    with sh("trap 'echo heard' USR1; echo ready; while :; do sleep 0.02; done") as program:
        program.wait_for("ready")
        with pytest.raises(ValueError, match="999 is not a signal"):
            program.signal(999)
        program.signal(signal.SIGUSR1)
        program.wait_for("heard")
        program.signal(signal.SIGTERM)
        assert program.wait() == -signal.SIGTERM
        program.signal(signal.SIGTERM)


def test_term_is_set_and_recorded():
    with sh("echo $TERM", term="vt100", record="a.cast") as program:
        assert (program.wait(), program.text()) == (0, "vt100")
    assert '"TERM": "vt100"' in Path("a.cast").read_text()


def test_a_position_query_is_answered():
    with spawn(["bash", "-c", r"printf '\033[6n'; read -rsd R p; echo ok"]) as program:
        assert program.wait() == 0
        assert program.text().endswith("ok")


def test_each_key_moves_less_one_line(need):
    need("less")
    with sh("seq 500 | less") as less:
        less.wait_for("23\n:")
        for key, top in (("down", 2), ("j", 3)):
            less.press(key)
            less.wait_for(f"{top + 22}\n:")
            assert less.lines()[0] == str(top)


def test_the_environment(monkeypatch):
    monkeypatch.setenv("COLUMNS", "7")
    monkeypatch.setenv("TERM", "dumb")
    with sh('echo "$TERM $COLORTERM [$COLUMNS] $0"; stty size', rows=5, cols=50) as program:
        program.wait()
        assert program.text() == "xterm-256color truecolor [] sh\n5 50"
    with spawn(["env"], env={"A": "é b"}) as program:
        program.wait()
        assert sorted(program.text().split("\n")) == ["A=é b", "COLORTERM=truecolor", "TERM=xterm-256color"]


def test_lookup_follows_env_and_cwd(tmp_path):
    script = tmp_path / "my bin" / "greet"
    script.parent.mkdir()
    script.write_text("#!/bin/sh\necho hello\n")
    script.chmod(0o755)
    for argv, options in ((["greet"], {"env": {"PATH": str(script.parent)}}), (["./greet"], {"cwd": script.parent})):
        with spawn(argv, **options) as program:
            assert (program.wait(), program.text()) == (0, "hello")


@pytest.mark.parametrize(
    ("argv", "cwd", "number", "name"),
    [
        (["true"], "nowhere", errno.ENOENT, "nowhere"),
        (["no-such-program"], None, errno.ENOENT, "no-such-program"),
        (["./plain"], None, errno.EACCES, "./plain"),
        (["./junk"], None, errno.ENOEXEC, "./junk"),
    ],
)
def test_a_failure_to_start_names_its_cause_and_leaks_nothing(argv, cwd, number, name):
    Path("plain").touch()
    Path("junk").touch(0o755)
    before = os.listdir("/proc/self/fd")
    with pytest.raises(OSError) as raised:
        spawn(argv, cwd=cwd, record="a.cast")
    assert (raised.value.errno, raised.value.filename) == (number, name)
    assert os.listdir("/proc/self/fd") == before


@pytest.mark.parametrize(
    ("argv", "env", "why"),
    [("ls -l", None, "list of words"), ([], None, "program"), (["a\0"], None, "NUL"), (["ls"], {"a=b": ""}, "'='")],
)
def test_bad_arguments(argv, env, why):
    with pytest.raises((TypeError, ValueError), match=why):
        spawn(argv, env=env)


def test_no_ignored_signal_or_descriptor_is_inherited():
    previous = signal.signal(signal.SIGQUIT, signal.SIG_IGN)
    try:
        with sh("sleep 300"), sh("grep -E 'Sig(Ign|Blk)' /proc/$$/status; ls /proc/$$/fd; true") as program:
            program.wait()
    finally:
        signal.signal(signal.SIGQUIT, previous)
    label, ignored, *descriptors = program.text().split()[2:]
    # 32 and 33 are glibc's own. Its posix_spawn, which make uses, ignores them, and no program may set them back.
    assert (label, int(ignored, 16) & ~(0b11 << 31), descriptors) == ("SigIgn:", 0, ["0", "1", "2"])


def test_a_timeout_shows_the_screen():
    with sh("echo only this; sleep 300") as program:
        program.wait_for("this")
        with pytest.raises(TimeoutError, match=r"(?s)did not show 'that' within 0.05 s.*only this"):
            program.wait_for("that", timeout=0.05)
        with pytest.raises(WaitError, match=r"(?s)still running.*only this"):
            program.wait(timeout=0)


def test_waiting_ends_when_the_program_does():
    with sh("echo oops; exit 2") as program, pytest.raises(WaitError, match=r"(?s)exited with status 2.*oops"):
        program.wait_for("never", timeout=None)


def test_what_wait_for_finds():
    with sh("echo first; seq 9; echo a-long-wrapped-word; printf '日> '; read x", rows=4, cols=10) as program:
        assert program.wait_for("日> ")[0] == "日> "
        assert program.wait_for(re.compile(r"long-(\w+)-word"))[1] == "wrapped"
        assert program.wait_for("first", scrollback=True)


def test_waiting_for_quiet():
    with sh("echo a; read x; exec yes") as program:
        program.wait_for("a")
        program.wait_quiet(0.05)
        program.press("enter")
        with pytest.raises(WaitError, match="not quiet for 20 s"):
            program.wait_quiet(20, timeout=0.1)


def test_input_of_every_kind_arrives():
    script = r"stty raw -echo; printf '\033[?1;1000;1006;2004hready'; head -c 37 > got"
    with sh(script) as program:
        program.wait_for("ready")
        with pytest.raises(ValueError, match="nope"):
            program.press("a", "nope")
        program.type("é")
        program.press("up")
        program.paste("p")
        program.click(1, 2)
        program.send(b"\xff")
        program.wait()
    assert Path("got").read_bytes() == b"\xc3\xa9\x1bOA\x1b[200~p\x1b[201~\x1b[<0;3;2M\x1b[<0;3;2m\xff"


def test_input_never_blocks_and_is_never_lost():
    os.mkfifo("go")
    with sh("stty raw -echo; echo ready; cat go; head -c 500000 | wc -c") as program:
        program.wait_for("ready")
        program.type("x" * 500_000)
        Path("go").write_text("")
        program.wait_for("500000", timeout=60)


def test_resize_reaches_the_program():
    with sh("trap 'stty size' WINCH; echo ready; while :; do sleep 0.02; done") as program:
        program.wait_for("ready")
        program.resize(10, 40)
        program.wait_for("10 40")
        assert len(program.lines()) == 10


@pytest.mark.parametrize("flood", ["yes", r"yes $(printf '\033[2J\033[5n')"])
def test_a_flood_does_not_starve_keys(flood):
    with sh(f"stty -echo; exec {flood}") as program:
        assert program.pump(20)
        assert all(len(program.pump()) < 1 << 21 for _ in range(5))
        program.press("ctrl+c")
        assert program.wait(60) == -signal.SIGINT


def test_fileno_tells_of_output_and_of_the_exit():
    with sh("trap '' HUP; sleep 300 & echo hi; read x") as program:
        while program.terminal.text() != "hi":
            assert select.select([program], [], [], 20)[0]
            program.pump()
        program.press("enter")
        while program.status is None:  # though the child still holds the pty
            assert select.select([program], [], [], 20)[0]
            program.pump()


def test_a_program_that_closes_its_terminal_can_be_waited_for():
    os.mkfifo("go")
    with sh("exec <&- >&- 2>&-; read x < go; exit 4") as program:
        program.wait_until(lambda: program._connection.child.hung_up)
        Path("go").write_text("")
        assert program.wait() == 4
        program.type("nobody reads this")


def test_recording():
    with sh(r"stty -echo; printf '\303'; read x; printf '\251.\n'; read x", record="a.cast") as program:
        assert program.pump(20) == b"\303"
        program.press("enter")
        program.wait_for("é.")
        program.resize(5, 20)
        program.type("secret\n")
        program.wait()
    header, *events = map(json.loads, Path("a.cast").read_text().splitlines())
    assert (header["version"], header["width"], header["height"]) == (2, 80, 24)
    assert "".join(text for _, kind, text in events if kind == "o") == "é.\r\n"
    assert [event[1:] for event in events if event[1] != "o"] == [["r", "20x5"]]


def test_close_leaves_no_process_or_descriptor():
    before = os.listdir("/proc/self/fd")
    with sh(STUBBORN, record="a.cast") as program:
        pids = pids_of(program)
        assert len(alive(pids)) == 4
    assert (alive(pids), program.status) == ([], -signal.SIGKILL)
    assert os.listdir("/proc/self/fd") == before
    program.close()


def test_orphans_are_adopted_without_the_short_cut_to_ctypes():
    code = """if True:
        import ctypes, _ctypes, os
        from casper_screen._keeper import adopt_orphans
        del _ctypes.dlsym
        adopt_orphans()
        os.system("sleep 0.1 &")
        os.wait()
    """
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_close_hangs_up_first():
    with spawn(["sleep", "300"]) as program:
        assert not os.get_inheritable(program._connection.child._pty)
    assert program.status == -signal.SIGHUP


def test_backspace_erases_a_whole_character():
    with sh("head -n 1 > got") as program:
        program.press("a", "é", "backspace", "enter")
        program.wait()
    assert Path("got").read_bytes() == b"a\n"


def test_a_dropped_program_is_closed():
    pids = pids_of(sh(STUBBORN))
    assert alive(pids) == []


@pytest.mark.parametrize("then", ["", "os.fork() or sys.stdin.read()"], ids=["alone", "with a fork that lives on"])
def test_nothing_outlives_a_killed_host(then, eventually):
    code = f"""if True:
        import os, re, sys
        from casper_screen import spawn
        program = spawn(["sh", "-c", sys.argv[1]])
        pids = program.wait_for(re.compile("pids (.*) end"))[1]
        {then}
        print(pids, flush=True)
        sys.stdin.read()
    """
    with subprocess.Popen(
        [sys.executable, "-c", code, STUBBORN], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as host:
        pids = host.stdout.readline().decode().split()
        assert len(alive(pids)) == 4
        host.kill()
        eventually(lambda: not alive(pids))


@pytest.mark.filterwarnings("error")
def test_a_program_outlives_the_thread_that_started_it():
    started = []
    thread = threading.Thread(target=lambda: started.append(sh("read x; echo still here")))
    thread.start()
    thread.join()
    with started[0] as program:
        program.press("enter")
        assert (program.wait(), program.text()) == (0, "\nstill here")
