"""Which job runs when, and in which worker."""

from __future__ import annotations

import sys
import time

from casper_cli.mcp.worker import Worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_cli.mcp.rpc import Message
    from casper_cli.mcp.session import Job
    from casper_cli.mcp.tools import Tools

MAX_RUNNING = 128
MAX_RUNNING_OF_ONE_TOOL = 64  # so that a flood of slow commands leaves room for a read
_SPARE_SECONDS = 120


class Pool:
    """Jobs start in the order of their coming, and none starts while an earlier one may be changing files.

    A worker is the spare, running or on its way out, and is in `workers` until its descriptor says that it has ended.
    """

    def __init__(self, tools: Tools, finish: Callable[[Job, Message], None]) -> None:
        self._tools = tools
        self._finish = finish
        self.workers: dict[int, Worker] = {}
        self.running: dict[Job, Worker] = {}
        self.waiting: dict[Job, None] = {}
        self._spare: Worker | None = None
        self.spare_is_due = True  # at the start, and after each job
        self._imported: list[str] = []  # by workers, since the last spare was made

    def add(self, job: Job) -> None:
        self.waiting[job] = None

    def remove(self, job: Job) -> None:
        self.waiting.pop(job, None)
        if worker := self.running.pop(job, None):
            worker.stop()

    def start_waiting(self) -> None:
        # A cancelled change counts too, until its worker has ended.
        while len(self.running) < MAX_RUNNING and not any(map(Worker.may_change_files, self.workers.values())):
            tools = [job.tool for job in self.running]
            full = {tool for tool in set(tools) if tools.count(tool) >= MAX_RUNNING_OF_ONE_TOOL}
            if not (job := next((job for job in self.waiting if job.tool not in full), None)):
                return
            del self.waiting[job]
            self._start(job)

    def make_spare(self) -> None:
        """Have a worker load the Lua ahead of the next job."""
        self.spare_is_due = False
        _preload(self._imported)
        self._imported.clear()
        try:
            self._spare = self._fork(None)
        except OSError:  # the next job tries for itself, and says why it cannot
            pass

    def drop_spare(self) -> None:
        if self._spare:
            self._spare.stop()
            self._spare = None

    def hear(self, worker: Worker) -> None:
        """Read from a worker whose descriptor is ready."""
        worker.pump()
        while worker.inbox:
            kind, value = worker.take()
            if kind == "changing":
                worker.changing = value
            elif kind == "taken":
                worker.untaken = False
            elif kind == "line" and worker.job:
                worker.job.last_line = value
            elif kind == "imported":
                self._imported += value
            elif kind == "outcome":
                self._conclude(worker, value)
        if worker.closed:
            del self.workers[worker.incoming]
            if (job := worker.job) and job in self.running and worker.untaken:
                del self.running[job]
                self.waiting = {job: None} | self.waiting
            worker.kill()  # what it left in its group, while the id is still ours
            self._conclude(worker, {"stopped": _crash(worker.reap())})

    def end_overdue(self) -> None:
        """End a spare that has waited long, and kill the workers that were told to stop and did not."""
        now = time.monotonic()
        if self._spare and now > self._spare.born + _SPARE_SECONDS:
            self.drop_spare()
        for worker in self.workers.values():
            if worker.kill_at and now > worker.kill_at:
                worker.kill()

    def _start(self, job: Job) -> None:
        try:
            if self._spare and self._spare.offer(job):
                self.running[job], self._spare = self._spare, None
            else:
                self.running[job] = self._fork(job)
        except OSError as error:
            self._finish(job, {"stopped": f"could not be started: {error.strerror}"})

    def _fork(self, job: Job | None) -> Worker:
        worker = Worker(self._tools, job)
        self.workers[worker.incoming] = worker
        return worker

    def _conclude(self, worker: Worker, outcome: Message) -> None:
        job, worker.job = worker.job, None
        if worker is self._spare:
            self._spare = None
        elif job:
            self.drop_spare()  # a plugin may have looked, as it loaded, at what this job has changed since
            self.spare_is_due = True
            if self.running.pop(job, None):
                self._finish(job, outcome)


def _preload(modules: list[str]) -> None:
    """Import those of casper's and Python's modules that a worker had to, so that later forks have them already."""
    for name in modules:
        if name.startswith("casper_") or name.partition(".")[0] in sys.stdlib_module_names:
            try:
                __import__(name)
            except Exception:  # as when casper has been upgraded under the server; a call that needs it will say
                pass


def _crash(status: int) -> str:
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    return f"did not finish: its process {how}"
