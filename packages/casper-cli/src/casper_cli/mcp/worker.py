"""A fork of the server that loads the Lua, serves one request and exits, so that no call can affect another."""

from __future__ import annotations

import marshal
import os
import select
import sys
import time

from casper_cli.mcp import rpc
from casper_cli.mcp.tools import Loaded
from casper_core.errors import Refusal
from casper_core.process.fork import Fork
from casper_core.process.lifeline import tie
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from casper_cli.mcp.rpc import Message
    from casper_cli.mcp.session import Job
    from casper_cli.mcp.tools import Tools
    from casper_core.process.fork import Parent

    # A tool's name, or None for the listing; its arguments; `answered`; and whether progress is wanted.
    Task = tuple[str | None, Message | None, str | None, bool]

ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
_LINE_CHARACTERS = 200
_STOPPING_SECONDS = 30


class Worker(Fork):
    """The server's side. A `job` crosses in the fork itself, however large. Without one, this is a spare.

    Each report is a kind and a value: `changing` once the Lua has loaded, `taken` when a spare has its job, `line`
    while a command prints, then `imported` and the `outcome`.
    """

    def __init__(self, tools: Tools, job: Job | None = None) -> None:
        # Until the fork has dropped the server's handlers, a signal for it would end the server.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
        try:
            super().__init__(lambda server: _work(server, tools, _task(job) if job else None))
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self.job = job
        self.born = time.monotonic()
        self.kill_at: float | None = None  # set once it has been told to stop
        self.changing: list[str] | None = None  # the tools that change files, once it has said
        self.untaken = False  # it has been offered a job, and has not yet begun it

    def offer(self, job: Job) -> bool:
        """Give a spare its job, if that is so small that the write cannot block."""
        if len(marshal.dumps(_task(job))) < select.PIPE_BUF - 16:
            self.send(_task(job))
            self.job, self.untaken = job, True
        return self.job is job

    def may_change_files(self) -> bool:
        if not self.job or self.job.tool is None:
            return False
        return self.changing is None or self.job.tool in self.changing

    def stop(self) -> None:
        """End it at once, or if it is writing files, as soon as it has finished or undone that change.

        The signal is not TERM, which would end only a running command and let the tool go on to its next step.
        """
        self.kill_at = self.kill_at or time.monotonic() + _STOPPING_SECONDS
        os.kill(self.pid, signal.SIGHUP)

    def kill(self) -> None:
        """The holder of a command sees this death, and ends the command's tree."""
        for kill in (os.kill, os.killpg):  # it may not have its own group yet
            try:
                kill(self.pid, signal.SIGKILL)
            except OSError:
                pass


def _task(job: Job) -> Task:
    return job.tool, job.args, job.answered, job.request.progress_token is not None


def _work(server: Parent, tools: Tools, task: Task | None) -> NoReturn:
    signal.set_wakeup_fd(-1)
    server.detach(keep=(1, 2))
    tie(server.lifeline, -os.getpid())  # the server's death now kills the whole group
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDING_SIGNALS)
    inherited = len(sys.modules)
    loaded: Loaded | None = None

    def report(kind: str, value: Any) -> None:
        server.send((kind, value))

    def finish(outcome: Message) -> NoReturn:
        if len(sys.modules) > inherited:
            report("imported", list(sys.modules)[inherited:])
        report("outcome", outcome)
        if loaded:
            loaded._runner.close()
        os._exit(0)

    try:
        loaded = Loaded(tools, finish)
        report("changing", loaded.changing)
        name, args, answered, followed = task or _wait(server, loaded)
        if not task:
            report("taken", None)
        if name is None:
            finish(loaded.listing())
        finish(loaded.call(name, args, answered, _last_lines(report) if followed else None))
    except Refusal as error:
        finish({"refused": (rpc.INTERNAL_ERROR, str(error))})
    except Exception as error:
        finish({"stopped": f"failed inside casper: {type(error).__name__}: {error}"})


def _wait(server: Parent, loaded: Loaded) -> Task:
    """A spare's task. Until it comes, there is time to enter the jail."""

    def leave(_number: int, _frame: object) -> NoReturn:
        loaded._runner.close()  # an orphan would stay a zombie in a container that has no init
        os._exit(0)

    signal.signal(signal.SIGHUP, leave)
    loaded._runner.enter_ahead(lambda seconds: bool(select.select([server.incoming], [], [], seconds)[0]))
    task: Task = server.take()
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    return task


def _last_lines(report: Callable[[str, object], None]) -> Callable[[str], None]:
    """A function that takes a command's output in pieces, and reports the last line that is not blank."""
    unended = ""

    def follow(piece: str) -> None:
        nonlocal unended
        lines = (unended + piece).split("\n")
        unended = lines[-1][:_LINE_CHARACTERS]
        if last := next((line for line in reversed(lines) if line.strip()), None):
            report("line", last[:_LINE_CHARACTERS].strip())

    return follow
