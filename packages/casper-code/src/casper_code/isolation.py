"""Parsing in forks, which a timer ends.

The parsers are C, which a signal handler cannot interrupt. Some inputs take them minutes, and some crash them. In a
fork, either costs only that file's answer.
"""

from __future__ import annotations

import gc
import marshal
import os
import signal
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    Item = TypeVar("Item")
    Result = TypeVar("Result")

_MOST_FORKS = 8


def isolated(
    work: Callable[[Item], Result], items: Sequence[Item], each: float, overall: float = 15
) -> list[Result | None]:
    """`work(item)` for every item, spread over the cores. Results must be what marshal can carry.

    The result is None for an item that crashed, took over `each` seconds of processor time, or was not begun within
    `overall` seconds.
    """
    ends = time.monotonic() + overall
    results: list[Result | None] = [None] * len(items)
    count = min(os.cpu_count() or 1, _MOST_FORKS, len(items))
    shares = [range(start, len(items), count) for start in range(count)]
    while shares and time.monotonic() < ends:
        forks = [_fork(work, [items[index] for index in share], each, ends) for share in shares]
        unfinished = []
        for share, (pid, pipe) in zip(shares, forks, strict=True):
            done = _collect(pid, pipe)
            for index, result in zip(share, done, strict=False):
                results[index] = result
            if rest := share[len(done) + 1 :]:  # all after the item that ended the fork
                unfinished.append(rest)
        shares = unfinished
    return results


def _fork(work: Callable[[Item], Any], items: list[Item], each: float, ends: float) -> tuple[int, int]:
    """The pid of a process that works through `items`, and the pipe on which it reports."""
    reading, writing = os.pipe()
    if pid := os.fork():
        os.close(writing)
        return pid, reading
    try:
        os.close(reading)
        gc.disable()  # a collection would touch, and so copy, every page of the parent's objects
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # a failed assertion in C, or a compiler's warning
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
        with open(writing, "wb") as pipe:
            for item in items:
                signal.setitimer(signal.ITIMER_PROF, each)
                report = marshal.dumps(work(item))
                signal.setitimer(signal.ITIMER_PROF, 0)
                pipe.write(len(report).to_bytes(4) + report)
                pipe.flush()
                if time.monotonic() > ends:
                    break
    finally:
        os._exit(0)


def _collect(pid: int, reading: int) -> list[Any]:
    results = []
    with open(reading, "rb") as pipe:
        while (size := int.from_bytes(pipe.read(4))) and len(report := pipe.read(size)) == size:
            results.append(marshal.loads(report))
    os.waitpid(pid, 0)
    return results
