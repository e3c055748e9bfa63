"""Commands that outlive their call: the holder's side, and `casper.job`."""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_core.process import ledger
from casper_core.process.channel import connect
from casper_core.process.command import CHUNK_BYTES, describe, drain
from casper_core.process.holder import Work
from casper_core.process.ledger import Entry
from casper_core.system import storage
from casper_shell import kinds
from casper_shell.jail_news import tell
from casper_shell.kinds import JOBS
from casper_shell.log import Log
from casper_shell.news import withdraw
from casper_shell.progress import EVERY_SECONDS
from casper_shell.transcript import Transcript, plain_text, unfinished
from casper_shell.until import Pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from casper_core.call import Call
    from casper_core.process.channel import Channel
    from casper_core.process.command import Command, Ending
    from casper_shell.kinds import Status
    from casper_shell.transcript import Output

    class WakeMe(TypedDict):
        """To a job's holder: answer, with an empty message, once the log has grown."""

        past: int  # the length that the sender has seen

    class JobEnd(Ending):
        """A job's part of `kinds.Status`."""

        stopped: str | None
        unlogged: int

    class NewOutput(Output):
        matched: bool
        read_before: bool  # the pattern is not in the new output, but is in what an earlier call read
        lost: int  # bytes that the log wrote over before they were read

    class JobReport(Status, NewOutput):
        """What `casper.job` gives for one job."""


_LOOK_BACK_BYTES = 1 << 14  # how far before the newest output a match may start


class Job(Work):
    """The work of logging a shell's `output` after its call has ended."""

    def __init__(self, shell: Command, output: int, directory: str) -> None:
        self._output = output
        self._shell = shell
        self._entry = Entry(directory)
        self._log = Log(directory)
        self._waiting: set[Channel] = set()
        self._in_background = shell.holder.waits_without_children
        self._survivors: set[int] = set()  # how those that outlived the shell ended
        os.set_blocking(output, False)
        shell.holder.watch(output, self._read)
        shell.holder.waits_without_children = False

    def heard(self, peer: Channel, message: WakeMe) -> None:
        if self._log.total() > message["past"]:
            peer.send({})
        else:
            self._waiting.add(peer)

    def left(self, peer: Channel) -> None:
        self._waiting.discard(peer)

    def exited(self, pid: int, status: int) -> None:
        if self._shell.status is not None:
            self._survivors.add(status)
        self._shell.exited(pid, status)

    def finished(self) -> None:
        drain(self._output, self._log.append)
        why = self._shell.holder.ending
        record: JobEnd = {**describe(self._status()), "stopped": why or None, "unlogged": self._log.unlogged}
        self._entry.record_end(record)

    def _status(self) -> int | None:
        """After `make &`, it is make's status that matters and not the shell's. None where survivors disagree."""
        if self._in_background and (self._shell.status or not self._survivors):
            return self._shell.status
        return next(iter(self._survivors)) if len(self._survivors) == 1 else None

    def _read(self) -> None:
        if drain(self._output, self._log.append, CHUNK_BYTES):
            self._shell.holder.watch(self._output, None)
        while self._waiting:
            self._waiting.pop().send({})


def list_jobs(call: Call) -> list[Status]:
    return [kinds.status(entry) for entry in JOBS.entries(call.caller) if entry.usable_by(call)]


def read(
    call: Call, id: str, *, wait: float = 0, pattern: str | None = None, kill: bool = False, force: bool = False
) -> JobReport:
    """The job's status and the output not yet read, after waiting for its end or for `pattern`."""
    entry = JOBS.find(call.caller, id)
    entry.require_usable(call)
    reading = _Reading(call, entry, Pattern(pattern) if pattern else None)
    call.may_wait(wait)
    try:
        command = entry.start().get("command", "")
        if wait > 0 and (holder := connect(entry.path)):
            with holder, call.around_command(command, "job", force or kill):
                reading.follow(holder, time.monotonic() + wait)
        if kill:
            with call.around_command(command, "job", force=True):  # nothing may stand in the way of ending it
                ledger.end([entry.path], "killed")
        status = kinds.status(entry)
        if kill and status["state"] == "running":
            raise Failure(f"job {id} was not killed: the process that holds it is stopped or overloaded")
        if status["state"] != "running":
            withdraw(call, id)
        output = reading.finish(status["state"] == "running")
        tell(call, output["out"], command)
        return {**status, **output}
    finally:
        reading.log.close()


class _Reading:
    """One call's read of a job's log, from where the last call stopped."""

    def __init__(self, call: Call, entry: Entry, pattern: Pattern | None) -> None:
        self.log = Log(entry.path)
        self._bookmark = f"{entry.path}/read.json"
        self._at: int = storage.read_map(self._bookmark).get("at", 0)
        self._start = self._at
        self._pattern = pattern
        self._transcript = Transcript(call)
        self._recent = b""
        self._matched = False
        self._lost = 0

    def follow(self, holder: Channel, deadline: float) -> None:
        while not holder.closed and (left := deadline - time.monotonic()) > 0:
            seen = self._catch_up(running=True)
            if self._matched:
                return
            request: WakeMe = {"past": seen}
            holder.send(request)
            self._transcript.show_progress()
            holder.receive(min(left, EVERY_SECONDS) if self._transcript.progress else left)

    def finish(self, running: bool) -> NewOutput:
        self._catch_up(running)
        read_before = not self._matched and self._was_read_before()
        storage.write_map(self._bookmark, {"at": self._at})
        return {**self._transcript.finish(), "matched": self._matched, "read_before": read_before, "lost": self._lost}

    def _was_read_before(self) -> bool:
        if not self._pattern or not self._start:
            return False
        lost, data = self.log.since(0)
        return self._pattern.found_in(plain_text(data[: max(self._start - lost, 0)]).decode())

    def _catch_up(self, running: bool) -> int:
        """Take in what is new, and return how long the log was."""
        lost, data = self.log.since(self._at)
        seen = self._at + lost + len(data)
        if running:  # half a character or sequence waits for its other half
            data = data[: len(data) - unfinished(data)]
        self._at += lost + len(data)
        self._lost += lost
        self._recent = self._recent[-_LOOK_BACK_BYTES:] + self._transcript.feed(data)
        if self._pattern and not self._matched and data:
            text = self._recent + self._transcript.open_line()
            self._matched = self._pattern.found_in(text.decode(errors="replace"))
        return seen
