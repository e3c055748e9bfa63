"""`casper mcp` beside the reference filesystem server, both driven by the same bare client."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Bench, Row, medians

PACKAGE, VERSION = "@modelcontextprotocol/server-filesystem", "2026.8.31"
PREFIX = Path(__file__).parents[1] / ".cache" / f"server-filesystem-{VERSION}"
TEXT = "".join(f"line {number} of a small file\n" for number in range(40))
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
ADDS = 'casper.tool("hello", { run = function() return "hello" end })'
WRAPS = "local read = casper.fs.read function casper.fs.read(...) return read(...) end"
WARM_UP = 1000  # reads, for Node's compiler
READS = 50
PAUSE_SECONDS = 0.05


class Server:
    """A server that has shaken hands, listed its tools and read the file once."""

    def __init__(self, bench: Bench, argv: list[str], tool: str, **env: str) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=bench.cwd, env=bench.env | env
        )
        self._read = {"name": tool, "arguments": {"path": str(bench.cwd / "small.txt")}}
        self._ask("initialize", HELLO)
        self._send({"method": "notifications/initialized"})
        self._ask("tools/list", {})
        self.read(1)

    def read(self, times: int = READS) -> None:
        for _ in range(times):
            reply = self._ask("tools/call", self._read)
            if json.loads(reply)["result"]["content"][0]["text"] != TEXT:
                raise RuntimeError(f"{self._process.args} answered {reply[:500]!r}")

    def close(self) -> None:
        self._process.communicate()

    def _send(self, message: dict[str, object]) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self._process.stdin.flush()

    def _ask(self, method: str, params: object) -> bytes:
        assert self._process.stdout
        self._send({"id": 1, "method": method, "params": params})
        return self._process.stdout.readline()


def paused_reads(servers: list[Server]) -> list[float]:
    """Each server's median seconds for a read that follows a pause, as a model's calls do.

    They take turns in runs of a few, so that a server's reads are just that pause apart.
    """
    seconds: list[list[float]] = [[] for _ in servers]
    for _ in range(8):
        for server, taken in zip(servers, seconds, strict=True):
            server.read(1)
            for _ in range(8):
                time.sleep(PAUSE_SECONDS)
                start = time.perf_counter()
                server.read(1)
                taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in seconds]


def reference() -> list[str] | None:
    """The command of the reference server, which is installed on first use."""
    node, npm = shutil.which("node"), shutil.which("npm")
    script = PREFIX / "node_modules" / PACKAGE / "dist/index.js"
    if npm and not script.exists():
        install = [npm, "install", "--prefix", str(PREFIX), "--ignore-scripts", "--no-audit", f"{PACKAGE}@{VERSION}"]
        subprocess.run(install, stdout=subprocess.DEVNULL, check=False)
    return [node, str(script)] if node and script.exists() else None


def rows(bench: Bench) -> Iterator[Row]:
    if not (command := reference()):
        print(f"MCP is not measured: it needs Node, and npm to install {PACKAGE}", file=sys.stderr)
        return
    (bench.cwd / "small.txt").write_text(TEXT)
    servers: list[Server] = []

    def ours(jailed: bool = False, **env: str) -> Server:
        servers.append(
            Server(bench, [bench.exe, "mcp", "--no-compact", *([] if jailed else ["--no-jail"])], "cat", **env)
        )
        return servers[-1]

    def extended(name: str, source: str) -> Server:
        (plugin := bench.root / f"{name}.lua").write_text(source)
        return ours(CASPER_CONFIGURE=json.dumps({"load": str(plugin)}))

    def theirs() -> Server:
        servers.append(Server(bench, [*command, str(bench.cwd)], "read_text_file"))
        return servers[-1]

    def close() -> None:
        while servers:
            servers.pop().close()

    try:
        start, _, their_start, _ = medians(ours, close, theirs, close, runs=11)
        yield Row("MCP: spawn to first result", their_start / start, "x as fast as server-filesystem", at_least=5)

        plain, other, added, wrapped = ours(), theirs(), extended("adds", ADDS), extended("wraps", WRAPS)
        other.read(WARM_UP)
        unit = "x server-filesystem"
        read, their_read, beside, through, jailed = paused_reads([plain, other, added, wrapped, ours(jailed=True)])
        yield Row("MCP: reads 50 ms apart, casper", read * 1000, "ms")
        yield Row("MCP: reads 50 ms apart, server-filesystem", their_read * 1000, "ms")
        yield Row("MCP: reads 50 ms apart", read / their_read, unit, at_most=3)
        yield Row("MCP: the same, beside a plugin that adds a tool", beside / their_read, unit, at_most=3)
        yield Row("MCP: the same, through a plugin that wraps it", through / their_read, unit, at_most=3)
        yield Row("MCP: the same, in the standard jail", jailed / their_read, unit, at_most=4)

        reads, their_reads = medians(plain.read, other.read, runs=11)
        yield Row("MCP: reads back to back, casper", reads / READS * 1000, "ms")
        yield Row("MCP: reads back to back", reads / their_reads, unit)
    finally:
        close()
