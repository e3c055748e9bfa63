"""Forking the parent's Pi session, for a child that inherits its context."""

from __future__ import annotations

import os
import uuid
from typing import Any

from casper_agents import rpc
from casper_core.errors import Failure

_VARIABLE = "CASPER_PARENT_CONVERSATION"


def of_parent(cwd: str) -> bytes:
    """The parent's conversation as a new session. It is copied now, because a queued child starts later."""
    path = os.environ.get(_VARIABLE)
    otherwise = "set `inherit_context` to false, and put what the agent needs in `prompt`"
    if not path:
        raise Failure(f"`inherit_context` needs the parent's conversation, and this harness gave none; {otherwise}")
    entries = rpc.Tail(path).read()
    if not entries or entries[0]["type"] != "session":
        raise Failure(f"`inherit_context` found no Pi conversation in {path}; {otherwise}")
    header = entries[0] | {"id": str(uuid.uuid4()), "cwd": cwd, "parentSession": path}
    return b"".join(map(rpc.encode, [header, *_before_pending_call(entries[1:])]))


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
