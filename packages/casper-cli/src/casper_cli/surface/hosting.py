"""Surfaces and questions in the person's own terminal."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from typing import IO, TYPE_CHECKING, Any

from casper_cli.surface import frames
from casper_core.errors import Refusal
from casper_core.system import jsontext, stderr
from casper_core.system.width import wrap
from casper_screen import host

if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_cli.request import Request
    from casper_cli.surface.frames import Frame
    from casper_core.runner import Runner
    from casper_core.tools.wire import Ask, Line


def show(runner: Runner, call: Request, rows: int, tick: int | None) -> str | None:
    """Host a tool's surface, and return its answer.

    The surface has its own process, as under any harness, so that no fault in it leaves the terminal raw. That process
    is casper itself and not a program of the call's, so it does not start through `process.spawning`.
    """
    argv = [sys.executable, "-P", "-m", "casper_cli", "surface", call.tool]
    env = os.environ | {"CASPER_CONFIGURE": jsontext.dumps(runner.settings.values)}
    with (
        tempfile.TemporaryFile() as printed,
        subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=printed) as child,
    ):
        assert child.stdin and child.stdout
        link = _Link(child.stdin, child.stdout, {"id": runner.caller.key, "cwd": runner.cwd})
        try:
            return _host(link.exchange, rows=rows, tick=tick, args=call.args)
        finally:
            try:
                child.communicate(timeout=1)
            except subprocess.TimeoutExpired:
                child.kill()
            printed.seek(0)
            stderr.write(printed.read(1 << 16))


def pick(question: Ask) -> str | None:
    """The id of the option chosen."""
    return _host(_Picker(question).step, rows=None) or None


def _host(surface: Callable[[Frame], Frame], **options: Any) -> str | None:
    try:
        return host(surface, **options)
    except OSError as error:
        raise Refusal(f"`play` needs a terminal: {error}") from None


class _Link:
    """The harness's end of the pipes to a surface's process."""

    def __init__(self, outgoing: IO[bytes], incoming: IO[bytes], session: dict[str, str]) -> None:
        self._outgoing = outgoing
        self._incoming = incoming
        self._session = session

    def exchange(self, frame: Frame) -> Frame:
        self._send(frame)
        while frame["event"] != "close" and (line := self._incoming.readline()):
            reply: Frame = jsontext.loads(line)
            if reply["event"] != "ask":
                return reply
            told = {"answer": "told", "said": self._session}
            refused = {"answer": "refused", "because": "there is no model behind `casper play`"}
            self._send(
                {"event": "answer", "wondered": reply["wondered"]} | (told if reply["wonder"] == "session" else refused)
            )
        return frames.done("failed: the surface's process ended")

    def _send(self, frame: Frame) -> None:
        try:
            self._outgoing.write(jsontext.dumps(frame).encode(errors="replace") + b"\n")
            self._outgoing.flush()
        except BrokenPipeError:
            pass


class _Picker:
    """A surface that puts a tool's question as a list of options."""

    def __init__(self, question: Ask) -> None:
        self._question = question
        self._options = question["options"]
        self._chosen = self._rows = self._cols = 0

    def step(self, frame: Frame) -> Frame:
        self._rows, self._cols = frame.get("rows", self._rows), frame.get("cols", self._cols)
        key = frame.get("key") if frame.get("state") != "up" else None
        if key in ("esc", "q", "ctrl+c") or not self._options:
            return frames.done("")
        if key in ("enter", "space"):
            return frames.done(self._options[self._chosen]["id"])
        self._chosen = (self._chosen + (key in ("down", "j")) - (key in ("up", "k"))) % len(self._options)
        return frames.draw(self._lines(), None, self._rows, self._cols)

    def _lines(self) -> list[Line]:
        asked = self._question["question"].split("\n")
        rows = [row for line in asked for row in wrap(line, max(self._cols, 1)) or [""]]
        title: list[Line] = [[{"role": "title", "text": row}] for row in rows]
        options: list[Line] = [
            [
                {"role": "marker", "text": "> " if index == self._chosen else "  "},
                {"role": "text", "text": option["label"]},
                {"role": "muted", "text": f"  {option.get('about', '')}"},
            ]
            for index, option in enumerate(self._options)
        ]
        options = options[max(self._chosen + 1 - (self._rows - len(title)), 0) :]
        detail, room = self._question.get("detail", []), max(self._rows - len(title) - len(options), 1)
        if len(detail) > room:
            detail = [*detail[: room - 1], [{"role": "muted", "text": f"… {len(detail) - room + 1} more lines"}]]
        return [*detail, *title, *options]
