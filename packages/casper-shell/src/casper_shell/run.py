"""`casper.shell.run`: one command, from where the caller's last one left off."""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_core.process import environment
from casper_core.process.command import Command, describe, drain, follow
from casper_core.process.holder import CALLER_GONE, launch
from casper_core.system.cpython import signal
from casper_shell.log import Log
from casper_shell.script import Script
from casper_shell.state import ShellState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypedDict

    from casper_core.call import Call
    from casper_core.process.channel import Channel
    from casper_core.process.command import Ending, Exit, Sinks
    from casper_core.process.holder import Holder, ParentChannel
    from casper_shell.cancelled import SavedOutput
    from casper_shell.jobs import JobReport
    from casper_shell.transcript import Output

    class Started(TypedDict, total=False):
        """The result of a command that was sent to the background."""

        job: str | None
        read: JobReport  # after a wait for a pattern

    class Finished(Ending, Output):
        """The result of a command that was waited for."""

        stopped: str | None  # why it was ended, if it did not end by itself
        job: str | None  # the job that holds what it left running
        directory: str
        moved: bool
        project: str | None  # where file paths start, if that is not `directory`
        unknown: str | None  # what the shell did not get to report: "directory" or "variables"


_INTERRUPTED = "interrupted"
_MANY_FUNCTIONS = 20


class Shell(Command):
    """The work of running a shell. casper reads its `output` while the call lasts; if the holder stays, a job does."""

    def __init__(self, holder: Holder, launched: Launch) -> None:
        script, output_end = launched.script, launched.output_end
        files = {0: 0, 1: output_end, 2: output_end, **script.files}
        if script.reports:
            in_the_way = launched.report_end in files  # a file would replace it before its own turn
            files[script.report_fd] = os.dup(launched.report_end) if in_the_way else launched.report_end
        super().__init__(holder, script.argv, script.env, launched.call.cwd, files)
        self._launched = launched
        self._saved: SavedOutput | None = None
        holder.waits_without_children = not script.reports  # so that even a command that ends at once is a job

    def staying(self, directory: str) -> None:
        from casper_shell.jobs import Job

        self._launched.log.close()
        self.holder.work = Job(self, self._launched.output, directory)

    def left(self, peer: Channel) -> None:
        self._save_output()

    def finished(self) -> None:
        super().finished()
        if self.holder.ending == _INTERRUPTED:  # casper still answers, but whoever cancelled it may not listen
            self.holder.parent.receive(1)  # it has read the last output once it speaks or goes
            self._save_output()
        if self._saved:
            self._saved.finish()

    def _save_output(self) -> None:
        launched = self._launched
        if launched.script.reports and not self._saved and self.holder.ending != CALLER_GONE:
            from casper_shell.cancelled import SavedOutput

            self._saved = SavedOutput(launched.call, launched.command, launched.log, launched.output)


class Launch:
    """One command, and the descriptors that casper shares with its holder.

    casper copies what it reads from `output` to `log`, so that the holder can save it if the call is cancelled.
    """

    def __init__(self, call: Call, command: str, state: ShellState, background: bool) -> None:
        self.call, self.command, self.state = call, command, state
        self.script = Script(command, state, reports=not background)
        self.output, self.output_end = os.pipe()
        self.report, self.report_end = os.pipe()
        self.log = Log()
        self.shared = [*self.script.files.values(), self.output, self.output_end, self.report_end, self.log.fd]

    def close(self) -> None:
        for fd in (*self.shared, self.report):
            os.close(fd)


def run(
    call: Call,
    command: str,
    *,
    timeout: float = 120,
    background: bool = False,
    cwd: str = "",
    pattern: str = "",
    force: bool = False,
    outside: bool = False,
) -> Started | Finished:
    """Run `command` to its end; or in the `background`, with a wait of `timeout` for any `pattern`.

    With `outside` it has no jail, so whoever passes that has asked the person.
    """
    call.may_wait(timeout)
    if outside and call.policy:
        from casper_shell.outside import unjailed

        if background:
            raise Failure("nothing was run: a command outside the jail cannot be a job")
        with call.around_command(command, "shell", force), unjailed(call, call.policy, cwd) as alone:
            return _run_alone(Launch(alone.call, command, alone, background=False), timeout)
    state = ShellState(call, environment.unattended(call), cwd)
    if background:
        from casper_shell.kinds import JOBS
        from casper_shell.until import Pattern

        JOBS.check_room(call.caller)
        Pattern(pattern)  # a bad one must fail before anything runs
    around = call.around_command(command, "background" if background else "shell", force)
    launched = Launch(call, command, state, background)
    try:
        with around, launch(call, "run a command", lambda h: Shell(h, launched), launched.shared) as holder:
            if not background:
                return _wait(holder, launched, timeout)
            job = _as_job(call, holder, command)
            if not (job and pattern):
                return {"job": job}
            from casper_shell.jobs import read

            return {"job": job, "read": read(call, job, wait=timeout, pattern=pattern)}
    finally:
        launched.close()


def _run_alone(launched: Launch, timeout: float) -> Finished:
    try:
        with launch(launched.call, "run a command", lambda h: Shell(h, launched), launched.shared) as holder:
            return _wait(holder, launched, timeout)
    finally:
        launched.close()


def _wait(holder: ParentChannel, launched: Launch, timeout: float) -> Finished:
    # While the shell starts, this process has time to spare.
    from casper_shell import news  # noqa: F401  # which the tool asks for next
    from casper_shell.report import Report
    from casper_shell.transcript import Transcript

    call, state = launched.call, launched.state
    if call.policy:
        from casper_core.process import network_news  # noqa: F401
        from casper_core.tools import denial  # noqa: F401
        from casper_shell import jail_news  # noqa: F401
    for gone in call.caller.sweep_others():
        from casper_core.process.ledger import dismiss

        dismiss(gone)
    transcript, reported = Transcript(call), bytearray()

    def take(data: bytes) -> None:
        launched.log.append(data)
        transcript.feed(data)

    def take_report(data: bytes) -> None:
        reported.extend(data)
        if len(state.functions) > _MANY_FUNCTIONS and not data.endswith(b"\0!"):
            time.sleep(0.001)  # bash writes them a line at a time, and waking for each costs more than the writing

    sinks: Sinks = {launched.output: take, launched.report: take_report}
    outcome = _follow_through_signals(holder, sinks, timeout, transcript.show_progress if call.progress else None)
    job = None
    if outcome["survivors"] and state.is_alone:
        call.note("(what it left running was ended, since that was outside the jail)")
    elif outcome["survivors"]:
        try:
            job = _as_job(call, holder, launched.command)
        except (Failure, OSError) as error:
            call.note(f"What it left running was ended: {error}")
    if not job:
        holder.dismiss()
        drain(launched.output, transcript.feed)

    report, before = Report(bytes(reported)), state.next_directory
    try:
        state.keep(launched.command, report.directory, report.env, report.definitions)
    except (Failure, OSError) as error:
        call.note(f"The shell's directory and variables could not be kept: {error}")
    output = transcript.finish()
    if call.policy:
        from casper_shell.jail_news import tell

        tell(call, output["out"], launched.command, [report.directory or before, state.directory], state.env)
    return {
        **describe(outcome["status"]),
        **output,
        "stopped": outcome["why"] or None,
        "job": job,
        "directory": state.next_directory,
        "moved": state.next_directory != before,
        "project": call.cwd if os.path.normpath(call.cwd) != state.next_directory else None,
        "unknown": "directory" if report.directory is None else "variables" if report.env is None else None,
    }


def _follow_through_signals(
    holder: ParentChannel, sinks: Sinks, timeout: float, tick: Callable[[], None] | None
) -> Exit:
    """On TERM or INT the command ends, and what it printed still comes back."""
    numbers = (signal.SIGTERM, signal.SIGINT)
    before = [signal.signal(number, lambda number, frame: holder.send_end(_INTERRUPTED)) for number in numbers]
    try:
        return follow(holder, sinks, timeout, tick)
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def _as_job(call: Call, holder: ParentChannel, command: str) -> str | None:
    from casper_shell.kinds import JOBS
    from casper_shell.news import announce

    entry = JOBS.admit(call.caller, holder, command)
    if (error := holder.first_error()) is not None:
        raise Failure(error)
    if not entry:
        return None
    announce(call, entry.id)
    return entry.id
