"""The process's own streams: one request in, one reply out, and nothing else on stdout."""

from __future__ import annotations

import os
import sys

from casper_core.errors import Refusal
from casper_core.system import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, NoReturn

MAX_REQUEST_BYTES = 64 << 20
SILENCE_SECONDS = 30


class Door:
    """The streams of one run of a verb.

    `words` are those after the verb, without the format flags. `out` is the real stdout.
    """

    def __init__(self, verb: str, words: list[str]) -> None:
        self.verb = verb
        self.words = [word for word in words if word not in ("--json", "--cbor")]
        # A closed standard stream must not be handed to the next file that is opened.
        while (spare := os.open(os.devnull, os.O_RDONLY)) <= 2:
            pass
        os.close(spare)
        # From here on, whatever writes to descriptor 1 by mistake reaches stderr.
        self.out = os.dup(1)
        os.dup2(2, 1)
        person = "--json" not in words and os.isatty(self.out)
        self.format = "cbor" if "--cbor" in words else "person" if person else "json"

    def chunks(self) -> Iterator[bytes]:
        """stdin up to its end, within the limits of size and silence."""
        size = 0
        while True:
            try:
                chunk = read(0) if os.isatty(0) else _read_unless_silent()
            except OSError as error:
                raise Refusal(f"that is not a call: stdin cannot be read: {error.strerror}") from None
            if not chunk:
                return
            size += len(chunk)
            if size > MAX_REQUEST_BYTES:
                raise Refusal(f"that is not a call: it is larger than {MAX_REQUEST_BYTES >> 20} MiB")
            yield chunk

    def answer(self, rows: list[dict[str, Any]]) -> NoReturn:
        surface = {"surface": 1} if self.verb == "verbs" else {}
        self.send({"ok": True, "family": 1, **surface, "n": len(rows), "result": rows})
        self.exit()

    def refuse(self, why: str) -> NoReturn:
        self.send({"ok": False, "family": 1, "n": 0, "result": [], "error": why[:4096], "fault": "refused"})
        self.exit()

    def send(self, message: dict[str, Any]) -> None:
        """Write one message in this door's encoding: the reply, or an event ahead of it."""
        try:
            text = jsontext.dumps(message).encode()
        except UnicodeEncodeError:  # a path or an argument that is not UTF-8
            from casper_core.system.text import clean

            text = clean(jsontext.dumps(message)).encode()
            message = jsontext.loads(text)
        if self.format == "cbor":
            import cbor2

            self.print(cbor2.dumps(message))
        elif self.format == "person" and "event" not in message:
            from casper_cli.person import render

            self.print(render(self.verb, message, self.out))
        else:
            self.print(text + b"\n")

    def print(self, data: str | bytes) -> None:
        """Write to the real stdout. If that cannot be done, the process ends with status 1."""
        left = memoryview(data.encode(errors="surrogateescape") if isinstance(data, str) else data)
        while left:
            try:
                left = left[os.write(self.out, left) :]
            except BlockingIOError:
                __import__("select").select([], [self.out], [])
            except OSError:
                os._exit(1)

    def exit(self) -> NoReturn:
        """End the process without Python's orderly shutdown, which costs a tenth of a call and has nothing to do."""
        if hasattr(os, "_exit"):
            os._exit(0)
        sys.exit(0)


def read(fd: int) -> bytes:
    """The next bytes, even from a descriptor that the parent left non-blocking."""
    while True:
        try:
            return os.read(fd, 1 << 16)
        except BlockingIOError:
            __import__("select").select([fd], [], [])


def _read_unless_silent() -> bytes:
    from casper_core.system.deadline import Deadline

    with Deadline(SILENCE_SECONDS):
        return read(0)
    raise Refusal(f"that is not a call: stdin stayed open and silent for {SILENCE_SECONDS} s")
