"""A terminal inside its holder. The model's calls and the person's frames both come here, as messages.

Input goes to the program and nowhere else, so what is not echoed is not kept.
"""

from __future__ import annotations

import signal
import time
from typing import TYPE_CHECKING

from casper_cli.terminals.pty import Pty
from casper_cli.terminals.spans import Painter
from casper_cli.terminals.viewer import Viewer
from casper_cli.terminals.waiting import Wait
from casper_core.errors import Failure
from casper_core.process.command import describe
from casper_core.process.holder import Work
from casper_core.process.ledger import Entry
from casper_core.process.until import Pattern
from casper_screen import Terminal

if TYPE_CHECKING:
    from casper_cli.surface.types import Input
    from casper_cli.terminals.messages import Forward, Screen, Use, UseArguments
    from casper_cli.terminals.program import Program
    from casper_core.process.channel import Channel
    from casper_core.process.holder import Holder

_READ_SECONDS = 0.002  # of output at a time, so that a flood cannot starve keys and frames
_ECHO_SECONDS = 0.003  # how long a key's draw waits for the program to respond


class HeldTerminal(Work):
    """A pty and its emulator, inside the holder process.

    With `deferred`, the program starts at the first valid request, or when the process that created the terminal exits.
    """

    def __init__(
        self, holder: Holder, program: Program, files: list[int], rows: int, cols: int, deferred: bool
    ) -> None:
        self._holder = holder
        self._terminal = Terminal(rows, cols)
        self._unreported = self._terminal.blank()  # only what was drawn since the model was last told the screen
        self._own_size = rows, cols
        self._pty = Pty(holder, program, files, rows, cols)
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
        for wait in list(self._waits.values()):
            wait.end()
        if self._entry:
            self._entry.record_end(self._screen())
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
        for wait in list(self._waits.values()) if data else ():
            wait.look()

    def _twins(self) -> set[Terminal]:
        """The emulators that began blank and are fed the same output, so that each shows only what is new to it."""
        return {self._unreported, *(wait.new for wait in self._waits.values())}

    def _fit(self) -> None:
        """Take the person's size; but the model's terminal only while a full-screen program will draw it anew."""
        size = self._own_size
        for viewer in self._viewers.values():
            if viewer.rows and viewer.cols and (self._terminal.alternate or not self._entry):
                size = viewer.rows, viewer.cols
        if size != (self._terminal.rows, self._terminal.cols):
            self._pty.resize(*size)
            for terminal in (self._terminal, *self._twins()):
                terminal.resize(*size)

    def _screen(self) -> Screen:
        terminal, why = self._terminal, self._holder.ending
        report: Screen = {
            "state": "running",
            "screen": terminal.text(),
            "scrolled": "\n".join(self._unreported.scrollback()).strip("\n"),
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
        typed = use.get("type", "").replace("\r\n", "\r").replace("\n", "\r").encode(errors="surrogateescape")
        pieces = [typed, *map(self._terminal.encode_key, use.get("press", ()))]
        self._read()  # what was printed before this call's input is not an answer to it
        self._own_size = use.get("rows") or self._own_size[0], use.get("cols") or self._own_size[1]
        self._fit()
        self._begin()
        self._pty.write(pieces)

        def answer(matched: bool, error: str | None) -> None:
            del self._waits[peer]
            if error:
                peer.send_error(error)
                return
            lines = Painter().lines(self._terminal.snapshot()) if use.get("paint") else None
            reply: Screen = {**self._screen(), "matched": matched, "lines": lines}
            peer.send(reply)
            self._unreported = self._terminal.blank()

        wait = Wait(self._holder, self._terminal.blank() if any(pieces) else self._unreported, pattern, answer)
        self._waits[peer] = wait
        self._holder.later(use["wait"], wait.end)
        if wait.new.text(scrollback=True):
            wait.look()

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
            peer.send(self._viewers[peer].draw(self._terminal.snapshot()))
