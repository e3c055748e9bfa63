"""An agent's conversation, for the model and for the person: what Pi has saved of it, and what is still on its way."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, NamedTuple

from casper_agents import rpc

if TYPE_CHECKING:
    from collections.abc import Sequence

    from casper_agents.records import Record

UNREAD = "user, not read yet"


class Block(NamedTuple):
    """One message. `role` is user, assistant, or a tool's name and then result or error."""

    role: str
    text: str

    def __str__(self) -> str:
        return f"[{self.role}]\n{self.text}".rstrip("\n")


class Transcript:
    """An agent's messages. Asking again reads only what is new."""

    def __init__(self, record: Record) -> None:
        self._lines = rpc.Tail(record.session)
        self._saved: list[Block] = []

    def blocks(self, record: Record) -> list[Block]:
        draft, waiting = record.unsaved()  # first, so that a message which is saved meanwhile is in one or the other
        self._saved += filter(None, map(_block, self._lines.read()))
        # The holder may lag several messages behind Pi's file, so an old draft is not always the last one saved.
        is_saved = any(_is_start(Block("assistant", draft), block) for block in self._saved) if draft else True
        unsaved = [] if is_saved else [Block("assistant", draft)]
        unsaved += [Block("user", text) for text in waiting]
        if self._saved:
            unsaved = [block for block in unsaved if not _is_start(block, self._saved[-1])]
        if record.state == "running" or record.turns:
            unsaved = [Block(UNREAD, block.text) if block.role == "user" else block for block in unsaved]
        return [*self._saved, *unsaved]


def in_common(old: Sequence[object], new: Sequence[object]) -> int:
    """How many items the two start with alike."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(old), len(new)))


def _is_start(block: Block, of: Block) -> bool:
    return block.role == of.role and of.text.strip().startswith(block.text.strip())


def _block(entry: rpc.Event) -> Block | None:
    message = entry.get("message") or entry
    role = "user" if entry["type"] == "custom_message" else message.get("role")
    if role in (None, "system"):
        return None
    lines = [rpc.text_of(message), message.get("errorMessage")]
    for call in rpc.calls_of(message):
        lines.append(f"→ {call['name']} {json.dumps(call.get('arguments'), ensure_ascii=False)}")
    if role == "toolResult":
        role = f"{message.get('toolName')} {'error' if message.get('isError') else 'result'}"
    return Block(role, "\n".join(line.rstrip("\n") for line in lines if line))
