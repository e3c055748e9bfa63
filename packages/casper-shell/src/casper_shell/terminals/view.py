"""A terminal as a surface: a program of its own, or the model's terminal, borrowed."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from casper_core.errors import Failure
from casper_core.process import environment, ledger
from casper_core.process.channel import connect
from casper_core.process.environment import with_changes, word
from casper_core.process.holder import ParentChannel
from casper_shell import kinds
from casper_shell.terminals.primitives import ANSWER_SECONDS, MAX_COLS, MAX_ROWS, find_terminal, save_scrolled
from casper_shell.terminals.program import Program
from casper_shell.terminals.starting import launch_terminal

if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.process.channel import Channel, Error
    from casper_core.tools.frames import Input
    from casper_core.tools.wire import Ending, Picture
    from casper_shell.kinds import Status
    from casper_shell.terminals.messages import Draw, Forward, Screen, Use

# A borrowed terminal gets `esc` only once it is clear that no second one follows. Otherwise leaving would put half an
# `alt+` key in front of whatever the model types next.
_SECOND_ESCAPE_SECONDS = 0.5


class View:
    """The surface that shows a terminal to a person.

    `declared` is what a tool's `screen` returned: a `command` with `args`, a `shell` line, or a `terminal` id.
    """

    def __init__(self, call: Call, declared: dict[str, Any], rows: int, cols: int) -> None:
        self._call = call
        self._after_escape = False
        self._withheld: tuple[float, Input] | None = None
        self._entry = find_terminal(call, word(declared["terminal"])) if "terminal" in declared else None
        self._holder: Channel | None
        if self._entry:
            self._holder = connect(self._entry.path)
        else:
            size = min(rows or 24, MAX_ROWS), min(cols or 80, MAX_COLS)
            with call.around_command(word(declared.get("shell") or declared.get("command", "")), "terminal"):
                self._holder = launch_terminal(call, _program(call, declared), *size, deferred=False)

    def step(self, frame: Input) -> Picture | Ending | None:
        if frame["event"] == "close":
            return None  # the holder sees this process go
        if frame["event"] == "key" and frame["state"] == "down":
            if frame["key"] == "esc" and self._after_escape:
                return self._leave()
            self._after_escape = frame["key"] == "esc"
            if self._after_escape and self._entry:
                self._withheld = time.monotonic() + _SECOND_ESCAPE_SECONDS, frame
                return None
        if frame["event"] == "open" or frame["event"] == "resize":
            frame = frame.copy()
            frame["rows"], frame["cols"] = min(frame["rows"], MAX_ROWS), min(frame["cols"], MAX_COLS)
        picture: Picture | None = None
        for due in (*self._released(), frame):
            reply = self._ask({"frame": due})
            if "state" in reply:
                return self._done(reply)
            picture = {"lines": reply["draw"], "cursor": reply["cursor"]} if reply else picture
        return picture

    def _released(self) -> list[Input]:
        if not self._withheld or (self._after_escape and time.monotonic() < self._withheld[0]):
            return []
        (_, escape), self._withheld = self._withheld, None
        return [escape]

    def _ask(self, message: Use | Forward) -> Draw | Screen | Status:
        reply: Draw | Screen | Error | None = None
        if self._holder:
            self._holder.send(message)
            reply = self._holder.receive(ANSWER_SECONDS)
        if reply is None:
            if self._entry and (status := kinds.status(self._entry))["state"] == "ended":
                return status
            self._end()
            raise Failure("the process that held the terminal was killed, or does not answer")
        if "error" in reply:
            raise Failure(reply["error"])
        return reply

    def _leave(self) -> Ending:
        reply = self._ask({"use": {"wait": 0}})
        assert "state" in reply  # a `Use` is never answered with a `Draw`
        return self._done(reply)

    def _done(self, report: Screen | Status) -> Ending:
        self._end()
        if report["state"] == "running":
            how = f"the person detached; term {self._entry.id} still runs" if self._entry else "closed by the person"
        elif report.get("stopped"):
            how = f"stopped ({report['stopped']})"
        else:
            how = f"ended by {report['signal']}" if report.get("signal") else f"exit {report['code']}"
        lines = [how, report["screen"]]
        if scrolled := save_scrolled(self._call, report["scrolled"]):
            where = f"; they are in {scrolled['path']}" if scrolled["path"] else ""
            lines.append(f"(at least {scrolled['lines']} lines scrolled off the top{where})")
        return {"answered": "\n".join(filter(None, lines))}

    def _end(self) -> None:
        if isinstance(self._holder, ParentChannel):
            self._holder.dismiss()
        elif self._entry:
            ledger.end_strays(self._entry.path)


def _program(call: Call, declared: dict[str, Any]) -> Program:
    if "shell" in declared:
        return Program.in_shell(call, word(declared["shell"]))
    args, env = declared.get("args") or [], declared.get("env") or {}
    if "command" not in declared or not isinstance(args, list) or not isinstance(env, dict):
        raise Failure("`screen` returns {command = text, args = {…}, cwd = text, env = {NAME = text}}")
    argv = [word(value) for value in (declared["command"], *args)]
    return Program(argv, with_changes(environment.inherited(call), env), call.absolute(word(declared.get("cwd", ""))))
