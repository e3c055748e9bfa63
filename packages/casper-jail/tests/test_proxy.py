"""The proxy against a server on 127.0.0.1, with requests that no real client sends."""

import os
import random
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from casper_jail import Policy
from casper_jail.network import listeners, proxy
from casper_jail.network.events import Events
from casper_jail.network.gateway import Gateway
from casper_jail.network.hosts import Entry
from casper_jail.network.rule import Rule


class Proxy:
    """`server` is the one place that it allows."""

    def __init__(self, server, front):
        self.server, self._front = server, front
        self.place = b"127.0.0.1:%d" % server.getsockname()[1]
        self.events = events = Events()
        rule = Rule("allowed", [Entry(*server.getsockname()), Entry("behind.test")])
        events.serve(front, lambda client: proxy.serve(client, rule, events.refused, lambda *place: None))
        events.start(tuple)

    def send(self, request):
        client = socket.create_connection(self._front.getsockname(), 20)
        client.sendall(request.replace(b"HOST", self.place))
        return client


@pytest.fixture
def served(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with socket.create_server(("127.0.0.1", 0)) as server:
        made = Proxy(server, front := listeners.listen(socket.socket(), "127.0.0.1", 0))
        yield made
        made.events.close(front)


def rest(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


@pytest.mark.parametrize(
    "request_",
    [
        b"\x16\x03\x01\r\n\r\n",
        b"GET / HTTP/1.1\r\nHost: HOST\r\n\r\n",
        b"CONNECT HOST0000 HTTP/1.1\r\n\r\n",
        b"CONNECT \xff:1 HTTP/1.1\r\n\r\n",
        b"GET http://HOST/ HTTP/1.1\r\nA: b\rC: d\r\n\r\n",
        b"POST http://HOST/ HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        b"POST http://HOST/ HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
        b"GET http://HOST/ HTTP/1.1\r\n" + b"A: b\r\n" * 12_000,
        b"\r\n" * 40_000,
    ],
    ids=range(9),
)
def test_a_malformed_or_endless_request_costs_one_connection(served, request_):
    with served.send(b"CONNECT "):  # which never goes on
        assert rest(served.send(request_)).startswith(b"HTTP/1.1 400 ")
        with served.send(b"CONNECT HOST HTTP/1.1\r\n\r\nearly") as client, served.server.accept()[0] as server:
            assert client.recv(99).startswith(b"HTTP/1.1 200 ")
            assert server.recv(99) == b"early"


@pytest.mark.parametrize(
    "framing", [b"Content-Length: 2\r\n\r\nhi", b"Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"]
)
def test_the_users_proxy_is_sent_one_request_for_the_host_that_was_checked(served, monkeypatch, framing):
    monkeypatch.setenv("http_proxy", f"http://a:b@{served.place.decode()}")
    second = b"GET http://other.test/ HTTP/1.1\r\n\r\n"
    client = served.send(b"POST http://behind.test/a?b HTTP/1.1\r\nHost: other.test\r\n" + framing + second)
    with served.server.accept()[0] as server, server.makefile("rb") as stream:
        header, _, body = framing.partition(b"\r\n\r\n")
        expected = b"POST http://behind.test/a?b HTTP/1.1\r\nHost: behind.test\r\nProxy-Authorization: Basic YTpi\r\n"
        expected += header + b"\r\nConnection: close\r\n\r\n" + body
        assert stream.read(len(expected)) == expected
        server.sendall(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nConnection: keep-alive\r\n\r\nyes")
        server.shutdown(socket.SHUT_WR)
        assert rest(client) == b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nConnection: close\r\n\r\nyes"
        assert stream.read() == b""


def test_a_tunnel_carries_both_ways_at_once_and_passes_on_the_end(served):
    data = random.Random(1).randbytes(8 << 20)

    def echo():
        with served.server.accept()[0] as server:
            while piece := server.recv(1 << 16):
                server.sendall(piece)

    threading.Thread(target=echo).start()
    client = served.send(b"CONNECT HOST HTTP/1.1\r\n\r\n")
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: (client.sendall(data), client.shutdown(socket.SHUT_WR)))
        assert rest(client).partition(b"\r\n\r\n")[2] == data


@pytest.mark.parametrize("request_", [b"CONNECT HOST HTTP/1.1\r\n\r\n", b"GET http://HOST/ HTTP/1.1\r\n\r\n"])
def test_a_download_that_breaks_does_not_look_complete(served, request_):
    client = served.send(request_)
    with served.server.accept()[0] as server:
        server.sendall(b"HTTP/1.0 200 OK\r\n\r\nhalf")
        while not client.recv(99).endswith(b"half"):
            pass
        server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, (1).to_bytes(8, "little"))
    with pytest.raises(ConnectionResetError):
        rest(client)


@pytest.mark.parametrize("is_owner", [True, False])
def test_with_no_namespace_it_serves_no_other_user(is_owner, tmp_path, monkeypatch):
    gateway, user = Gateway(Policy(tmp_path)), os.geteuid()
    monkeypatch.setattr(os, "geteuid", lambda: user if is_owner else user + 1)
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        client.sendall(b"CONNECT a.test:443 HTTP/1.1\r\n\r\n")
        with server.accept()[0] as accepted, suppress(TimeoutError):
            gateway._proxy(accepted)
    assert bool(gateway.news(ports=False)["refused"]) == is_owner


def test_a_supervised_program_cannot_get_a_listener_with_which_to_answer_itself():
    script = """
import sys
from casper_jail import seccomp
seccomp.libc("prctl", 38, 1, 0, 0, 0)
seccomp.install(seccomp.program(ip="streams", unix=False))
sys.exit(seccomp.supervise_connect() is not None)"""
    subprocess.run([sys.executable, "-c", script], check=True)
