"""A language server that misbehaves in the way that its first argument names. Tests run a copy, as a program."""

import json
import os
import socket
import sys
import time

mode, *given = sys.argv[1:]


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    os.write(1, b"Content-Length: %d\r\n\r\n%s" % (len(body), body))


def receive():
    length = int(sys.stdin.buffer.readline().split()[1])
    sys.stdin.buffer.readline()
    return json.loads(sys.stdin.buffer.read(length))


def works(act):
    try:
        act()
    except OSError:
        return False
    return True


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def answer(method, params):
    if method == "initialize":
        send(id="mine", method="workspace/configuration", params={"items": [{}]})
        assert receive()["result"] == [None]
        return {"capabilities": {"diagnosticProvider": {}}}
    if mode == "hang":
        if not os.fork():
            os.setsid()
        time.sleep(600)
    if mode == "crash":
        sys.exit("panic: out of cheese")
    while mode == "flood":
        os.write(2, bytes(1 << 20))
    if mode == "babble":
        os.write(1, b"hello\r\n\r\n")
    if mode == "malformed":
        return [7]
    if mode == "pry":
        acts = {
            "read": lambda: open("a.py").close(),
            "write": lambda: open("a.py", "a").close(),
            "secret": lambda: open(os.path.expanduser("~/secret")).close(),
            "connect": lambda: socket.create_connection(("127.0.0.1", int(given[0])), 5).close(),
        }
        message = " ".join([name for name, act in acts.items() if works(act)] + ["token"] * ("TOKEN" in os.environ))
        return {"items": [{"range": span(0, 0, 0), "message": message}]}
    uri = params["textDocument"]["uri"]  # it knows only the definition, which is `def total` at the top
    if method == "textDocument/rename":
        edits = [{"range": span(0, 4, 9), "newText": params["newName"]}]
        return {"changes": {uri: edits} | {f"file://{path}": edits for path in given}}
    return [{"uri": uri, "range": span(0, 4, 9)}] if method == "textDocument/references" else None


while True:
    if "id" in (request := receive()):
        send(id=request["id"], result=answer(request["method"], request["params"]))
