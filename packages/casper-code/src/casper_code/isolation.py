"""Parsing in forks, which a timer ends.

The parsers are C, which a signal handler cannot interrupt. Some inputs take them minutes, and some crash them. In a
fork, either costs only that file's answer.
"""

from __future__ import annotations

import gc
import os
import signal
import time

from casper_core.process.fork import Fork
from casper_core.process.parallel import cores

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeVar

    from casper_core.process.fork import Parent

    Item = TypeVar("Item")
    Result = TypeVar("Result")


def isolated(
    work: Callable[[Item], Result], items: Sequence[Item], each: float, overall: float = 15
) -> list[Result | None]:
    """`work(item)` for every item, spread over the cores. Results must be what marshal can carry.

    The result is None for an item that crashed, took over `each` seconds of processor time, or was not begun within
    `overall` seconds.
    """
    ends = time.monotonic() + overall
    results: list[Result | None] = [None] * len(items)
    count = cores(len(items))
    shares = [range(start, len(items), count) for start in range(count)]

    def start(share: range) -> Fork:
        return Fork(lambda parent: _work_through(parent, work, [items[index] for index in share], each, ends))

    while shares and time.monotonic() < ends:
        forks, shares = [(share, start(share)) for share in shares], []
        for share, fork in forks:
            done = list(iter(fork.take, None))
            fork.reap()
            for index, (result,) in zip(share, done, strict=False):
                results[index] = result
            if rest := share[len(done) + 1 :]:  # all after the item that ended the fork
                shares.append(rest)
    return results


def _work_through(parent: Parent, work: Callable[[Item], object], items: list[Item], each: float, ends: float) -> None:
    gc.disable()  # a collection would touch, and so copy, every page of the parent's objects
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # a failed assertion in C, or a compiler's warning
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    for item in items:
        signal.setitimer(signal.ITIMER_PROF, each)
        result = work(item)
        signal.setitimer(signal.ITIMER_PROF, 0)
        parent.send([result])
        if time.monotonic() > ends:
            break
