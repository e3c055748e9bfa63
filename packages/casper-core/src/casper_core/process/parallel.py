"""Spreading numbered tasks over the processor's cores, in forks: Python's threads would share one."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.process.fork import Fork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeVar

    T = TypeVar("T")

_MOST_WORKERS = 8
_TICKETS = 2048  # of two bytes each, so that all fit in the smallest pipe


def run_in_parallel(tasks: int, work: Callable[[Iterator[int]], T]) -> list[T]:
    """What `work` returns in each worker, of which this process is one. Each takes the next task when it is free.

    `work` bounds its own time, and returns what a channel can carry.
    """
    tickets, issue = os.pipe()
    os.write(issue, b"".join(ticket.to_bytes(2) for ticket in range(min(tasks, _TICKETS))))
    os.close(issue)

    def mine() -> Iterator[int]:
        while ticket := os.read(tickets, 2):
            yield from range(int.from_bytes(ticket), tasks, _TICKETS)

    forks: list[Fork] = []
    try:
        for _ in range(cores(tasks) - 1):
            try:
                forks.append(Fork(lambda parent: parent.send(work(mine()))))
            except OSError:  # the others do its part
                break
        results = [work(mine()), *(fork.take() for fork in forks)]
    finally:
        os.close(tickets)
        for fork in forks:
            fork.reap()
    if None in results[1:]:
        raise Failure("a process that was doing part of the search died; try again")
    return results


def cores(tasks: int) -> int:
    """How many processes are worth having for this many tasks."""
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS, tasks)
