"""`casper.mcp.cards`, and what `casper doctor` says of each server."""

from __future__ import annotations

import time

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.settings import Settings
from casper_mcp import cache, config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from casper_core.process.channel import Channel

_LISTING_SECONDS = 20  # for all servers together: magi lists once a session, and gives up after 30


def cards(call: Call, name: str | None = None) -> tuple[list[dict[str, Any]], list[str]]:
    """The cards of every server, or the one of that name, and why a server has none."""
    aliases = [alias for alias in config.aliases(call) if not name or _belongs(name, alias)]
    settings = call.settings
    if stand_in := not name and settings.harness.lists_unjailed and not settings.profile:
        # A server may run what a jailed command wrote, as `npx` does, so it must not start with no jail now.
        call = Call(call.cwd, Settings(settings.values, '{"reach":true}', settings.harness), call.caller, call.manifest)
    found = _look_up(call, aliases, patient=bool(name), renew=not stand_in)
    listed = [card for known in found.values() for card in known.get("cards", ())]
    listed = [card for card in listed if card["name"] == name] or listed  # all, so that a near name can be offered
    return listed, [f"MCP server {alias}: {known['error']}" for alias, known in found.items() if "error" in known]


def doctor_rows(call: Call) -> Iterator[dict[str, Any]]:
    """Each server is asked anew."""
    aliases = config.aliases(call)
    found = _look_up(call, aliases, cached=False)
    for alias in aliases:
        known = found.get(alias, {})
        state = "failed" if "error" in known else "listed" if known else "off"
        yield {"kind": "server", "name": alias, "state": state} | ({"why": known["error"]} if "error" in known else {})


def _belongs(name: str, alias: str) -> bool:
    return name.startswith(f"mcp__{alias}__") or name in (f"mcp_{alias}_resources", f"mcp_{alias}_prompts")


def _look_up(
    call: Call, aliases: list[str], cached: bool = True, patient: bool = False, renew: bool = True
) -> dict[str, dict[str, Any]]:
    """Each server's `cards` or `error`. Those that must be asked all start together."""
    found: dict[str, dict[str, Any]] = {}
    asked: list[tuple[config.Server, Channel]] = []
    for alias in aliases:
        try:
            if not (server := config.read(call, alias)):
                continue
            known = cache.recall(call, server) if cached else {}
            found[alias] = known = {} if patient and "error" in known else known
            if not known or (renew and known.get("stale")):
                from casper_mcp.kept import reach

                channel = reach(call, server)
                if known:  # its holder renews the cache
                    channel.close()
                else:
                    channel.send({"method": "cards"})
                    asked.append((server, channel))
        except (Failure, OSError) as error:
            found[alias] = {"error": str(error)}
    started = time.monotonic()
    for server, channel in asked:
        seconds = server.timeout + 5 if patient else _LISTING_SECONDS
        call.may_wait(seconds)
        with channel:
            answer = channel.receive(started + seconds - time.monotonic())
        if not answer:
            answer = {"error": f"it has not answered in {seconds} s; its tools are listed once it does"}
            cache.keep(call, server, answer)
        found[server.alias] = answer
    return found
