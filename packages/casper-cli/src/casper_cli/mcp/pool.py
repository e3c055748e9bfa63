"""Which job runs when, and in which worker."""

from __future__ import annotations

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
_MAX_IDLE = 2
_IDLE_SECONDS = 120


class Pool:
    """A worker is running, idle or on its way out, and is in `workers` until its descriptor says that it has ended."""

    def __init__(self, tools: Tools, finish: Callable[[Job, Message], None]) -> None:
        self._tools = tools
        self._finish = finish
        self.workers: dict[int, Worker] = {}
        self.running: dict[Worker, Job] = {}
        self.waiting: dict[str | None, dict[Job, None]] = {}  # a queue for each tool
        self._idle: dict[Worker, float] = {}  # and since when
        self._outdated: set[Worker] = set()

    def add(self, job: Job) -> None:
        self.waiting.setdefault(job.tool, {})[job] = None

    def remove(self, job: Job) -> None:
        queue = self.waiting.get(job.tool, {})
        queue.pop(job, None)
        if not queue:
            self.waiting.pop(job.tool, None)
        for worker in [worker for worker, running in self.running.items() if running is job]:
            del self.running[worker]
            worker.kill()

    def start_waiting(self) -> None:
        for tool in list(self.waiting):
            room = MAX_RUNNING_OF_ONE_TOOL - sum(job.tool == tool for job in self.running.values())
            room = min(room, MAX_RUNNING - len(self.running), len(self.waiting[tool]))
            for _ in range(room):
                job = next(iter(self.waiting[tool]))
                self.remove(job)
                self._start(job)
            if len(self.running) >= MAX_RUNNING:
                return

    def hear(self, worker: Worker) -> None:
        """Read from a worker whose descriptor is ready."""
        report = worker.read()
        if worker.ended:
            del self.workers[worker.fd]
            self._idle.pop(worker, None)
            self._outdated.discard(worker)
            if worker in self.running and worker.left_a_task():
                self.add(self.running.pop(worker))
            report = {"stopped": _crash(worker.reap())}, False
        if report and (job := self.running.pop(worker, None)):
            outcome, stays = report
            if stays and worker not in self._outdated:
                self._idle[worker] = time.monotonic()
            elif stays:
                worker.kill()
            self._finish(job, outcome)

    def retire(self, idle_seconds: float = _IDLE_SECONDS) -> None:
        """End the workers that have been idle so long, and those that a burst left over."""
        for worker, since in list(self._idle.items()):
            if len(self._idle) > _MAX_IDLE or time.monotonic() - since >= idle_seconds:
                del self._idle[worker]
                worker.kill()

    def outdate(self) -> None:
        """The declarations changed, so no worker that there is now may take another job."""
        self._outdated = set(self.running)
        self.retire(0)

    def _start(self, job: Job) -> None:
        task = job.tool, job.args, job.answered
        try:
            worker = next(reversed(self._idle), None)
            if worker and worker.offer(task):
                del self._idle[worker]
            else:
                worker = Worker(self._tools, task)
                self.workers[worker.fd] = worker
        except OSError as error:
            self._finish(job, {"stopped": f"could not be started: {error.strerror}"})
        else:
            self.running[worker] = job


def _crash(status: int) -> str:
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    return f"did not finish: its process {how}"
