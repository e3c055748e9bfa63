"""`casper.shell.run`: one command, from where the caller's last one left off."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.process import environment
from casper_core.process.command import Command, describe, drain, follow
from casper_core.process.holder import launch
from casper_core.shell import script
from casper_core.shell.state import ShellState
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from casper_core.call import Call
    from casper_core.process.command import Ending, Exit, Sinks
    from casper_core.process.holder import Holder, ParentChannel
    from casper_core.shell.transcript import Output

    class Started(TypedDict):
        """The result of a command that was sent to the background."""

        job: str | None

    class Finished(Ending, Output):
        """The result of a command that was waited for."""

        stopped: str | None  # why it was ended, if it did not end by itself
        job: str | None  # the job that holds what it left running
        directory: str
        moved: bool
        unknown: str | None  # what the shell did not get to report: "directory" or "variables"


class Shell(Command):
    """The work of running a shell. casper reads its `output` while the call lasts; if the holder stays, a job does."""

    output: int

    def staying(self, directory: str) -> None:
        from casper_core.shell.jobs import Job

        self.holder.work = Job(self, self.output, directory)


def run(call: Call, command: str, *, timeout: float = 120, background: bool = False) -> Started | Finished:
    call.may_wait(timeout)
    state = ShellState(call, environment.unattended())
    if background:
        from casper_core.process.ledger import JOBS

        JOBS.check_room(call.caller)
    text = script.command_file(command)
    (output, output_end), (report, report_end) = os.pipe(), os.pipe()

    def begin(holder: Holder) -> Shell:
        argv = script.argv(None if background else report_end)
        shell = Shell(holder, argv, state.env, state.directory, [0, output_end, output_end, text])
        shell.output = output
        holder.waits_without_children = background  # so that even a command that ends at once is a job
        return shell

    try:
        with launch(call, "run a command", begin, [text, output, output_end, report_end]) as holder:
            if background:
                return {"job": _as_job(call, holder, command)}
            return _wait(call, holder, command, state, output, report, timeout)
    finally:
        for fd in (text, output, output_end, report, report_end):
            os.close(fd)


def _wait(
    call: Call, holder: ParentChannel, command: str, state: ShellState, output: int, report: int, timeout: float
) -> Finished:
    # While the shell starts, this process has time to spare.
    from casper_core.shell.transcript import Transcript

    for gone in call.caller.sweep_others():
        from casper_core.process.ledger import dismiss

        dismiss(gone)
    transcript, reported = Transcript(call), bytearray()
    outcome = _follow_through_signals(holder, {output: transcript.feed, report: reported.extend}, timeout)
    job = None
    if outcome["survivors"]:
        try:
            job = _as_job(call, holder, command)
        except (Failure, OSError) as error:
            call.note(f"What it left running was ended: {error}")
    if not job:
        holder.dismiss()
        drain(output, transcript.feed)

    directory, env = script.parse_report(bytes(reported))
    try:
        state.move(directory or state.directory, env)
    except (Failure, OSError) as error:
        call.note(f"The shell's directory and variables could not be kept: {error}")
        directory = state.directory
    moved = directory is not None and directory != state.directory
    unknown = "directory" if directory is None else "variables" if env is None else None
    return {
        **describe(outcome["status"]),
        **transcript.finish(),
        "stopped": outcome["why"] or None,
        "job": job,
        "directory": directory or state.directory,
        "moved": moved,
        "unknown": unknown,
    }


def _follow_through_signals(holder: ParentChannel, sinks: Sinks, timeout: float) -> Exit:
    """On TERM or INT the command ends, and what it printed still comes back."""
    numbers = (signal.SIGTERM, signal.SIGINT)
    before = [signal.signal(number, lambda number, frame: holder.send_end("interrupted")) for number in numbers]
    try:
        return follow(holder, sinks, timeout)
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def _as_job(call: Call, holder: ParentChannel, command: str) -> str | None:
    from casper_core.process.ledger import JOBS

    entry = JOBS.admit(call.caller, holder, command)
    if (error := holder.first_error()) is not None:
        raise Failure(error)
    return entry.id if entry else None
