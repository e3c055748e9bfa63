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


@pytest.fixture
def wire(casper):
    with Wire(casper) as wire:
        yield wire


def test_requests_can_be_piped_in(casper):
    assert casper.raw("mcp").stdout == b""
    lines = "\r\n\n".join(json.dumps(request(id, "ping")) for id in range(3))
    done = casper.raw("mcp", stdin=b"\xef\xbb\xbf" + lines.encode())
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [0, 1, 2]
    # On a very busy machine a call may miss its second of grace.
    eventually(lambda: b"(empty directory)" in casper.raw("mcp", stdin=json.dumps(call(7, "ls")).encode()).stdout)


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
    assert text(wire.receive()).strip() == "lived"
    eventually(lambda: not alive(pid))


def test_the_death_of_an_idle_worker_costs_nothing(wire):
    wire.said("ls")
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
    wire.send(cancel(1))
    eventually(lambda: not alive(pid) and not children(wire.pid))
    assert wire.is_well()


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
        assert wire.receive()["error"]["code"] == -32000
    if ending != "KILL":
        assert not list((casper.runtime / "casper").glob(f"p{wire.pid}-*"))


def test_a_client_that_stops_reading_is_still_heard_and_loses_nothing(casper, wire):
    casper.write("a", ("x" * 99 + "\n") * 400)
    wire.send(call("slow", "shell", command=STUBBORN))
    pid = pid_in(casper.cwd / "pid")
    before = resident_kib(wire.pid)
    wire.send(*(call(id, "cat", path="a") for id in range(1000)), cancel("slow"))
    eventually(lambda: not alive(pid))
    assert resident_kib(wire.pid) - before < 16 << 10  # the replies come to 40 MB
    assert sorted(wire.receive()["id"] for _ in range(1000)) == list(range(1000))


def test_a_client_that_leaves_without_reading(casper, wire):
    casper.write("a", "x\n" * 2000)
    wire.send(*(call(id, "cat", path="a") for id in range(500)))
    wire.process.stdin.close()
    assert wire.process.wait(60) == 0


def test_memory_and_descriptors_are_flat_over_5000_calls(casper, wire):
    casper.write("a", "text\n" * 50)

    def use_after(calls):
        for id in range(calls):
            if id % 2:
                assert wire.said("cat", path="a")
            else:
                assert wire.ask(call(id, "cat", path=f"missing{id}"))["result"]["isError"]
        pids = [wire.pid, *children(wire.pid)]
        return sum(map(resident_kib, pids)), sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids)

    (kib, fds), (later_kib, later_fds) = use_after(500), use_after(5000)
    assert later_kib - kib < 1024
    assert later_fds == fds
