"""The server as a process: side by side calls, crashes, endings and rude clients."""

import json
import os
import signal
import socket
from pathlib import Path

import pytest

from support.mcp_wire import Wire, call, cancel, children, request, resident_kib, text
from support.world import alive, eventually, pid_in

STUBBORN = "trap '' TERM; setsid sleep 300 & echo $! > pid; wait"
# Stops a change as it is about to replace f1, and goes on at the next signal.
HOLD_AT_F1 = """
import os, signal, sys

held = os.path.abspath("held")

def hold(event, args):
    if event == "os.rename" and str(args[1]).endswith("/f1") and not os.path.exists(held):
        woken, wake = os.pipe2(0)
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake)
        open(held, "w").close()
        os.read(woken, 1)

sys.addaudithook(hold)
"""


@pytest.fixture
def wire(casper):
    with Wire(casper) as wire:
        yield wire


def test_requests_can_be_piped_in(casper):
    assert casper.raw("mcp").stdout == b""
    lines = "\r\n\n".join(json.dumps(request(id, "ping")) for id in range(3))
    done = casper.raw("mcp", stdin=b"\xef\xbb\xbf" + lines.encode())
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [0, 1, 2]


def test_a_call_that_runs_at_the_end_of_stdin_has_its_grace(casper):
    with Wire(casper, prelude="from casper_cli.mcp import server; server._GRACE_SECONDS = 600") as wire:
        wire.send(call(1, "shell", command="until test -e go; do sleep 0.02; done; echo late"))
        wire.process.stdin.write(json.dumps(request(2, "ping")).encode())  # a line that only the end of stdin ends
        wire.process.stdin.close()
        assert wire.receive()["id"] == 2
        casper.write("go", "")
        assert text(wire.receive()) == "late\n"
        assert wire.process.wait(60) == 0


def test_one_socket_for_both_streams(casper):
    ours, theirs = socket.socketpair()
    with ours, theirs, casper.start("mcp", stdin=theirs, stdout=theirs) as process, ours.makefile("rb") as replies:
        ours.sendall(json.dumps(call(1, "ls")).encode() + b"\n")
        assert text(json.loads(replies.readline())) == "(empty directory)"
        ours.shutdown(socket.SHUT_WR)
        assert process.wait(60) == 0


def test_bad_messages_get_errors_and_the_server_goes_on(wire):
    for line, code in ((b"{", -32700), (b"\xff", -32700), (b"[" * 100000, -32600), (b"x" * (65 << 20), -32600)):
        assert wire.ask(line)["error"]["code"] == code
    refused = wire.ask(call("many", "ls", path=[[]] * 600_000))
    assert (refused["id"], refused["error"]["code"]) == ("many", -32600)
    replies = wire.ask([call(1, "ls"), 5, cancel(9), request(2, "ping")])
    assert {reply["id"]: "result" in reply for reply in replies} == {1: True, None: False, 2: True}
    assert wire.is_well()


def test_a_flood_of_slow_calls_is_bounded_and_holds_up_no_other_tool(casper, wire):
    os.mkfifo(casper.cwd / "gate")
    started = casper.write("started", "")
    wire.send(*(call(id, "shell", command="echo >> started; : < gate") for id in range(70)))
    eventually(lambda: started.stat().st_size >= 64, 60)
    assert wire.said("cat", path="started") == "\n" * 64
    wire.send(cancel(69))
    with open(os.open(casper.cwd / "gate", os.O_RDWR)):
        assert sorted(wire.receive()["id"] for _ in range(69)) == list(range(69))
    assert wire.said("cat", path="started") == "\n" * 69


def test_a_crash_costs_only_its_call(casper, wire):
    wire.send(call("crashes", "shell", command=STUBBORN))
    pid = pid_in(casper.cwd / "pid")
    (worker,) = children(wire.pid)
    wire.send(call("lives", "shell", command="until test -e go; do sleep 0.02; done; echo lived"))
    os.kill(worker, signal.SIGKILL)
    reply = wire.receive()
    assert (reply["id"], reply["result"]["isError"]) == ("crashes", True)
    assert "killed by signal 9" in text(reply)
    casper.write("go", "")
    assert text(wire.receive()).startswith("lived")
    eventually(lambda: not alive(pid))


def test_the_death_of_the_spare_costs_nothing(wire):
    assert wire.is_well()
    (worker,) = children(wire.pid)
    os.kill(worker, signal.SIGSTOP)
    eventually(lambda: "stopped" in Path(f"/proc/{worker}/status").read_text())
    wire.send(call(1, "ls"))
    assert wire.is_well()
    assert wire.is_well()  # by now the call has been handed to the stopped worker
    os.kill(worker, signal.SIGKILL)
    assert text(wire.receive()) == "(empty directory)"


def test_cancelling_ends_the_tree_and_gets_no_reply(casper, wire):
    wire.send(call(1, "shell", command=STUBBORN), cancel("1"), cancel(True))
    pid = pid_in(casper.cwd / "pid")
    (worker,) = children(wire.pid)
    wire.send(cancel(1))
    eventually(lambda: not alive(pid) and not alive(worker))
    assert wire.is_well()


def test_a_cancelled_tool_does_not_go_on_to_its_next_step(casper):
    casper.plugin("""casper.tool("steps", { run = function()
      casper.shell.run("echo $$ > pid; sleep 300")
      casper.fs.write("next", "")
    end })""")
    with Wire(casper) as wire:
        wire.send(call(1, "steps"))
        pid_in(casper.cwd / "pid")
        (worker,) = children(wire.pid)
        wire.send(cancel(1))
        eventually(lambda: not alive(worker))
    assert not (casper.cwd / "next").exists()


def test_calls_sent_together_see_the_changes_before_them(casper, wire):
    wire.send(
        call("write", "write", path="a", contents="0\n" + "padding\n" * 100_000),
        *(call(step, "edit", path="a", old=f"{step}\n", new=f"{step + 1}\n") for step in range(5)),
        call("shell", "shell", command="head -1 a"),
        call("cat", "cat", path="a", limit=1),
    )
    replies = {reply["id"]: text(reply) for reply in (wire.receive() for _ in range(8))}
    assert list(replies)[:6] == ["write", *range(5)]
    assert replies["cat"].startswith("5\n") and replies["shell"].startswith("5")


@pytest.mark.parametrize("ending", ["finishes", "is cancelled"])
def test_a_slow_change_holds_up_later_calls_and_a_slow_command_does_not(casper, ending):
    casper.plugin("""casper.tool("slow.change", { needs = "write", run = function()
      casper.shell.run("echo $$ > pid; until test -e go; do sleep 0.02; done; printf new > a")
    end })""")
    casper.write("a", "old")
    with Wire(casper) as wire:
        wire.send(call("command", "shell", command="sleep 300"), call("before", "cat", path="a"))
        assert text(wire.receive()) == "old"
        wire.send(call("change", "slow_change"), call("after", "cat", path="a"))
        pid_in(casper.cwd / "pid")
        assert wire.is_well()
        if ending == "finishes":
            casper.write("go", "")
            assert wire.receive()["id"] == "change"
        else:
            wire.send(cancel("change"))
        assert text(wire.receive()).startswith("new" if ending == "finishes" else "old")


ENDINGS = {
    "stdin": lambda process: process.stdin.close(),
    "stdout": lambda process: process.stdout.close(),
    "TERM": lambda process: process.terminate(),
    "KILL": lambda process: process.kill(),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_process_outlives_the_server(casper, wire, ending):
    wire.said("shell", command="echo $$ > job; sleep 300", background=True)
    wire.said("term", command="echo $$ | tee term; sleep 300")
    wire.send(call(1, "shell", command=STUBBORN))
    pids = [pid_in(casper.cwd / name) for name in ("job", "term", "pid")]
    wire.said("ls")
    pids += children(wire.pid)
    ENDINGS[ending](wire.process)
    assert wire.process.wait(60) == (-9 if ending == "KILL" else 0)
    eventually(lambda: not any(map(alive, pids)))
    if ending in ("stdin", "TERM"):
        assert wire.receive()["error"]["code"] == -32603


def test_the_servers_state_ends_with_it(casper, wire):
    wire.said("shell", command="sleep 300", background=True)
    (state,) = (casper.runtime / "casper").glob(f"p{wire.pid}-*")
    wire.process.stdin.close()
    assert wire.process.wait(60) == 0
    assert not state.exists()


@pytest.mark.parametrize(("ending", "flags"), [("cancel", ["--no-jail"]), ("cancel", []), ("TERM", []), ("stdout", [])])
def test_a_patch_that_is_interrupted_is_finished_or_undone(casper, ending, flags):
    files = [casper.write(f"f{number}", "old\n") for number in range(3)]
    patch = "".join(f"--- a/{file.name}\n+++ b/{file.name}\n@@ -1 +1 @@\n-old\n+new\n" for file in files)
    with Wire(casper, *flags, prelude=HOLD_AT_F1) as wire:
        wire.send(call(1, "apply", patch=patch))
        eventually((casper.cwd / "held").exists, 60)
        assert [file.read_text() for file in files] == ["new\n", "old\n", "old\n"]
        workers = children(wire.pid)
        if ending == "cancel":
            wire.send(cancel(1))
        else:
            ENDINGS[ending](wire.process)
            wire.process.wait(60)
        # No further call is made, since it would roll back what was left.
        eventually(lambda: not any(map(alive, workers)), 60)
        assert len({file.read_text() for file in files}) == 1
        assert sorted(os.listdir(casper.cwd)) == ["f0", "f1", "f2", "held"]


def test_a_client_that_stops_reading_is_still_heard_and_loses_nothing(casper, wire):
    casper.write("a", ("x" * 99 + "\n") * 400)
    wire.send(call("slow", "shell", command=STUBBORN))
    pid = pid_in(casper.cwd / "pid")
    before = resident_kib(wire.pid)
    wire.send(*(call(id, "cat", path="a") for id in range(600)), cancel("slow"))
    eventually(lambda: not alive(pid))
    assert resident_kib(wire.pid) - before < 12 << 10  # the replies come to 24 MB
    assert sorted(wire.receive()["id"] for _ in range(600)) == list(range(600))


def test_a_client_that_leaves_without_reading(casper, wire):
    casper.write("a", "x\n" * 2000)
    wire.send(*(call(id, "cat", path="a") for id in range(500)))
    wire.process.stdin.close()
    assert wire.process.wait(60) == 0


def test_memory_and_descriptors_are_flat_over_many_calls(casper, wire):
    casper.write("a", "text\n" * 500)

    def use_after(calls):
        for id in range(calls):
            if id % 2:
                assert wire.said("cat", path="a")
            else:
                assert wire.ask(call(id, "cat", path=f"missing{id}"))["result"]["isError"]
        eventually(lambda: wire.is_well() and len(children(wire.pid)) == 1)
        return resident_kib(wire.pid), len(os.listdir(f"/proc/{wire.pid}/fd"))

    (kib, fds), (later_kib, later_fds) = use_after(50), use_after(600)
    assert later_kib - kib < 256
    assert later_fds <= fds + 4  # those of a worker that is just ending
