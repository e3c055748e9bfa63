"""Reaching the holder that keeps a server for this caller, and `casper.mcp.call`."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.process import ledger
from casper_core.process.channel import connect
from casper_core.system import storage
from casper_mcp import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_core.call import Call
    from casper_core.process.channel import Channel

SERVERS = ledger.Kind("server", 64, 8, "turn some of them `off`")
_JAIL = "caller.json"  # in an entry: the jail of the call that started it
_MARGIN_SECONDS = 10  # the holder keeps the server's own deadlines, so this is for a holder that is stuck


def call_tool(call: Call, alias: str, method: str, tool: str, args: dict[str, Any]) -> dict[str, Any]:
    """The result of one request, which is sent once. Leaving the channel cancels it."""
    if alias not in config.aliases(call) or not (server := config.read(call, alias)):
        raise Failure(f"there is no MCP server {alias}")
    seconds = server.timeout + _MARGIN_SECONDS
    with reach(call, server) as channel:
        _mention_lost_state(call, server)
        channel.send({"method": method, "tool": tool, "args": args})
        while True:
            call.may_wait(2 * seconds)
            answer: dict[str, Any] = channel.receive(2 * seconds) or {"error": "its holder was lost during the call"}
            if "error" in answer:
                raise Failure(f"MCP server {alias}: {answer['error']}")
            if "progress" not in answer:
                return answer
            if call.progress:
                call.progress(answer["progress"])


def reach(call: Call, server: config.Server) -> Channel:
    """A channel to the caller's holder of that server, which is started if there is none."""
    if channel := _running(call, server):
        return channel

    from casper_core.system.locking import Locked
    from casper_mcp.holding import start

    with Locked(call.caller.directory("mcp")):
        if channel := _running(call, server):
            return channel
        ledger.end([entry.path for entry in _entries(call, server)], "its jail has changed")
        channel = start(call, server)
        if admitted := SERVERS.admit(call.caller, channel, _key(call, server)):
            storage.write_map(f"{admitted.path}/{_JAIL}", call.policy.record() if call.policy else {})
        return channel


def _key(call: Call, server: config.Server) -> str:
    return storage.sha256(ascii((server.digest, call.cwd, call.settings.jailed)).encode())


def _entries(call: Call, server: config.Server) -> list[ledger.Entry]:
    key = _key(call, server)
    return [entry for entry in SERVERS.entries(call.caller) if entry.start().get("command") == key]


def _running(call: Call, server: config.Server) -> Channel | None:
    fitting = [entry for entry in _entries(call, server) if _fits(call, storage.read_map(f"{entry.path}/{_JAIL}"))]
    return next(filter(None, (connect(entry.path) for entry in fitting)), None)


def _mention_lost_state(call: Call, server: config.Server) -> None:
    for entry in _entries(call, server)[:-1]:
        if config.USED in storage.names(entry.path):
            call.note(f"(MCP server {server.alias} had ended and was started anew, so its state is gone)")
        entry.forget()


def _fits(call: Call, record: dict[str, Any]) -> bool:
    """A server outlasts a grant that is added, and not one that is taken away."""
    policy = call.policy
    return not policy or (bool(record) and type(policy).from_record(record).within(policy))
