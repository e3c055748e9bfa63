"""`casper mcp` driven line by line, for what the SDK would never send or never let a test see."""

import json
import os
import select
import subprocess
import sys
from pathlib import Path


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def call(id, tool, /, **arguments):
    return request(id, "tools/call", name=tool, arguments=arguments)


def cancel(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


def text(reply):
    return reply["result"]["content"][0]["text"]


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def resident_kib(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024


class Wire:
    def __init__(self, casper, *argv, command=None, prelude=None, **options):
        """`command` starts the server some other way. `prelude` is Python that it runs first."""
        if prelude:
            command = [sys.executable, "-Pc", f"{prelude}\nfrom casper_cli.main import main\nmain()", "mcp", *argv]
        if command:
            self.process = subprocess.Popen(command, cwd=casper.cwd, env=casper.env, stdin=-1, stdout=-1, stderr=-1)
        else:
            self.process = casper.start("mcp", *argv, **options)
        self.pid = self.process.pid
        self._unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *error):
        with self.process:
            self.process.terminate()
            assert b"Traceback" not in self.process.stderr.read()

    def send(self, *messages):
        for message in messages:
            self.process.stdin.write((message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n")
        self.process.stdin.flush()

    def receive(self):
        while b"\n" not in self._unread:
            assert select.select([self.process.stdout], [], [], 60)[0], "the server said nothing"
            data = os.read(self.process.stdout.fileno(), 1 << 20)
            assert data, "the server ended"
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        return json.loads(line)

    def ask(self, message):
        self.send(message)
        return self.receive()

    def said(self, tool, /, **arguments):
        reply = self.ask(call(0, tool, **arguments))
        assert not reply["result"]["isError"], reply
        return text(reply)

    def tools(self):
        return {tool["name"]: tool for tool in self.ask(request(0, "tools/list"))["result"]["tools"]}

    def is_well(self):
        return self.ask(request("well", "ping")) == {"jsonrpc": "2.0", "id": "well", "result": {}}
