"""The queue of a caller's background agents. It has no owner: each agent waits for the holders of those ahead of it."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING

from casper_agents import records
from casper_core.caller import Caller
from casper_core.process.channel import CONTROL

if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_agents.records import Record
    from casper_core.process.holder import Holder


def wait_for_turn(holder: Holder, record: Record, concurrency: int, begin: Callable[[], object]) -> None:
    """Call `begin` once fewer than `concurrency` of the agents that came before `record` are left.

    A holder is the only reader of its FIFO, so the kernel tells a writer when it has gone, however it went.
    """
    ahead = _open_those_ahead(record)

    def leave(fd: int) -> None:
        holder.watch(fd, None)
        os.close(fd)
        ahead.remove(fd)

    def check(gone: int | None = None) -> None:
        if gone is not None:
            leave(gone)
        if len(ahead) < concurrency:
            for fd in list(ahead):
                leave(fd)
            begin()

    for fd in ahead:
        holder.watch(fd, partial(check, fd))
    check()


def _open_those_ahead(record: Record) -> list[int]:
    ahead = []
    for other in records.of_caller(Caller(record.caller)):
        if other.active and other.background and other.created < record.created:
            try:
                ahead.append(os.open(f"{other.directory}/{CONTROL}", os.O_WRONLY | os.O_NONBLOCK))
            except OSError:  # it has just gone
                continue
    return ahead
