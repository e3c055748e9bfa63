"""Reaching an agent that exists: reading it, steering it, stopping it, and hearing that it has finished."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, final

from casper_agents import display, jails, records
from casper_agents.transcript import Transcript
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
        by_person: NotRequired[bool]

    class Accepted(TypedDict):
        accepted: bool  # false if the agent had already finished

    @final
    class Reading(TypedDict):
        """To an agent's holder: the sender will read the result, so no notice of it is owed."""

        reading: bool


# The reasons with which a holder is told to end its agent.
ASKED_TO_STOP, STOPPED_BY_PERSON = "it was told to stop", "the user stopped it"
INTERRUPTED = "the call that was waiting for it was interrupted"
_ANSWER_SECONDS = 15
_READING: Reading = {"reading": True}


def view(record: Record) -> dict[str, Any]:
    """An agent as Lua sees it."""
    names = ("id", "type", "model", "state", "active", "remarks", "tokens", "cost")
    fields = {name: getattr(record, name) for name in names}
    return fields | {"doing": record.doing or None, "status": display.status(record), "text": record.text()}


def find(call: Call, id: str, act: str) -> Record:
    """The agent that `call` names, if it may reach it. `act` completes "cannot …"."""
    jails.require_network(call, act)
    record = records.find(id, call.caller)
    if not jails.may_reach(call, record):
        raise Failure(f"cannot {act}: {record.id} was started outside this jail, or in a wider one; start another")
    return record


def read(call: Call, id: str, *, wait: float = 0, verbose: bool = False) -> dict[str, Any]:
    record = find(call, id, "read an agent")
    if record.active and wait > 0 and (holder := connect(record.directory)):
        with holder:
            holder.send(_READING)
            call.may_wait(wait)
            wait_for_end(holder, wait)
    record = records.read(record.id)
    if not record.active:
        record.claim_notice()
    if not verbose:
        return view(record)
    return view(record) | {"conversation": "\n\n".join(map(str, Transcript(record).blocks(record)))}


def steer(call: Call, id: str, message: str) -> dict[str, Any]:
    call.may_wait(2 * _ANSWER_SECONDS)
    return view(send_steer(find(call, id, "steer an agent"), message))


def stop(call: Call, id: str) -> dict[str, Any]:
    call.may_wait(_ANSWER_SECONDS)
    record = find(call, id, "stop an agent")
    # Another caller's agent still owes its notice.
    return view(send_stop(record, ASKED_TO_STOP, reading=record.caller == call.caller.key))


def send_steer(record: Record, message: str, by_person: bool = False) -> Record:
    if holder := connect(record.directory):
        with holder:
            request: Steer = {"steer": message, "by_person": by_person}
            holder.send(request)
            reply: Accepted | None = holder.receive(_ANSWER_SECONDS)
            # With no reply from a living holder, Pi is busy, and will find the message waiting.
            if reply.get("accepted") if reply else not holder.closed:
                return records.read(record.id)
            wait_for_end(holder, _ANSWER_SECONDS)
    raise _too_late(records.read(record.id), by_person)


def send_stop(record: Record, why: str, reading: bool = False) -> Record:
    """Returns once the child and all that it started are gone."""
    if not (record.active and (holder := connect(record.directory))):
        raise _too_late(records.read(record.id), why == STOPPED_BY_PERSON)
    with holder:
        if reading:
            holder.send(_READING)
        holder.send_end(why)
        wait_for_end(holder, _ANSWER_SECONDS)
    return records.read(record.id)


def notices(call: Call) -> list[str]:
    """Those that are to ride on a result: none, if the harness delivers them itself."""
    if os.environ.get("CASPER_AGENT_NOTICES") == "harness":
        return []
    agents = [record for record in records.of_caller(call.caller) if jails.may_reach(call, record)]
    return list(claim_notices(agents).values())


def claim_notices(agents: list[Record]) -> dict[str, str]:
    finished = [record for record in agents if not record.active and record.claim_notice()]
    return {record.id: display.notice(record, record.text()) for record in finished}


def wait_for_end(holder: Channel, seconds: float) -> None:
    """Wait until the holder has gone, which is after it has recorded the end."""
    deadline = time.monotonic() + seconds
    while holder.receive(deadline - time.monotonic()) is not None:
        pass


def _too_late(record: Record, for_person: bool) -> Failure:
    finished = f"agent {record.id} has already finished ({record.state}, on {record.model})"
    if record.active:  # its holder is too busy to answer
        finished = f"agent {record.id} is about to finish ({record.doing or record.state})"
    if for_person:
        return Failure(finished)
    return Failure(f"{finished}; read it with `agent_result`, or continue it with `agent` and `resume`")
