"""Spreading numbered tasks over the processor's cores, in forks: Python's threads would share one."""

from __future__ import annotations

import marshal
import os

from casper_core.errors import Failure
from casper_core.process import lifeline
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypeVar

    T = TypeVar("T")

_MOST_WORKERS = 8
_TICKETS = 2048  # of two bytes each, so that all fit in the smallest pipe


def run_in_parallel(tasks: int, work: Callable[[Iterator[int]], T]) -> list[T]:
    """What `work` returns in each worker, of which this process is one. Each takes the next task when it is free.

    `work` bounds its own time, and returns what marshal can carry.
    """
    tickets, issue = os.pipe()
    os.write(issue, b"".join(ticket.to_bytes(2) for ticket in range(min(tasks, _TICKETS))))
    os.close(issue)

    def mine() -> Iterator[int]:
        while ticket := os.read(tickets, 2):
            yield from range(int.from_bytes(ticket), tasks, _TICKETS)

    forks: dict[int, int] = {}  # each pid, and the pipe on which it reports
    lifelines: list[int] = []
    try:
        for _ in range(min(len(os.sched_getaffinity(0)), _MOST_WORKERS, tasks) - 1):
            report, report_end = os.pipe()
            try:
                watched, held = os.pipe()
                lifelines += watched, held
                if not (pid := os.fork()):
                    try:
                        lifeline.tie(watched, os.getpid())
                        os.close(held)
                        os.close(report)
                        _report(work(mine()), report_end)
                    finally:
                        os._exit(0)
                forks[pid] = report
            except OSError:  # the others do its part
                os.close(report)
            os.close(report_end)
        return [work(mine()), *map(_receive, forks.values())]
    finally:
        os.close(tickets)
        for pid, report in forks.items():
            os.close(report)
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        for fd in lifelines:
            os.close(fd)


def _report(result: Any, fd: int) -> None:
    with open(fd, "wb") as pipe:
        pipe.write(marshal.dumps(result))


def _receive(fd: int) -> Any:
    with open(fd, "rb", closefd=False) as pipe:
        try:
            return marshal.loads(pipe.read())
        except (EOFError, ValueError):
            raise Failure("a process that was doing part of the search died; try again") from None
