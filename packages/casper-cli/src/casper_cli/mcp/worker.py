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
from casper_core.process.lifeline import tie
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from casper_cli.mcp.rpc import Message
    from casper_cli.mcp.session import Job
    from casper_cli.mcp.tools import Tools

    # A tool's name, or None for the listing; its arguments; `answered`; and whether progress is wanted.
    Task = tuple[str | None, Message | None, str | None, bool]

ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
_SIZE_BYTES = 8
_LINE_CHARACTERS = 200
_STOPPING_SECONDS = 30


class Worker:
    """The server's side. A `job` crosses in the fork itself, however large. Without one, this is a spare.

    Reports come back on `fd`, each a kind and a value: `changing` once the Lua has loaded, `line` while a command
    prints, then `imported` and the `outcome`.
    """

    def __init__(self, tools: Tools, job: Job | None = None) -> None:
        fds: list[int] = []
        # Until the fork has dropped the server's handlers, a signal for it would end the server.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
        try:
            for _ in range(3):
                fds += os.pipe()
            self.fd, reports, self._untaken, self._tasks, lifeline, self._lifeline = fds
            self._pid = os.fork()
            if not self._pid:
                try:
                    _leave_server(reports, self._untaken, lifeline)
                    _work(tools, _task(job) if job else None, self._untaken, reports)
                finally:
                    os._exit(1)
        except OSError:
            _close(*fds)
            raise
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        _close(reports, lifeline)
        self.job = job
        self.born = time.monotonic()
        self.kill_at: float | None = None  # set once it has been told to stop
        self.changing: list[str] | None = None  # the tools that change files, once it has said
        self.ended = False
        self._received = bytearray()

    def offer(self, job: Job) -> bool:
        """Give a spare its job, if that can be done in one write that cannot block."""
        data = marshal.dumps(_task(job))
        if len(data) <= select.PIPE_BUF:
            os.write(self._tasks, data)
            self.job = job
        return self.job is job

    def may_change_files(self) -> bool:
        if not self.job or self.job.tool is None:
            return False
        return self.changing is None or self.job.tool in self.changing

    def left_its_job(self) -> bool:
        """Whether a worker that has `ended` did so before it took what it was offered."""
        untaken = select.poll()
        untaken.register(self._untaken, select.POLLIN)
        return bool(untaken.poll(0))

    def read(self) -> list[tuple[str, Any]]:
        """The reports that have now arrived whole."""
        data = os.read(self.fd, 1 << 16)
        self.ended = not data
        self._received += data
        reports = []
        while len(self._received) >= (end := _SIZE_BYTES + int.from_bytes(self._received[:_SIZE_BYTES])):
            reports.append(marshal.loads(self._received[_SIZE_BYTES:end]))
            del self._received[:end]
        return reports

    def stop(self) -> None:
        """End it at once, or if it is writing files, as soon as it has finished or undone that change.

        The signal is not TERM, which would end only a running command and let the tool go on to its next step.
        """
        self.kill_at = self.kill_at or time.monotonic() + _STOPPING_SECONDS
        os.kill(self._pid, signal.SIGHUP)

    def kill(self) -> None:
        """The holder of a command sees this death, and ends the command's tree."""
        for kill in (os.kill, os.killpg):  # it may not have its own group yet
            try:
                kill(self._pid, signal.SIGKILL)
            except OSError:
                pass

    def reap(self) -> int:
        """The exit status, or minus the signal, of a worker that has `ended`."""
        self.kill()  # what it left in its group, while the id is still ours
        _close(self.fd, self._untaken, self._tasks, self._lifeline)
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])


def _task(job: Job) -> Task:
    return job.tool, job.args, job.answered, job.request.progress_token is not None


def _close(*fds: int) -> None:
    for fd in fds:
        os.close(fd)


def _leave_server(reports: int, tasks: int, lifeline: int) -> None:
    """Keep nothing of the server's, and do not outlive it."""
    os.setsid()
    signal.set_wakeup_fd(-1)
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDING_SIGNALS)
    tie(lifeline, -os.getpid())
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for fd in {int(name) for name in os.listdir("/proc/self/fd")} - {0, 1, 2, reports, tasks, lifeline}:
        try:
            os.close(fd)
        except OSError:  # the listing's own
            pass


def _work(tools: Tools, task: Task | None, tasks: int, reports: int) -> NoReturn:
    inherited = len(sys.modules)

    def report(kind: str, value: Any) -> None:
        data = marshal.dumps((kind, value))
        left = memoryview(len(data).to_bytes(_SIZE_BYTES) + data)
        while left:
            left = left[os.write(reports, left) :]

    def finish(outcome: Message) -> NoReturn:
        if len(sys.modules) > inherited:
            report("imported", list(sys.modules)[inherited:])
        report("outcome", outcome)
        os._exit(0)

    try:
        loaded = Loaded(tools, finish)
        report("changing", loaded.changing)
        name, args, answered, followed = task or marshal.loads(os.read(tasks, select.PIPE_BUF))
        if name is None:
            finish(loaded.listing())
        finish(loaded.call(name, args, answered, _last_lines(report) if followed else None))
    except Refusal as error:
        finish({"refused": (rpc.INTERNAL_ERROR, str(error))})
    except Exception as error:
        finish({"stopped": f"failed inside casper: {type(error).__name__}: {error}"})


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
