"""Pi's RPC mode: one JSON object a line, each way."""

from __future__ import annotations

import json
import os
from typing import Any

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
