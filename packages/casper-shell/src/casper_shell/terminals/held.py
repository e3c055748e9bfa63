"""A terminal inside its holder. The model's calls and the person's frames both come here, as messages.

Input goes to the program and nowhere else, so what is not echoed is not kept.
"""

from __future__ import annotations

import signal
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from casper_core.errors import Failure
from casper_core.process.command import describe
from casper_core.process.holder import Work
from casper_core.process.ledger import Entry
from casper_screen import Terminal
from casper_shell.terminals.keyboard import Keyboard
from casper_shell.terminals.pty import Pty
from casper_shell.terminals.spans import Painter
from casper_shell.terminals.startup import when_idle
from casper_shell.terminals.unreported import SCROLLBACK_ROWS, Unreported
from casper_shell.terminals.viewer import Viewer
from casper_shell.terminals.waiting import Wait
from casper_shell.until import Pattern

if TYPE_CHECKING:
    from casper_core.process.channel import Channel
    from casper_core.process.holder import Holder
    from casper_core.tools.frames import Input
    from casper_shell.terminals.messages import Forward, Screen, Use, UseArguments
    from casper_shell.terminals.program import Program

_READ_SECONDS = 0.002  # of output at a time, so that a flood cannot starve keys and frames
_END_OF_FRAME = b"\x1b[?2026l"  # which a program that has exited can no longer send
_STARTUP_SECONDS = 10  # the longest that input waits for a new program, which may never be idle
_ECHO_SECONDS = 0.003  # how long a key's draw waits for the program to respond


class HeldTerminal(Work):
    """A pty and its emulator, inside the holder process.

    With `deferred`, the program starts at the first valid request, or when the process that created the terminal exits.
    """

    def __init__(self, holder: Holder, program: Program, rows: int, cols: int, deferred: bool) -> None:
        self._holder = holder
        self._terminal = Terminal(rows, cols, SCROLLBACK_ROWS, reflow=True)
        self._unreported = Unreported(self._terminal)
        self._keyboard = Keyboard(self._terminal)
        self._own_size = rows, cols
        self._pty = Pty(holder, program, rows, cols)
        self._waits: dict[Channel, Wait] = {}
        self._viewers: dict[Channel, Viewer] = {}
        self._owed_a_draw: set[Channel] = set()
        self._status: int | None = None
        self._entry: Entry | None = None
        holder.ending_signals = (signal.SIGHUP, *holder.ending_signals)  # an interactive shell ignores TERM
        holder.waits_without_children = True
        if not deferred:
            self._begin()

    def staying(self, directory: str) -> None:
        self._entry = Entry(directory)

    def heard(self, peer: Channel, message: Use | Forward) -> None:
        try:
            if "use" in message:
                self._use(peer, message["use"])
            else:
                self._frame(peer, message["frame"])
        except (Failure, ValueError) as error:
            peer.send_error(str(error))
            if not self._pty.pid:
                self._holder.end("not started")

    def left(self, peer: Channel) -> None:
        self._begin()
        if wait := self._waits.pop(peer, None):
            wait.cancel()
        self._owed_a_draw.discard(peer)
        self._viewers.pop(peer, None)
        self._fit()

    def exited(self, pid: int, status: int) -> None:
        if pid == self._pty.pid and self._status is None:
            self._status = status
            self._holder.end("exited")

    def finished(self) -> None:
        for _ in range(64):  # more than a pty holds
            self._take(self._pty.read())
        self._take(_END_OF_FRAME)
        for wait in list(self._waits.values()):
            wait.end()
        if self._entry:
            self._entry.record_end(self._screen(only_new=True))
        for peer in self._holder.peers:
            peer.send(self._screen())

    def _begin(self) -> None:
        if not self._pty.pid and not self._holder.ending:
            self._pty.start()
            self._holder.watch(self._pty.fd, self._read)
            self._holder.waits_without_children = False

    def _read(self) -> None:
        deadline = time.monotonic() + _READ_SECONDS
        while time.monotonic() < deadline and (data := self._pty.read()):
            self._take(data)
        self._fit()
        self._draw_owed()

    def _take(self, data: bytes) -> None:
        if (replies := self._terminal.feed(data)) and self._pty.has_room(len(replies)):
            self._pty.write([replies])
        for twin in self._twins():
            twin.feed(data)
        if data:
            self._look()
        if deadline := self._terminal.frame_deadline:
            self._holder.later(deadline - time.monotonic(), self._look)

    def _look(self) -> None:
        for wait in list(self._waits.values()):
            wait.look()

    def _twins(self) -> set[Terminal]:
        """The emulators that began blank and are fed the same output, so that each shows only what is new to it."""
        return {self._unreported.twin, *(wait.new for wait in self._waits.values())}

    def _fit(self) -> None:
        """Take the person's size; but the model's terminal only while a full-screen program will draw it anew."""
        size = self._own_size
        for viewer in self._viewers.values():
            if viewer.rows and viewer.cols and (self._terminal.alternate or not self._entry):
                size = viewer.rows, viewer.cols
        if size != (self._terminal.rows, self._terminal.cols):
            self._pty.resize(*size)
            self._unreported.resized = True
            for terminal in (self._terminal, *self._twins()):
                terminal.resize(*size)

    def _screen(self, only_new: bool = False) -> Screen:
        terminal, why = self._terminal.shown(), self._holder.ending
        scrolled = self._unreported.scrolled()
        report: Screen = {
            "state": "running",
            "screen": terminal.text(),
            "scrolled": "\n".join(scrolled).strip("\n"),
            "new": "\n".join(self._unreported.lines()).strip("\n") if only_new and not terminal.alternate else None,
            "overflowed": len(scrolled) >= SCROLLBACK_ROWS,
            "brackets": self._keyboard.brackets_pastes,
            "cursor": {"row": terminal.cursor.row, "col": terminal.cursor.col},
            "rows": terminal.rows,
            "cols": terminal.cols,
            "attached": bool(self._viewers),
        }
        if why:
            return {**report, **describe(self._status), "state": "ended", "stopped": None if why == "exited" else why}
        return report

    def _use(self, peer: Channel, use: UseArguments) -> None:
        # Everything is checked before anything is started or sent.
        pattern = Pattern(source) if (source := use.get("pattern")) else None
        items = [f"text:{use.get('type', '')}", *use.get("press", ())]
        has_input = any(self._keyboard.encode(items))
        self._read()  # what was printed before this call's input is not an answer to it
        self._own_size = use.get("rows") or self._own_size[0], use.get("cols") or self._own_size[1]
        self._fit()
        is_new = not self._pty.pid
        self._begin()

        def answer(matched: bool, error: str | None) -> None:
            del self._waits[peer]
            if error:
                peer.send_error(error)
            else:
                self._reply(peer, use, pattern, matched)

        new = self._terminal.blank() if has_input else self._unreported.twin
        wait = self._waits[peer] = Wait(self._holder, new, pattern, use["wait"], answer)
        if not has_input:
            wait.begin()
        elif is_new:
            when_idle(
                self._holder, self._pty.pid, min(use["wait"] / 2, _STARTUP_SECONDS), lambda: self._type(items, wait)
            )
        else:
            self._type(items, wait)

    def _type(self, items: list[str], wait: Wait) -> None:
        hidden = self._pty.hides_input()
        self._pty.write_whole(self._keyboard.encode(items, wait.note_recalled_line))
        echo = self._keyboard.sent(items)
        if not hidden:
            wait.echo = echo
        self._pty.write([wait.begin])

    def _reply(self, peer: Channel, use: UseArguments, pattern: Pattern | None, matched: bool) -> None:
        shown = self._terminal.shown()
        reply: Screen = {**self._screen(use.get("only_new", False)), "matched": matched}
        if pattern and not matched:
            with suppress(Failure):  # a pattern that is slow on old text costs only this hint
                reply["on_screen"] = pattern.found_in(shown.text(unwrap=True) + " ")
        reply["lines"] = Painter().lines(shown.snapshot()) if use.get("paint") else None
        peer.send(reply)
        if shown is self._terminal:  # or the part of a frame that was held back would never be reported
            self._unreported = Unreported(self._terminal)

    def _frame(self, peer: Channel, frame: Input) -> None:
        data = self._viewers.setdefault(peer, Viewer()).take(frame, self._terminal)
        self._owed_a_draw.add(peer)
        self._fit()
        if data and self._pty.has_room(len(data)):
            self._pty.write([data])
            self._holder.later(_ECHO_SECONDS, self._draw_owed)
        else:
            self._draw_owed()

    def _draw_owed(self) -> None:
        self._holder.later(None, self._draw_owed)
        while self._owed_a_draw:
            peer = self._owed_a_draw.pop()
            peer.send(self._viewers[peer].draw(self._terminal.shown().snapshot()))
