"""What agents spend. Each caller has a log of it, a line for each request, from which a harness makes its totals.

A record cannot serve for that, since resuming an agent replaces the figures of its last run.
"""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

from casper_agents import rpc
from casper_core.caller import Caller

if TYPE_CHECKING:
    from casper_agents.records import Record

_LOG = "agent-usage.jsonl"


class Meter:
    """Counts what one run spends, in its record and in its caller's log."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._unfinished: dict[str, Any] = {}  # of the response that is on its way

    def feed(self, event: rpc.Event) -> None:
        """Take from an event all that Pi's own totals would."""
        match event:
            case {"type": "message_update", "usage": dict(usage)}:
                self._unfinished = usage
            case {"type": "message_end", "message": {"role": "assistant", "usage": dict(usage)}}:
                self._unfinished = {}
                self._add(usage)
            case (
                {"type": "message_end", "message": {"usage": dict(usage)}}
                | {"type": "compaction_end", "result": {"usage": dict(usage)}}
                | {"type": "entry_appended", "entry": {"type": "usage", "usage": dict(usage)}}
            ):
                self._add(usage)

    def close(self) -> None:
        """A response that was cut off is paid for too, as far as the provider had said."""
        self._add(self._unfinished)

    def _add(self, usage: dict[str, Any]) -> None:
        record = self._record
        tokens = sum(usage.get(kind) or 0 for kind in ("input", "output", "cacheWrite"))
        cost = (usage.get("cost") or {}).get("total") or 0
        if not (tokens or cost or usage.get("cacheRead")):
            return
        record.tokens += tokens
        record.cost += cost
        line = rpc.encode({"type": "usage", "id": record.id, "model": record.model, "usage": usage})
        # Unbuffered, so that a line is one write and agents do not mix theirs. A caller that has gone has no directory.
        with contextlib.suppress(FileNotFoundError), open(log(Caller(record.caller)), "ab", buffering=0) as file:
            file.write(line)


def log(caller: Caller) -> str:
    return f"{caller.path}/{_LOG}"
