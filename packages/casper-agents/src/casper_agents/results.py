"""Reaching an agent that exists: reading it, steering it, stopping it, and hearing that it has finished."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, Any, TypedDict, final

from casper_agents import display, records
from casper_core.errors import Failure
from casper_core.process.channel import connect

if TYPE_CHECKING:
    from casper_agents.records import Record
    from casper_core.call import Call
    from casper_core.process.channel import Channel

    @final
    class Steer(TypedDict):
        """To an agent's holder: pass this on to the agent. The answer is `Accepted`."""

        steer: str

    class Accepted(TypedDict):
        accepted: bool  # false if the agent had already finished

    @final
    class Reading(TypedDict):
        """To an agent's holder: the sender will read the result, so no notice of it is owed."""

        reading: bool


ASKED_TO_STOP = "it was told to stop"
_ANSWER_SECONDS = 15
_READING: Reading = {"reading": True}


def view(record: Record) -> dict[str, Any]:
    """An agent as Lua sees it."""
    fields = {name: getattr(record, name) for name in ("id", "type", "model", "state", "active", "remarks")}
    return fields | {"doing": record.doing or None, "status": display.status(record), "text": record.text()}


def read(call: Call, id: str, *, wait: float = 0, verbose: bool = False) -> dict[str, Any]:
    record = records.find(id, call.caller)
    if record.active and wait > 0 and (holder := connect(record.directory)):
        with holder:
            holder.send(_READING)
            wait_for_end(call, holder, wait)
    record = records.read(record.id)
    if not record.active:
        record.claim_notice()
    if not verbose:
        return view(record)
    from casper_agents.conversation import transcript

    return view(record) | {"conversation": transcript(record.session)}


def steer(call: Call, id: str, message: str) -> dict[str, Any]:
    call.outside_jail("steer an agent")
    record = records.find(id, call.caller)
    if holder := connect(record.directory):
        with holder:
            request: Steer = {"steer": message}
            holder.send(request)
            reply: Accepted | None = holder.receive(_ANSWER_SECONDS)
            # With no reply from a living holder, Pi is busy, and will find the message waiting.
            if reply.get("accepted") if reply else not holder.closed:
                return view(records.read(record.id))
            wait_for_end(call, holder, _ANSWER_SECONDS)
    raise _too_late(records.read(record.id))


def stop(call: Call, id: str) -> dict[str, Any]:
    """Returns once the child and all that it started are gone."""
    call.outside_jail("stop an agent")
    record = records.find(id, call.caller)
    if not (record.active and (holder := connect(record.directory))):
        raise _too_late(records.read(record.id))
    with holder:
        if record.caller == call.caller.key:  # another caller's agent still owes its notice
            holder.send(_READING)
        holder.send_end(ASKED_TO_STOP)
        wait_for_end(call, holder, _ANSWER_SECONDS)
    return view(records.read(record.id))


def notices(call: Call) -> list[str]:
    """Those that are to ride on a result: none, if the harness delivers them itself."""
    if os.environ.get("CASPER_AGENT_NOTICES") == "harness":
        return []
    return list(claim_notices(records.of_caller(call.caller)).values())


def claim_notices(agents: list[Record]) -> dict[str, str]:
    finished = [record for record in agents if not record.active and record.claim_notice()]
    return {record.id: display.notice(record, record.text()) for record in finished}


def wait_for_end(call: Call, holder: Channel, seconds: float) -> None:
    """Wait until the holder has gone, which is after it has recorded the end."""
    call.may_wait(seconds)
    deadline = time.monotonic() + seconds
    while holder.receive(deadline - time.monotonic()) is not None:
        pass


def _too_late(record: Record) -> Failure:
    return Failure(
        f"agent {record.id} has already finished ({record.state}, on {record.model}); "
        "read it with `agent_result`, or continue it with `agent` and `resume`"
    )
