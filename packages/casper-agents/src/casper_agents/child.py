"""The holder's side of an agent: waiting in the queue, running Pi, and recording how it ended."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from casper_agents import jails, queueing, rpc
from casper_agents.dialogue import Dialogue
from casper_agents.results import ASKED_TO_STOP, INTERRUPTED, STOPPED_BY_PERSON
from casper_agents.usage import Meter
from casper_agents.worktree import Worktree
from casper_core.errors import Failure
from casper_core.manifest import resolve
from casper_core.process.command import CHUNK_BYTES, describe, drain
from casper_core.process.holder import CALLER_GONE, SIGNALLED, Work

if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_agents.recipe import Recipe
    from casper_agents.records import Record
    from casper_agents.results import Accepted, Reading, Steer
    from casper_core.call import Call
    from casper_core.process.channel import Channel
    from casper_core.process.holder import Holder

# Any other reason that the holder gives for ending is something that went wrong.
_STOPS = (ASKED_TO_STOP, STOPPED_BY_PERSON, INTERRUPTED, CALLER_GONE)
_DRAFT_SECONDS = 0.1
_STDERR_BYTES = 8192


@dataclass(frozen=True)
class Task:
    """All that a holder needs to run an agent."""

    record: Record
    recipe: Recipe
    prompt: str
    brief: dict[str, Any]
    argv: list[str]
    env: dict[str, str]
    cwd: str
    concurrency: int
    timeout: float


class Child(Work):
    """The work of running one agent: a Pi process, and the record that tells of it."""

    def __init__(self, call: Call, holder: Holder, task: Task) -> None:
        self._call = call
        self._holder = holder
        self._task = task
        self._record = task.record
        self._dialogue = Dialogue(task.record, task.prompt, task.recipe.max_turns, self._send)
        self._meter = Meter(task.record)
        self._unsaved_is_due = False
        self._decoder = rpc.Decoder()
        self._pid = self._stdin = self._stdout = self._stderr = -1
        self._unsent = bytearray()
        self._complaints = b""
        self._steering: set[Channel] = set()
        self._reading: set[Channel] = set()
        holder.waits_without_children = True

    def staying(self, directory: str) -> None:
        self._record.keep_text("")
        self._keep_unsaved()
        if self._record.background:
            self._record.state = "queued"
            self._record.save()  # first, or a resumed agent's last run would be announced again
            self._record.owe_notice()
            queueing.wait_for_turn(self._holder, self._record, self._task.concurrency, self._begin)
        else:
            self._begin()

    def heard(self, peer: Channel, message: Steer | Reading) -> None:
        if "reading" in message:
            self._reading.add(peer)
            self._holder.check_caller()
        elif self._holder.ending:
            _answer_steer(peer, accepted=False)
        else:
            self._steering.add(peer)
            self._dialogue.steer(message["steer"])
            self._keep_unsaved()
            if message.get("by_person"):  # or the parent could not tell why the answer is not what it asked for
                self._record.remarks.append(f"the user told it: {message['steer']}")
                self._record.save()
            self._acknowledge()

    def left(self, peer: Channel) -> None:
        self._steering.discard(peer)
        self._reading.discard(peer)
        if peer is self._holder.parent and not self._record.background:
            self._conclude("stopped", "the call that was waiting for it was ended")
        if self._record.state == "queued" and not self._reading:
            # It sleeps. If the caller goes, so do the agents ahead, and that wakes this one.
            self._holder.later(None, self._holder.check_caller)

    def exited(self, pid: int, status: int) -> None:
        if pid == self._pid:
            drain(self._stderr, self._complain)
            drain(self._stdout, self._hear)
            how = describe(status)
            ending = f"was killed by {how['signal']}" if "signal" in how else f"exited with status {how['code']}"
            self._conclude("failed", f"Pi {ending} before it had an answer{rpc.complaint(self._complaints)}")

    def finished(self) -> None:
        if not self._holder.directory:
            return
        why = self._holder.ending
        record, recipe = self._record, self._task.recipe
        self._meter.close()
        self._keep_unsaved()
        record.remarks += self._dialogue.refusals()
        if recipe.worktree:
            record.doing = "committing its work"
            record.save()
            message = f"{record.description}\n\nThe work of agent {record.id}, on {record.model}."
            record.remarks += Worktree(**recipe.worktree).close(*jails.for_git(self._call, recipe), message)
        elif not recipe.read_only and _has_changes(self._call, record.id):
            record.remarks.append(f"`undo by={record.id}` takes back all of its changes")
        record.state, record.why = self._dialogue.outcome or ("stopped" if why in _STOPS else "failed", why)
        if record.why == SIGNALLED:
            record.why = "the process that held it was ended by a signal"
        record.doing, record.activity, record.ended = "", "", time.time()
        if self._reading:  # claimed first, or a watcher could announce what is about to be read
            record.claim_notice()
        record.save()

    def _begin(self) -> None:
        record, holder = self._record, self._holder
        holder.check_caller()
        if holder.ending:
            return
        record.state, record.started = "starting", time.time()
        record.save()
        self._spawn()
        holder.later(self._task.timeout, self._time_out)
        holder.later(rpc.START_SECONDS, self._check_started)
        self._dialogue.open()

    def _spawn(self) -> None:
        (stdin, self._stdin), (self._stdout, stdout), (self._stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
        files = [(os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate((stdin, stdout, stderr))]
        self._pid = self._holder.spawn(self._task.argv, self._task.env, self._task.cwd, files)
        for theirs, ours in ((stdin, self._stdin), (stdout, self._stdout), (stderr, self._stderr)):
            os.close(theirs)
            os.set_blocking(ours, False)
        self._follow(self._stdout, self._hear)
        self._follow(self._stderr, self._complain)

    def _follow(self, fd: int, sink: Callable[[bytes], None]) -> None:
        def read() -> None:
            if drain(fd, sink, CHUNK_BYTES):
                self._holder.watch(fd, None)

        self._holder.watch(fd, read)

    def _hear(self, data: bytes) -> None:
        dialogue, before, text = self._dialogue, dict(vars(self._record)), self._dialogue.text
        for event in self._decoder.feed(data):
            self._meter.feed(event)
            if not dialogue.outcome and not self._holder.ending:
                dialogue.feed(event)
        if dialogue.text != text:
            self._record.keep_text(dialogue.text)
        if vars(self._record) != before:
            self._record.save()
        if not self._unsaved_is_due:
            self._unsaved_is_due = True
            self._holder.later(_DRAFT_SECONDS, self._keep_unsaved)
        self._acknowledge()
        if dialogue.outcome:
            self._holder.end("it has finished")

    def _keep_unsaved(self) -> None:
        self._unsaved_is_due = False
        self._record.keep_unsaved(self._dialogue.draft, self._dialogue.waiting)

    def _complain(self, data: bytes) -> None:
        self._complaints = (self._complaints + data)[-_STDERR_BYTES:]

    def _send(self, command: rpc.Event) -> None:
        self._unsent += rpc.encode(command)
        self._flush()

    def _flush(self) -> None:
        try:
            del self._unsent[: os.write(self._stdin, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # its exit tells the rest
            self._unsent.clear()
        self._holder.watch(self._stdin, self._flush if self._unsent else None, writing=True)

    def _acknowledge(self) -> None:
        """Only once Pi has a steer, so that whatever the peer does next happens after it."""
        outcome = self._dialogue.outcome
        while self._steering and not self._dialogue.delivering:
            _answer_steer(self._steering.pop(), accepted=not outcome or outcome[0] == "done")

    def _time_out(self) -> None:
        self._conclude("failed", f"timed out after {self._task.timeout:g} s (the `agents.timeout` setting)")

    def _check_started(self) -> None:
        if self._record.state == "starting":
            self._conclude("failed", f"Pi was not ready within {rpc.START_SECONDS} s{rpc.complaint(self._complaints)}")

    def _conclude(self, state: str, why: str) -> None:
        if not self._holder.ending:
            self._dialogue.outcome = state, why
            self._holder.end(why)


def _has_changes(call: Call, agent: str) -> bool:
    """What `casper.fs.history` says, if a package offers that."""
    if not (history := call.manifest.primitives.get("fs.history")):
        return False
    try:
        return bool(resolve(history.target)(call, by=agent, limit=1))
    except (Failure, OSError):
        return False


def _answer_steer(peer: Channel, accepted: bool) -> None:
    answer: Accepted = {"accepted": accepted}
    peer.send(answer)
