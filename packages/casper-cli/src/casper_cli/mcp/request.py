"""One request, in either generation of the protocol.

Up to 2025-11-25 a handshake fixes the version and the client's capabilities. From 2026-07-28 every request carries
them, and every result says what type it is.
"""

from __future__ import annotations

from casper_cli import __version__
from casper_cli.mcp import rpc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_cli.mcp.rpc import Message

WITH_HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
STATELESS = ("2026-07-28",)
VERSIONS = [*STATELESS, *WITH_HANDSHAKE]
META = "io.modelcontextprotocol/"
SERVER = {"name": "casper", "version": __version__}


class Request:
    """A client's request. `reply` is called once: with the reply, or with None if the request was cancelled."""

    def __init__(self, message: Message, reply: Callable[[Message | None], None], handshake: Message | None) -> None:
        self.id: str | int = message["id"]
        self.params = rpc.member(message, "params")
        self._reply = reply

        meta = rpc.member(self.params, "_meta")
        version = meta.get(f"{META}protocolVersion")
        if version is not None and version not in VERSIONS:
            if not isinstance(version, str):
                raise rpc.Fault(rpc.INVALID_PARAMS, f"`{META}protocolVersion` must be text")
            data = {"supported": VERSIONS, "requested": version}
            raise rpc.Fault(rpc.UNSUPPORTED_VERSION, f"unsupported protocol version: {version}", data)
        self.stateless = version in STATELESS or message["method"] in ("server/discover", "subscriptions/listen")
        self.capabilities = rpc.member(meta, f"{META}clientCapabilities") if self.stateless else handshake or {}
        self.progress_token = rpc.identifier(meta.get("progressToken"))

    def answer(self, result: Message) -> None:
        if self.stateless:
            meta = result.get("_meta", {}) | {f"{META}serverInfo": SERVER}
            result = {"resultType": "complete"} | result | {"_meta": meta}
        self._reply({"jsonrpc": "2.0", "id": self.id, "result": result})

    def answer_listing(self, result: Message) -> None:
        """A listing holds only until someone saves a Lua file, so it is not to be cached."""
        self.answer(result | {"ttlMs": 0, "cacheScope": "private"} if self.stateless else result)

    def refuse(self, fault: rpc.Fault) -> None:
        self._reply(fault.reply(self.id))

    def drop(self) -> None:
        self._reply(None)
