import socket
import threading
import time

import pytest

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.lua.interpreter import Interpreter
from casper_core.lua.primitives import PRIMITIVES
from casper_core.lua.stream import connect
from casper_core.settings import Settings


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("s.sock")
        listener.listen()
        yield listener


@pytest.fixture
def call(tmp_path):
    return Call(str(tmp_path))


def test_bytes_cross_both_ways_until_either_side_closes(server, call):
    stream = connect(call, "s.sock")
    with server.accept()[0] as peer:
        stream["send"](stream, b"\0\xff")
        assert peer.recv(9) == b"\0\xff"
        peer.sendall(b"abc")
    assert [stream["recv"](stream, most) for most in (0, 2, 1 << 60)] == [b"", b"ab", b"c"]
    with pytest.raises(Failure, match="closed the connection"):
        stream["recv"](stream, 1)
    with pytest.raises(Failure, match="closed the connection"):
        stream["send"](stream, b"x")
    stream["close"](stream)
    with pytest.raises(Failure, match="is closed"):
        stream["recv"](stream, 1)


def test_a_peer_that_drips_runs_out_of_time_and_a_send_renews_it(server, call):
    stream, stop = connect(call, "s.sock", 200), threading.Event()

    def drip():
        with server.accept()[0] as peer:
            while not stop.wait(0.02):
                peer.sendall(b"x")

    dripping = threading.Thread(target=drip)
    dripping.start()
    try:
        with pytest.raises(Failure, match=r"timed out after 0\.2 s"):
            for _ in range(500):
                stream["recv"](stream, 1)
        assert stream["send"](stream, b"again")
    finally:
        stop.set()
        dripping.join()


def test_time_spent_elsewhere_is_not_counted(server, call):
    stream = connect(call, "s.sock", 50)
    with server.accept()[0] as peer:
        peer.sendall(b"x")
        time.sleep(0.1)
        assert stream["recv"](stream, 1) == b"x"


def test_a_peer_that_does_not_read_times_out(server, call):
    stream = connect(call, "s.sock", 50)
    with pytest.raises(Failure, match="timed out"):
        stream["send"](stream, bytes(16 << 20))


def test_nobody_listening_is_told_apart(server, call):
    server.close()
    for path in ("s.sock", "missing.sock", "s.sock/below"):
        assert connect(call, path) == (None, f"nothing is listening at {path}", True)


def test_a_full_queue_fails_at_once(server, call):
    server.listen(0)
    with pytest.raises(Failure, match="too many connections"):
        for _ in range(5):
            connect(call, "s.sock")


def test_a_path_longer_than_an_address(server, call, tmp_path):
    (tmp_path / "s.sock").rename(tmp_path / ("s" * 200))
    stream = connect(call, "s" * 200)
    assert stream["send"](stream, b"x")


@pytest.mark.parametrize("timeout_ms", [0, -1, float("nan"), float("inf")])
def test_there_is_no_waiting_for_ever(server, call, timeout_ms):
    with pytest.raises(Failure, match="timeout_ms"):
        connect(call, "s.sock", timeout_ms)


def test_a_jail_forbids_connecting(server, tmp_path):
    interpreter = Interpreter(PRIMITIVES, Call(str(tmp_path), Settings(profile="1")))
    with pytest.raises(Failure, match=r"CASPER_JAIL=0"):
        interpreter.run(interpreter.compile(b'casper.must(casper.stream.connect("s.sock"))', "test.lua"))
