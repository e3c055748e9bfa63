"""JSON-RPC 2.0: what makes a message, and where its reply goes."""

from __future__ import annotations

from casper_cli.mcp.lines import Oversized
from casper_core.system import jsontext
from casper_core.system.text import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Message = dict[str, Any]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
UNSUPPORTED_VERSION = -32022

MAX_BATCH = 100
_MAX_REASON = 4096


class Fault(Exception):
    """An error reply. `id` is for a line that could not be read, whose id could."""

    def __init__(self, code: int, why: str, data: object = None, id: str | int | None = None) -> None:
        self.error = {"code": code, "message": clean(why[:_MAX_REASON])} | ({} if data is None else {"data": data})
        self.id = id

    def reply(self, id: str | int | None) -> Message:
        return {"jsonrpc": "2.0", "id": id, "error": self.error}


class Batch:
    """Collects one reply, or None, for each message of a batch, and sends them together."""

    def __init__(self, size: int, send: Callable[[object], None]) -> None:
        self._left = size
        self._send = send
        self._replies: list[Message] = []

    def add(self, reply: Message | None) -> None:
        if reply:
            self._replies.append(reply)
        self._left -= 1
        if self._replies and not self._left:
            self._send(self._replies)


def decode(line: bytes | Oversized) -> Any:
    if isinstance(line, Oversized):
        why = f"the message is larger than {line.limit >> 20} MiB"
        raise Fault(INVALID_REQUEST, why, id=_id_at_an_end(line.ends))
    try:
        value = jsontext.loads_request(line)
    except ValueError as error:
        if str(error).startswith(("it is nested", "it holds more")):
            raise Fault(INVALID_REQUEST, f"the message is refused: {error}", id=_id_at_an_end(line)) from None
        raise Fault(PARSE_ERROR, f"the message is not JSON: {error}") from None
    if isinstance(value, list) and not 0 < len(value) <= MAX_BATCH:
        raise Fault(INVALID_REQUEST, f"a batch holds 1 to {MAX_BATCH} messages")
    return value


def encode(message: object) -> bytes:
    # backslashreplace spells a lone surrogate in an id as the escape that the client sent.
    return jsontext.dumps(message).encode(errors="backslashreplace") + b"\n"


def identifier(value: object) -> str | int | None:
    """`value`, if it can be an id or a progress token."""
    return value if isinstance(value, (str, int)) and not isinstance(value, bool) else None


def is_reply(message: object) -> bool:
    return isinstance(message, dict) and "method" not in message and ("result" in message or "error" in message)


def check(message: Any) -> None:
    """Raise unless `message` is a request or a notification."""
    if not isinstance(message, dict):
        raise Fault(INVALID_REQUEST, "a message is a JSON object")
    if message.get("jsonrpc") != "2.0":
        raise Fault(INVALID_REQUEST, '`jsonrpc` must be "2.0"')
    if not isinstance(message.get("method"), str):
        raise Fault(INVALID_REQUEST, "`method` must be text")
    if "id" in message and identifier(message["id"]) is None:
        raise Fault(INVALID_REQUEST, "`id` must be text or a whole number")


def member(parent: Message, name: str) -> Message:
    """An object inside the parameters, which may be left out."""
    value = parent.get(name)
    if value is not None and not isinstance(value, dict):
        raise Fault(INVALID_PARAMS, f"`{name}` must be an object")
    return value or {}


def notification(method: str, params: Message | None = None) -> Message:
    return {"jsonrpc": "2.0", "method": method} | ({"params": params} if params else {})


def _id_at_an_end(line: bytes) -> str | int | None:
    """A client waits for ever on an error without its id, and clients put the id before `params` or after it."""
    import re

    id = rb'"id"\s*:\s*(?:(-?\d{1,20})|"([ !#-\[\]-~]*)")'
    other = rb'"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"'
    found = re.match(rb"\s*\{\s*(?:%s\s*,\s*)*%s\s*," % (other, id), line[:200]) or re.search(
        rb",\s*%s\s*(?:,\s*%s\s*)*\}\s*$" % (id, other), line[-200:]
    )
    return found and (int(found[1]) if found[1] else found[2].decode())
