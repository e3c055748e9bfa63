"""A fork of the server that runs a call on its main thread, so that a crash or a kill costs only that call."""

from __future__ import annotations

import marshal
import os
import select

from casper_core.process.lifeline import tie
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from casper_cli.mcp.rpc import Message
    from casper_cli.mcp.tools import Task, Tools

ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
_SIZE_BYTES = 8


class Worker:
    """The server's side. The first task crosses in the fork itself, however large; outcomes come back on `fd`."""

    def __init__(self, tools: Tools, task: Task) -> None:
        fds: list[int] = []
        try:
            for _ in range(3):
                fds += os.pipe()
            self._pid = os.fork()
        except OSError:
            _close(*fds)
            raise
        self.fd, outcomes, self._untaken, self._tasks, lifeline, self._lifeline = fds
        if not self._pid:
            try:
                _leave_server(outcomes, self._untaken, lifeline)
                _work(tools, task, self._untaken, outcomes)
            finally:
                os._exit(1)
        _close(outcomes, lifeline)
        self._received = bytearray()
        self.ended = False

    def offer(self, task: Task) -> bool:
        """Give an idle worker its next task, if that can be done in one write that cannot block."""
        data = marshal.dumps(task)
        return len(data) <= select.PIPE_BUF and os.write(self._tasks, data) > 0

    def left_a_task(self) -> bool:
        """Whether a worker that has `ended` did so before it took what it was offered."""
        untaken = select.poll()
        untaken.register(self._untaken, select.POLLIN)
        return bool(untaken.poll(0))

    def read(self) -> tuple[Message, bool] | None:
        """Once it has all arrived: the outcome, and whether the worker can take another task."""
        data = os.read(self.fd, 1 << 16)
        self.ended = not data
        self._received += data
        if len(self._received) < _SIZE_BYTES + int.from_bytes(self._received[:_SIZE_BYTES]):
            return None
        outcome, reusable = marshal.loads(self._received[_SIZE_BYTES:])
        self._received = bytearray()
        return outcome, reusable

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


def _close(*fds: int) -> None:
    for fd in fds:
        os.close(fd)


def _leave_server(outcomes: int, tasks: int, lifeline: int) -> None:
    """Keep nothing of the server's, and do not outlive it."""
    os.setsid()
    signal.set_wakeup_fd(-1)
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    tie(lifeline, -os.getpid())
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for fd in {int(name) for name in os.listdir("/proc/self/fd")} - {0, 1, 2, outcomes, tasks, lifeline}:
        try:
            os.close(fd)
        except OSError:  # the listing's own
            pass


def _work(tools: Tools, task: Task, tasks: int, outcomes: int) -> NoReturn:
    def send(outcome: Message, reusable: bool) -> None:
        data = marshal.dumps((outcome, reusable))
        left = memoryview(len(data).to_bytes(_SIZE_BYTES) + data)
        while left:
            left = left[os.write(outcomes, left) :]
        if not reusable:
            os._exit(0)

    while True:
        try:
            outcome = tools.perform(task, lambda outcome: send(outcome, reusable=False))
        except Exception as error:
            send({"stopped": f"failed inside casper: {type(error).__name__}: {error}"}, reusable=False)
        send(outcome, tools.reusable)
        task = marshal.loads(os.read(tasks, select.PIPE_BUF))
