"""Pi's RPC mode: one JSON object a line, each way."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from casper_agents import CHILD, setting
from casper_core.errors import Failure
from casper_core.process.command import capture
from casper_core.process.environment import inherited, word
from casper_core.system import directories

if TYPE_CHECKING:
    from casper_core.call import Call

Event = dict[str, Any]

START_SECONDS = 60
_COMPLAINT_CHARACTERS = 1000


def encode(command: Event) -> bytes:
    return json.dumps(command).encode() + b"\n"


class Decoder:
    """Bytes in, events out. A line that is not one, such as a wrapper script's greeting, is skipped."""

    def __init__(self) -> None:
        self._partial = bytearray()

    def feed(self, data: bytes) -> list[Event]:
        self._partial += data
        if b"\n" not in data:
            return []
        *lines, self._partial = self._partial.split(b"\n")
        events = []
        for line in lines:
            try:
                event = json.loads(line.decode(errors="replace"))
            except (ValueError, RecursionError):
                continue
            if isinstance(event, dict) and "type" in event:
                events.append(event)
        return events


class Tail:
    """A file of events that grows, such as a session's."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._offset = 0
        self._decoder = Decoder()

    def read(self) -> list[Event]:
        """Those that have been added since the last time."""
        if not os.path.isfile(self._path):
            return []
        with open(self._path, "rb") as file:
            file.seek(self._offset)
            data = file.read()
        self._offset += len(data)
        return self._decoder.feed(data)


def ask(call: Call, cwd: str | None, flags: list[str], questions: list[str], seconds: float) -> list[dict[str, Any]]:
    """The answers of a Pi that is started for these questions alone. With no `cwd`, it runs nothing of a project's."""
    env = inherited(call) | {CHILD: "catalogue"}
    if cwd is None:
        flags, env["PATH"] = [*flags, "--no-approve"], _path_outside(call.cwd, env.get("PATH", os.defpath))
    argv = [*map(word, setting(call, "command")), "--mode", "rpc", "--no-session", "--no-mcp", "--offline", *flags]
    stdin = b"".join(encode({"type": question}) for question in questions)
    done = capture(call, argv, env, cwd or "/", stdin, seconds)
    answers = {event.get("command"): event.get("data") for event in Decoder().feed(done["out"])}
    if not all(isinstance(answers.get(question), dict) for question in questions):
        raise Failure(f"Pi did not answer{complaint(done['err'])}")
    return [answers[question] or {} for question in questions]


def _path_outside(project: str, path: str) -> str:
    """`path` without the project's own directories, where a jailed command could have put a `pi` or a `node`."""
    root = Path(project).resolve()
    if Path(directories.home()).resolve().is_relative_to(root):  # no jail has such a root
        return path
    return ":".join(entry for entry in path.split(":") if not Path(entry).resolve().is_relative_to(root))


def complaint(stderr: bytes) -> str:
    """The end of what Pi wrote to stderr, ready to close a sentence."""
    text = stderr.decode(errors="replace").strip()
    if len(text) > _COMPLAINT_CHARACTERS:
        text = f"…{text[-_COMPLAINT_CHARACTERS:]}"
    return f": {text}" if text else ""


def model_id(model: dict[str, Any] | None) -> str:
    return f"{model['provider']}/{model['id']}" if model else ""


def model_ids(answer: dict[str, Any]) -> list[str]:
    return [model_id(model) for model in answer.get("models", [])]


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part.get("type") == "text")


def calls_of(message: dict[str, Any]) -> list[dict[str, Any]]:
    content = message.get("content")
    return [part for part in content if part.get("type") == "toolCall"] if isinstance(content, list) else []
