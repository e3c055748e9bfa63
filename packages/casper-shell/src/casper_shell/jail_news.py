"""What a reply says of the jail: what it denied a command, and who can reach a server that was started in it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from casper_core.call import Call

_PORTS = {
    "published": "the person can open http://localhost:{}",
    "open": "the person can open http://localhost:{}",
    "exposed": "the person can open http://localhost:{}, and other machines can reach it too",
    "taken": "port {} is taken outside the jail, so only commands in it reach this server; use another for the person",
    "inside": "only commands in the jail can reach port {}, and the person's browser cannot",
}
_MOST_PORTS = 5


def allows(call: Call) -> str:
    """`casper.shell.allows`: a sentence on what the jail allows, or nothing if there is none."""
    if not call.policy:
        return ""
    from casper_core.tools.denial import sentence

    return sentence(call.policy)


def tell(
    call: Call, output: bytes, command: str = "", directories: Sequence[str] = (), env: Mapping[str, str] | None = None
) -> None:
    """Add the notes for a command's `output`, whatever its status: a pipe into `tail` hides that."""
    if not call.policy:
        return
    from casper_core.process.network_news import network_news
    from casper_core.tools.denial import explain

    news = network_news(call)
    ports = [_PORTS[each["state"]].format(each["port"]) for item in news for each in item["ports"]]
    for line in ports[:_MOST_PORTS]:
        call.note(f"({line})")
    if ports[_MOST_PORTS:]:
        call.note(f"({len(ports) - _MOST_PORTS} more ports are listening)")
    directories = directories or [call.command_directory() or call.cwd]
    explain(call, output.decode(errors="replace"), command, directories, env, news)
