"""A tool's `ask` as an elicitation, and the person's choice as `answered`."""

from __future__ import annotations

from casper_cli.mcp import rpc
from casper_core.errors import Failure
from casper_core.system import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_cli.mcp.rpc import Message
    from casper_core.tools.wire import Ask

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


def answer_in(reply: Message, offered: list[str]) -> str:
    """The answer in a reply to an elicitation. Anything else is a Failure, so a tool never takes it for consent."""
    match reply:
        case {"result": {"action": "accept", "content": {"answer": str(answer)}}} if answer in offered or not offered:
            return answer
        case {"error": {"message": str(why)}}:
            raise Failure(f"the client could not ask its question: {why[:1000]}")
        case {"result": {"action": "decline"}}:
            raise Failure("the person declined to answer its question")
        case {"result": {"action": "cancel"}}:
            raise Failure("the person dismissed its question")
    raise Failure(f"the client's reply to its question was not {' or '.join(offered) or 'text'}")


def input_required(ask: Ask, runs: int) -> Message:
    """The stateless way to ask: a result that has the client call again, with the answer and this state."""
    state = jsontext.dumps([runs, choices(ask)])
    return {"resultType": "input_required", "inputRequests": {_FIELD: elicitation(ask)}, "requestState": state}


def resumed(params: Message) -> tuple[int, str | None]:
    """How often a stateless call has run, and the answer that it now brings."""
    state, result = params.get("requestState"), rpc.member(params, "inputResponses").get(_FIELD)
    if state is None or result is None:
        return 0, None
    try:
        match isinstance(state, str) and jsontext.loads(state):
            case [int(runs), list(offered)] if all(isinstance(choice, str) for choice in offered):
                return runs, answer_in({"result": result}, offered)
    except ValueError:
        pass
    raise rpc.Fault(rpc.INVALID_PARAMS, "`requestState` is not one that this server gave")
