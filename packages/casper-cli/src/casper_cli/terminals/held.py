"""A terminal inside its holder. The model's calls and the person's frames both come here, as messages.

`{"use": …}` types, presses and waits, and is answered with the screen as text. `{"frame": …}` is a surface frame, and
is answered with a draw. Input goes to the program and nowhere else, so what is not echoed is not kept.
"""

from __future__ import annotations

import signal
import time
from typing import TYPE_CHECKING, Any

from casper_core.errors import Failure
from casper_core.work.command import describe
from casper_core.work.holder import Work
from casper_core.work.ledger import Entry
from casper_screen import Terminal

from casper_cli.terminals.pty import Pty
from casper_cli.terminals.spans import Painter
from casper_cli.terminals.waiting import Wait

if TYPE_CHECKING:
    from casper_core.work.channel import Channel, Message
    from casper_core.work.holder import Holder
    from casper_screen import Snapshot

    from casper_cli.terminals.program import Program

_READ_SECONDS = 0.002  # of output at a time, so that a flood cannot starve keys and frames
_ECHO_SECONDS = 0.003  # how long a key's draw waits for the program to respond


class HeldTerminal(Work):
    def __init__(self, holder: Holder, program: Program, files: list[int], rows: int, cols: int, stays: bool) -> None:
        self._holder = holder
        self._terminal = Terminal(rows, cols)
        self._own_size = rows, cols  # which returns when the person leaves
        self._pty = Pty(holder, program, files, rows, cols)
        self._painter = Painter()
        self._waits: dict[Channel, Wait] = {}
        self._viewers: dict[Channel, Snapshot | None] = {}
        self._owed_a_draw: set[Channel] = set()
        self._status: int | None = None
        self._entry: Entry | None = None
        holder.goodbye = (signal.SIGHUP, *holder.goodbye)  # an interactive shell ignores TERM
        # A terminal that is to stay reads nothing, and does not end, before its first call is waiting on it.
        holder.waits_without_children = stays
        if not stays:
            holder.watch(self._pty.fd, self._read)

    def staying(self, directory: str) -> None:
        self._entry = Entry(directory)

    def heard(self, peer: Channel, message: Message) -> None:
        try:
            if "use" in message:
                self._use(peer, message["use"])
            else:
                self._frame(peer, message["frame"])
        except (Failure, ValueError) as error:
            peer.send({"error": str(error)})

    def left(self, peer: Channel) -> None:
        self._begin()
        if wait := self._waits.pop(peer, None):
            wait.cancel()
        self._owed_a_draw.discard(peer)
        if peer in self._viewers:
            del self._viewers[peer]
            if not self._viewers:
                self._resize(*self._own_size)

    def exited(self, pid: int, status: int) -> None:
        if pid == self._pty.pid and self._status is None:
            self._status = status
            if not self._holder.waits_without_children:
                self._holder.end("exited")

    def finished(self) -> None:
        for _ in range(64):  # more than a pty holds
            self._take(self._pty.read())
        for wait in list(self._waits.values()):
            wait.end()
        if self._entry:
            self._entry.record_end(self._facts())
        for peer in self._holder.peers:
            peer.send(self._facts())

    def _begin(self) -> None:
        self._holder.watch(self._pty.fd, self._read)
        self._holder.waits_without_children = False
        if self._status is not None:
            self._holder.end("exited")

    def _read(self) -> None:
        deadline = time.monotonic() + _READ_SECONDS
        while time.monotonic() < deadline and (data := self._pty.read()):
            self._take(data)
        self._draw_owed()

    def _take(self, data: bytes) -> None:
        if data:
            if (replies := self._terminal.feed(data)) and self._pty.has_room(len(replies)):
                self._pty.write([replies])
            for wait in list(self._waits.values()):
                wait.feed(data)

    def _resize(self, rows: int, cols: int) -> None:
        if (rows, cols) != (self._terminal.rows, self._terminal.cols):
            self._terminal.resize(rows, cols)
            self._pty.resize(rows, cols)

    def _facts(self) -> Message:
        terminal = self._terminal
        facts: Message = {
            "state": "running",
            "screen": terminal.text(),
            "cursor": {"row": terminal.cursor.row, "col": terminal.cursor.col},
            "rows": terminal.rows,
            "cols": terminal.cols,
            "attached": bool(self._viewers),
        }
        if self._status is not None:
            why = self._holder.ending
            facts |= {"state": "ended", "stopped": None if why in ("", "exited") else why} | describe(self._status)
        return facts

    def _use(self, peer: Channel, use: dict[str, Any]) -> None:
        # Everything is checked before anything is sent.
        typed = use.get("type", "").replace("\r\n", "\r").replace("\n", "\r").encode(errors="surrogateescape")
        pieces = [typed, *map(self._terminal.encode_key, use.get("press", ()))]
        if not self._holder.waits_without_children:
            self._read()  # what was printed before this call is not an answer to it
        self._own_size = use.get("rows") or self._own_size[0], use.get("cols") or self._own_size[1]
        if not self._viewers:
            self._resize(*self._own_size)

        def answer(outcome: dict[str, object]) -> None:
            del self._waits[peer]
            lines = self._painter.lines(self._terminal.snapshot()) if use.get("paint") else None
            peer.send(self._facts() | outcome | {"lines": lines})

        wait = Wait(self._holder, self._terminal, use.get("pattern"), answer)
        self._pty.write(pieces)
        self._waits[peer] = wait
        self._holder.later(use["wait"], wait.end)
        self._begin()

    def _frame(self, peer: Channel, frame: dict[str, Any]) -> None:
        self._viewers.setdefault(peer, None)
        self._owed_a_draw.add(peer)
        if frame["event"] in ("open", "resize") and frame["rows"] and frame["cols"]:
            self._resize(frame["rows"], frame["cols"])
        if (data := self._input(frame)) and self._pty.has_room(len(data)):
            self._pty.write([data])
            self._holder.later(_ECHO_SECONDS, self._draw_owed)
        else:
            self._draw_owed()

    def _input(self, frame: dict[str, Any]) -> bytes:
        try:
            if frame["event"] == "key" and frame["state"] != "up":
                return self._terminal.encode_key(frame["key"])
            if frame["event"] == "mouse":
                return self._terminal.encode_mouse(frame["kind"], frame["row"], frame["col"], frame["button"] or "left")
        except ValueError:  # a key that terminals have no bytes for
            pass
        return b""

    def _draw_owed(self) -> None:
        self._holder.later(None, self._draw_owed)
        while self._owed_a_draw:
            peer, snapshot = self._owed_a_draw.pop(), self._terminal.snapshot()
            if snapshot == self._viewers[peer]:
                peer.send({})
                continue
            self._viewers[peer] = snapshot
            cursor = {"row": snapshot.cursor.row, "col": snapshot.cursor.col} if snapshot.cursor.visible else None
            peer.send({"draw": self._painter.lines(snapshot), "cursor": cursor})
