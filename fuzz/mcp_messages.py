"""Fuzz the MCP session with conversations. No tool runs: the fuzzer also decides how each job ends.

    pip install atheris .
    python fuzz/mcp_messages.py -max_total_time=120 -max_len=512

Nothing may raise, all that is sent must be JSON-RPC on one line, and no job may be started twice or left behind.
"""

import json
import sys

import atheris

with atheris.instrument_imports(include=["casper_cli", "casper_core"]):
    from casper_cli.mcp import questions, rpc  # noqa: F401 (the session imports it late)
    from casper_cli.mcp.lines import Lines
    from casper_cli.mcp.request import META
    from casper_cli.mcp.session import Session

_STATELESS = {f"{META}protocolVersion": "2026-07-28", f"{META}clientCapabilities": {"elicitation": {}}}
_ACCEPT = {"action": "accept", "content": {"answer": "y"}}
_RESUMED = {"requestState": '[1,["y"]]', "inputResponses": {"answer": _ACCEPT}}
_MESSAGES = [
    {"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {"elicitation": {}}}},
    {"id": 1, "method": "server/discover", "params": {"_meta": _STATELESS}},
    {"id": 1, "method": "tools/list"},
    {"id": 1, "method": "tools/call", "params": {"name": "a", "arguments": {}, "_meta": {"progressToken": 1}}},
    {"id": 2, "method": "tools/call", "params": {"name": "a", "_meta": _STATELESS}},
    {"id": 2, "method": "tools/call", "params": {"name": "a", "_meta": _STATELESS} | _RESUMED},
    {"id": 1, "method": "subscriptions/listen", "params": {"notifications": {"toolsListChanged": True}}},
    {"method": "notifications/cancelled", "params": {"requestId": 1}},
    {"id": "casper-1", "result": _ACCEPT},
    {"id": "casper-1", "error": {"code": 1, "message": "no"}},
]
_ODD = [None, True, 0, 1, -1, 1.5, 10**30, "", "\ud800", "\n", "[1,[[]]]", "2026-07-28", [], [[]], {}, {"form": 1}]
_OUTCOMES = [
    {"content": [], "isError": False},
    {"tools": []},
    {"refused": (rpc.INVALID_PARAMS, "no such tool: \udc80")},
    {"stopped": "crashed"},
    {"ask": {"question": "Go?", "options": [{"id": "y", "label": "Yes"}]}},
]


def damaged(value, data):
    """`value`, with some of its parts replaced or left out."""
    choice = data.ConsumeIntInRange(0, 15)
    if choice == 15:
        return data.PickValueInList(_ODD)
    if isinstance(value, dict):
        return {key: damaged(item, data) for index, (key, item) in enumerate(value.items()) if index != 14 - choice}
    return value


def message(data):
    return damaged({"jsonrpc": "2.0"} | data.PickValueInList(_MESSAGES), data)


def hear(sent):
    line = rpc.encode(sent)
    assert line.count(b"\n") == 1
    value = json.loads(line.decode())
    assert value
    for one in value if isinstance(value, list) else [value]:
        assert one["jsonrpc"] == "2.0"
        assert len(one.keys() & {"result", "error", "method"}) == 1
        assert "method" in one or rpc.identifier(one["id"]) is not None or "error" in one


def converse(raw):
    data, lines, running = atheris.FuzzedDataProvider(raw), Lines(600), []

    def start(job):
        assert job not in running
        running.append(job)

    session = Session(hear, start, lambda job: job in running and running.remove(job), "")
    while data.remaining_bytes():
        sent = b""
        match data.ConsumeIntInRange(0, 5):
            case 0:
                sent = data.ConsumeBytes(data.ConsumeIntInRange(0, 64))
            case 1:
                sent = json.dumps([message(data) for _ in range(data.ConsumeIntInRange(0, 4))]).encode() + b"\n"
            case 2 if running:
                session.report_progress(running[0])
                session.finish(running.pop(0), data.PickValueInList(_OUTCOMES))
            case 3:
                session.tools_changed()
            case _:
                sent = json.dumps(message(data)).encode() + b"\n"
        for line in lines.feed(sent):
            session.receive(line)
    session.close()
    assert not running


atheris.Setup(sys.argv, converse)
atheris.Fuzz()
