"""A tool's `ask` as an elicitation, and the person's choice as `answered`."""

from __future__ import annotations

import hashlib
import secrets
import time
from typing import TYPE_CHECKING, NamedTuple

from casper_cli.mcp import rpc
from casper_core.errors import Failure
from casper_core.system import jsontext

if TYPE_CHECKING:
    from casper_cli.mcp.rpc import Message
    from casper_core.tools.wire import Ask

STATE_SECONDS = 3600
MAX_OPEN = 1024
_FIELD = "answer"


def can_be_asked(capabilities: Message) -> bool:
    modes = capabilities.get("elicitation")
    return isinstance(modes, dict) and (not modes or "form" in modes)


def choices(ask: Ask) -> list[str]:
    return [option["id"] for option in ask["options"]]


def elicitation(ask: Ask) -> Message:
    """A form of one field: a choice, or free text when the question has no options."""
    options = ask["options"]
    field: Message = {"type": "string", "title": "Answer"}
    if options:
        # The one spelling of labelled choices that every revision takes.
        field |= {"enum": choices(ask), "enumNames": [option["label"] for option in options]}
    paragraphs = (
        ask["question"],
        "\n".join("".join(span["text"] for span in line) for line in ask.get("detail", [])),
        "\n".join(f"{option['label']}: {option['about']}" for option in options if "about" in option),
    )
    schema = {"type": "object", "properties": {_FIELD: field}, "required": [_FIELD]}
    params = {"message": "\n\n".join(filter(None, paragraphs)), "requestedSchema": schema}
    return {"method": "elicitation/create", "params": params}


def answer_in(reply: Message, offered: list[str], unanswered: str) -> str:
    """The answer in a reply to an elicitation. Anything else is a Failure, so a tool never takes it for consent.

    `unanswered` is what the tool said along with its question, for when there is no answer.
    """
    match reply:
        case {"result": {"action": "accept", "content": {"answer": str(answer)}}} if answer in offered or not offered:
            return answer
        case {"error": {"message": str(message)}}:
            why = f"the client could not ask its question: {message[:1000]}"
        case {"result": {"action": "decline"}}:
            why = "the person declined to answer its question"
        case {"result": {"action": "cancel"}}:
            why = "the person dismissed its question"
        case _:
            why = f"the client's reply to its question was not {' or '.join(offered) or 'text'}"
    raise Failure(f"{why}. {unanswered}" if unanswered else why)


class RequestStates:
    """The questions that stateless calls have yet to answer.

    An answer may carry a permission, so the client holds none of this. Its `requestState` is a random name, which
    works once, for a while, and only in the call that asked.
    """

    def __init__(self) -> None:
        self._open: dict[str, _Asked] = {}

    def input_required(self, params: Message, ask: Ask, runs: int, unanswered: str) -> Message:
        """The stateless way to ask: a result that has the client call again, with the answer and this state."""
        if len(self._open) >= MAX_OPEN:
            del self._open[next(iter(self._open))]
        state = secrets.token_urlsafe(24)
        self._open[state] = _Asked(_digest(params), time.time() + STATE_SECONDS, runs, choices(ask), unanswered)
        return {"resultType": "input_required", "inputRequests": {_FIELD: elicitation(ask)}, "requestState": state}

    def resumed(self, params: Message) -> tuple[int, str | None]:
        """How often a stateless call has run, and the answer that it now brings."""
        state, result = params.get("requestState"), rpc.member(params, "inputResponses").get(_FIELD)
        if state is None:
            return 0, None
        asked = self._open.get(state) if isinstance(state, str) else None
        if not asked or asked.call != _digest(params) or time.time() > asked.expires:
            why = "`requestState` is not one that this server gave for this call, or has been used, or has expired"
            raise rpc.Fault(rpc.INVALID_PARAMS, f"{why}; send the call again without it")
        del self._open[state]
        if result is None:
            return 0, None
        return asked.runs, answer_in({"result": result}, asked.offered, asked.unanswered)


class _Asked(NamedTuple):
    call: bytes
    expires: float
    runs: int
    offered: list[str]
    unanswered: str


def _digest(params: Message) -> bytes:
    # A client may write the same arguments again in another order, or 2.0 as 2.
    call = jsontext.plain_data([params["name"], rpc.member(params, "arguments")])
    return hashlib.sha256(jsontext.dumps(call).encode()).digest()
