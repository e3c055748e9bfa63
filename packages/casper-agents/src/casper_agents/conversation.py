"""Forking the parent's Pi session, for a child that inherits its context."""

from __future__ import annotations

import os
import uuid
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from casper_agents import rpc
from casper_agents.exposure import is_exposed
from casper_core.errors import Failure
from casper_core.process.confined import confined

if TYPE_CHECKING:
    from casper_core.call import Call

_VARIABLE = "CASPER_PARENT_CONVERSATION"


def of_parent(call: Call, cwd: str) -> bytes:
    """The parent's conversation as a new session. It is copied now, because a queued child starts later."""
    path = os.environ.get(_VARIABLE)
    otherwise = "set `inherit_context` to false, and put what the agent needs in `prompt`"
    if not path:
        raise Failure(f"`inherit_context` needs the parent's conversation, and this harness gave none; {otherwise}")
    entries = confined(call, _entries, path) if is_exposed(path, call.policy) else _entries(call, path)
    if not entries or entries[0]["type"] != "session":
        raise Failure(f"`inherit_context` found no Pi conversation in {path}; {otherwise}")
    header = entries[0] | {"id": str(uuid.uuid4()), "cwd": cwd, "parentSession": path}
    return b"".join(map(rpc.encode, [header, *_before_pending_call(entries[1:])]))


def empty(cwd: str) -> bytes:
    """A session that is yet to begin. Pi takes its directory from that, wherever it is started."""
    began = datetime.now(UTC).isoformat()
    return rpc.encode({"type": "session", "version": 3, "id": str(uuid.uuid4()), "timestamp": began, "cwd": cwd})


def has_begun(session: str) -> bool:
    return any(entry["type"] == "message" for entry in rpc.Tail(session).read())


def _entries(call: Call, path: str) -> list[dict[str, Any]]:
    return rpc.Tail(path).read()


def _before_pending_call(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The entries without the parent's unanswered call of `agent`, which a child would take for its own."""
    answered = set()
    for index in reversed(range(len(entries))):
        message = entries[index].get("message") or {}
        if message.get("role") == "toolResult":
            answered.add(message.get("toolCallId"))
        elif message.get("role") in ("user", "assistant"):
            if all(call["id"] in answered for call in rpc.calls_of(message)):
                break
            text = rpc.text_of(message)
            spoken = message | {"content": [{"type": "text", "text": text}], "stopReason": "stop"}
            return entries[:index] + ([entries[index] | {"message": spoken}] if text.strip() else [])
    return entries
