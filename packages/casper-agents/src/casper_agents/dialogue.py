"""One run of a child, as a conversation with Pi. Events go in and commands come out; it does no I/O."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from casper_agents import rpc
from casper_agents.recipe import CASPER_NAMES, GRACE_TURNS

if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_agents.records import Record
    from casper_agents.rpc import Event

_DIALOGS = ("select", "confirm", "input", "editor")
_TELLING_ARGUMENTS = ("command", "pattern", "path")
# Without its advice, which is for a caller that cannot ask.
_JAIL_NOTE = re.compile(r"^\(jail: (.*?)(?:; only the user can allow it.*?(\. Also .*)?)?\)$", re.MULTILINE)
_CANNOT_ASK = re.compile(
    "this jail is fixed by|has a question for the user|cannot honour `outside`|^This agent does not have"
)
_MOST_REFUSALS, _REFUSAL_CHARACTERS = 5, 400


class Dialogue:
    """The state of one run. It keeps the counts in `record` up to date. `outcome` is the final state and its reason.

    `text` is the model's latest message, and `draft` the one that it is writing.
    """

    def __init__(self, record: Record, prompt: str, max_turns: int, send: Callable[[Event], object]) -> None:
        self.record = record
        self.text = self.draft = ""
        self.outcome: tuple[str, str] | None = None
        self._max_turns = max_turns
        self._send = send
        self._unsent = [prompt]
        self._sent: list[str] = []  # and not yet in the conversation
        self._in_flight = self._begun = False
        self._queued: list[str] = []  # in Pi, which has yet to show them to the model
        self._last: dict[str, Any] = {}
        self._calls: dict[str, str] = {}
        self._refusals: dict[str, None] = {}

    @property
    def delivering(self) -> bool:
        """Whether a running Pi has yet to accept a message."""
        return self.record.state == "running" and (self._in_flight or bool(self._unsent))

    @property
    def waiting(self) -> list[str]:
        """The messages that the model has yet to see."""
        return [*self._sent, *self._unsent]

    def refusals(self) -> list[str]:
        """What the jail refused, as remarks. The model's own account may leave that out."""
        said = [text[:_REFUSAL_CHARACTERS] for text in self._refusals]
        if (more := len(said) - _MOST_REFUSALS) > 0:
            said[_MOST_REFUSALS:] = [f"and {more} more such; `agent_result` with `verbose` shows them"]
        return said

    def open(self) -> None:
        self._send({"type": "get_available_models"})

    def steer(self, message: str) -> None:
        self._unsent.append(message)
        self._deliver()

    def feed(self, event: Event) -> None:
        match event["type"]:
            case "response":
                self._on_response(event)
            case "queue_update":
                self._queued = event["steering"]
            case "extension_ui_request" if event.get("method") in _DIALOGS:
                self._send({"type": "extension_ui_response", "id": event["id"], "cancelled": True})
            case "turn_start":
                self.record.activity = "thinking"
            case "message_update":
                self._on_delta(event.get("assistantMessageEvent") or {})
            case "message_end" if event["message"]["role"] == "user":
                self._sent = []
            case "message_end" if event["message"]["role"] == "assistant":
                self._on_assistant_message(event["message"])
            case "tool_execution_start" if not _is_twin(event):
                self.record.tool_uses += 1
                self._calls[event["toolCallId"]] = _summary(event["toolName"], event.get("args"))
            case "tool_execution_end":
                self._on_result(self._calls.pop(event["toolCallId"], ""), event)
            case "agent_settled" if not self._in_flight:  # a steer that just missed this run starts another
                self.outcome = self._final_state()
        self.record.doing = next(reversed(self._calls.values()), "")

    def _on_response(self, response: Event) -> None:
        command, data = response.get("command"), response.get("data") or {}
        if not response.get("success"):
            self.outcome = "failed", f"Pi refused `{command}`: {response.get('error')}"
        elif command == "get_available_models" and self.record.model not in rpc.model_ids(data):
            self.outcome = "failed", f"Pi does not offer {self.record.model} to this agent; give another `model`"
        elif command == "get_available_models":
            self.record.state = "running"
        elif command == "prompt":
            self._in_flight = False
            if data.get("disposition") == "handled" and not self._begun:
                self.outcome = "failed", "one of Pi's extensions took the prompt for itself; try `isolated`"
            self._begun = True
        self._deliver()

    def _deliver(self) -> None:
        """Send all waiting messages as one, those queued in Pi too, since it shows the model only one a turn."""
        if self.record.state != "running" or self.outcome or self._in_flight or not self._unsent:
            return
        if self._queued:
            self._send({"type": "clear_queue"})
        message = "\n\n".join([*self._queued, *self._unsent])
        self._sent, self._unsent, self._in_flight = [message], [], True
        if message.startswith("/"):  # `/compact the logs` would run one of the user's commands
            message = " " + message
        self._send({"type": "prompt", "message": message, "streamingBehavior": "steer"})

    def _on_result(self, call: str, event: Event) -> None:
        text = rpc.text_of(event.get("result") or {})
        self._refusals |= dict.fromkeys(f"its jail refused it: {note}{more}" for note, more in _JAIL_NOTE.findall(text))
        if call and event.get("isError") and _CANNOT_ASK.search(text):
            self._refusals[f"it was refused what only the user can allow: {' '.join(call.split())}"] = None

    def _on_delta(self, delta: dict[str, Any]) -> None:
        kind = delta.get("type", "")
        self.record.activity = "thinking" if kind.startswith("thinking") else "writing"
        if kind == "text_delta":
            self.draft += delta["delta"]
        elif kind == "text_start" and self.draft:
            self.draft += "\n"

    def _on_assistant_message(self, message: dict[str, Any]) -> None:
        self._last = message
        self.draft = self.record.activity = ""
        if message.get("stopReason") not in ("error", "aborted"):
            self.record.turns += 1
            # What it said on the way must not pass for a final answer that was empty.
            if (text := rpc.text_of(message)) or not rpc.calls_of(message):
                self.text = text

    def _final_state(self) -> tuple[str, str]:
        reason = self._last.get("stopReason")
        if reason == "length":
            self.record.remarks.append("its answer was cut off at the model's output limit")
        if reason in ("stop", "length"):
            return "done", ""
        if self._max_turns and self.record.turns >= self._max_turns + GRACE_TURNS:
            return "stopped", f"it was still working {GRACE_TURNS} turns past its turn limit of {self._max_turns}"
        if reason == "error":
            return "failed", f"provider error: {self._last.get('errorMessage')}"
        return "failed", "Pi ended the run before there was an answer"


def _is_twin(event: Event) -> bool:
    """Whether this is `cat` or `shell` again, under Pi's name: see agents-child.js."""
    return "parentToolCallId" in event and event["toolName"] in CASPER_NAMES


def _summary(tool: str, args: object) -> str:
    """A tool call in a few words, by its most telling argument: `bash make test`."""
    given = args if isinstance(args, dict) else {}
    values = [*(given.get(name) for name in _TELLING_ARGUMENTS), *given.values()]
    return f"{tool} {next((value for value in values if isinstance(value, str)), '')[:300]}".strip()
