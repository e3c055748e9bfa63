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
    from casper_jail.policy import Policy

SERVERS = ledger.Kind("server", 64, 8, "turn some of them `off`")
_JAIL = "caller.json"  # in an entry: the jail of the call that started it
_FAILED = "failed.json"  # in an entry: the last request, if it failed
_MARGIN_SECONDS = 20  # the holder keeps the server's own deadlines, so this is for a holder that is stuck


def call_tool(call: Call, alias: str, method: str, tool: str, args: str) -> dict[str, Any]:
    """The result of one request, whose `args` are JSON. It is sent once. Leaving the channel cancels it."""
    if alias not in config.aliases(call) or not (server := config.read(call, alias)):
        raise Failure(f"there is no MCP server {alias}")
    request = {"method": method, "tool": tool, "args": args}
    digest = storage.sha256(ascii(request).encode())
    if call.policy:
        _end_for_retry(call, server, digest)
    with reach(call, server) as channel:
        _mention_lost_state(call, server)
        channel.send(request)
        answer = _answer(call, channel, 2 * server.timeout + _MARGIN_SECONDS)
    if call.policy and ("error" in answer or answer.get("failed")):
        _remember_failure(call, server, digest)
    if "error" in answer:
        raise Failure(f"MCP server {alias}: {answer['error']}")
    return answer


def _answer(call: Call, channel: Channel, seconds: float) -> dict[str, Any]:
    while True:
        call.may_wait(seconds)
        answer: dict[str, Any] = channel.receive(seconds) or {"error": "its holder was lost during the call"}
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
    fitting = [entry for entry in _entries(call, server) if _fits(call, entry)]
    return next(filter(None, (connect(entry.path) for entry in fitting)), None)


def _mention_lost_state(call: Call, server: config.Server) -> None:
    for entry in _entries(call, server)[:-1]:
        if config.USED in storage.names(entry.path):
            call.note(f"(MCP server {server.alias} had ended and was started anew, so its state is gone)")
        entry.forget()


def _remember_failure(call: Call, server: config.Server, digest: str) -> None:
    for entry in _entries(call, server) if server.command else ():
        storage.write_map(f"{entry.path}/{_FAILED}", {"request": digest})
        if _lacks_grants(call, entry):
            call.note("(the server lacks what was granted since it started; the same call again restarts it with that)")


def _end_for_retry(call: Call, server: config.Server, digest: str) -> None:
    """A jail cannot be widened. A server's state is worth more than a new grant, until a call may have needed that."""
    for entry in _entries(call, server):
        if failed := storage.read_map(f"{entry.path}/{_FAILED}"):
            storage.remove(f"{entry.path}/{_FAILED}")
            if failed["request"] == digest and _lacks_grants(call, entry):
                ledger.end([entry.path], "its jail has changed")


def _jail_of(policy: Policy, entry: ledger.Entry) -> Policy | None:
    record = storage.read_map(f"{entry.path}/{_JAIL}")
    return type(policy).from_record(record) if record else None


def _fits(call: Call, entry: ledger.Entry) -> bool:
    """A server outlasts a grant that is added, and not one that is taken away."""
    return not call.policy or bool((jail := _jail_of(call.policy, entry)) and jail.within(call.policy))


def _lacks_grants(call: Call, entry: ledger.Entry) -> bool:
    return bool(call.policy and (jail := _jail_of(call.policy, entry)) and not call.policy.within(jail))
