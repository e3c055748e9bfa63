"""What the allowed network costs, against a server on 127.0.0.1."""

import json
import socket
import statistics
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

from bench.measure import Bench, Row, timings

MEGABYTES, AT_ONCE = 200, 100
# Each prints how long the download took, and then the most memory that its parent, the gateway, has used.
DOWNLOAD = "curl -sSf -o /dev/null -w '%{{time_total}} %{{size_download}} ' {}; grep VmHWM /proc/$PPID/status"
CROWD = """
import os, socket, sys
proxy = ("127.0.0.1", int(os.environ["http_proxy"].rpartition(":")[2]))
clients = [socket.create_connection(proxy, 30) for _ in range(int(sys.argv[2]))]
for client in clients:
    client.sendall(f"CONNECT {sys.argv[1]} HTTP/1.1\\r\\n\\r\\n".encode())
assert all(b" 200 " in client.recv(99) for client in clients)
for client in clients:
    client.sendall(b"GET /1 HTTP/1.0\\r\\n\\r\\n")
print(sum(len(client.makefile("rb").read()) > 10**6 for client in clients))
"""


def rows(bench: Bench) -> Iterator[Row]:
    python = bench.command([sys.executable, "-c", "pass"])
    allowed, offline = (
        bench.call("shell", {"command": "true"}, CASPER_JAIL=profile) for profile in ('{"reach":"allowed"}', "1")
    )
    turns = zip(*timings(allowed, offline, python), strict=True)
    added = statistics.median((online - plain) / start for online, plain, start in turns)
    yield Row("the allowed network adds to a command that uses none", added, "x `python -c pass`", 0.3)

    with socket.create_server(("127.0.0.1", 0), backlog=AT_ONCE) as server:
        threading.Thread(target=_serve, args=(server,), daemon=True).start()
        place = f"127.0.0.1:{server.getsockname()[1]}"
        jail = [bench.exe, "jail", "--allow", place, "--"]
        level = json.loads(bench.command([bench.exe, "jail", "--json"])())["result"][0]["level"]

        def download(prefix: list[str], flags: str, megabytes: int) -> tuple[float, float]:
            command = DOWNLOAD.format(f"{flags} http://{place}/{megabytes}")
            seconds, size, _, kilobytes, _ = bench.command([*prefix, "sh", "-c", command])().split()
            assert int(size) == megabytes * 10**6
            return megabytes / float(seconds), int(kilobytes) / 1000

        yield Row(f"{MEGABYTES} MB, downloaded directly", download([], "", MEGABYTES)[0], "MB/s")
        for way, flags in (("a tunnel", "--noproxy '' -p"), ("a plain request", "--noproxy ''"), ("a local port", "")):
            speed, memory = download(jail, flags, MEGABYTES)
            yield Row(f"{MEGABYTES} MB through {way} ({level})", speed, "MB/s", at_least=100)
            if flags:
                yield Row("the proxy's memory for that, over 1 MB's", memory - download(jail, flags, 1)[1], "MB", 2)
        served = int(bench.command([*jail, sys.executable, "-c", CROWD, place, str(AT_ONCE)])())
        yield Row(f"of {AT_ONCE} connections at once, complete", served, "connections", at_least=AT_ONCE)


def _serve(server: socket.socket) -> None:
    """`/N` is N megabytes."""
    megabyte = bytes(10**6)

    def answer(client: socket.socket) -> None:
        with client:
            count = int(client.recv(1 << 16).split()[1][1:])
            client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            for _ in range(count):
                client.sendall(megabyte)

    with suppress(OSError):
        while True:
            threading.Thread(target=answer, args=(server.accept()[0],)).start()
