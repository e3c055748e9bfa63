"""The harness at the other end of `casper surface`: frames in, frames out, and wonders in between."""

from __future__ import annotations

import select
import time
from collections import deque
from typing import TYPE_CHECKING

from casper_cli.door import MAX_REQUEST_BYTES, read
from casper_cli.surface import frames
from casper_core.errors import Failure
from casper_core.system import jsontext
from casper_core.system.jsontext import plain_data

if TYPE_CHECKING:
    from casper_cli.door import Door
    from casper_core.tools.frames import Answer, Input, Reply, Wonder

WONDER_SECONDS = 10
_MAX_QUEUED = 100_000
_MAX_EARLY = 100  # a script may pipe in its answers before they are asked for


class Harness:
    """The frames on stdin and stdout. Those that arrive while a wonder waits for its answer are queued."""

    def __init__(self, door: Door) -> None:
        self._door = door
        self._queue: deque[Input] = deque()
        self._line = bytearray()
        self._answers: dict[object, Answer] = {}
        self._wondered = 0
        self._closing = self._closed = False  # a `close` has arrived; it has been handed over

    def next(self) -> Input:
        """The next frame that is not an answer. The end of stdin is a `close`."""
        while not self._queue:
            self._read()
        self._closed = self._queue[0]["event"] == "close"
        return self._queue.popleft()

    def send(self, frame: Reply | Wonder) -> None:
        self._door.print(jsontext.dumps(frame) + "\n")

    def wonder(self, verb: str, args: object) -> object:
        """The harness's answer to a question. A refusal, or no answer in time, is a Failure."""
        if self._closed:  # nothing answers a `close`, not even with a question
            raise Failure("the surface is closing")
        self._wondered += 1
        self.send({"event": "ask", "wondered": self._wondered, "wonder": plain_data(verb), "args": plain_data(args)})
        deadline = time.monotonic() + WONDER_SECONDS
        while not (answer := self._answers.pop(self._wondered, None)):
            if self._closing:
                raise Failure("the surface closed before the harness answered")
            remaining = deadline - time.monotonic()
            if remaining <= 0 or len(self._queue) > _MAX_QUEUED or not select.select([0], [], [], remaining)[0]:
                raise Failure(f"the harness did not answer within {WONDER_SECONDS} s")
            self._read()
        if answer["answer"] != "told":
            raise Failure(str(answer["because"] or "the harness refused"))
        return answer["said"]

    def _read(self) -> None:
        try:
            data = read(0)
        except OSError:
            data = b""
        *ended, rest = data.split(b"\n")
        if not data and self._line:  # the last line had no line feed
            ended = [b""]
        for part in ended:
            self._take(frames.parse(bytes(self._line + part)))
            self._line.clear()
        if len(self._line) < MAX_REQUEST_BYTES:  # the rest of a longer line is dropped, which makes it unreadable
            self._line += rest
        if not data:
            self._take({"event": "close"})

    def _take(self, frame: Input | Answer) -> None:
        if frame["event"] != "answer":
            self._closing |= frame["event"] == "close"
            self._queue.append(frame)
        elif frame["wondered"] in range(self._wondered, self._wondered + _MAX_EARLY):
            self._answers[frame["wondered"]] = frame
