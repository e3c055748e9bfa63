"""Carrying bytes between two sockets."""

from __future__ import annotations

import _socket
import gc
import mmap
import os
import select
import signal
from collections.abc import Callable, Collection
from contextlib import suppress

CHUNK_BYTES = 1 << 18
_HALF_CLOSED_SECONDS = 300  # of silence, once one side has finished


def relay(one: _socket.socket, other: _socket.socket) -> None:
    """Copy each way until both have finished, or one fails. It holds one chunk at most for each."""
    sinks = {one: other, other: one}  # of those that may still send
    unsent = {one: memoryview(b""), other: memoryview(b"")}
    # A page of these costs memory only once it has been used.
    buffers = {side: memoryview(mmap.mmap(-1, CHUNK_BYTES, mmap.MAP_PRIVATE)) for side in sinks}
    for side in sinks:
        side.setblocking(False)
        side.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    while sinks:
        wanted: dict[_socket.socket, int] = {}
        for source, sink in sinks.items():
            side, event = (sink, select.POLLOUT) if unsent[source] else (source, select.POLLIN)
            wanted[side] = wanted.get(side, 0) | event
        poll = select.poll()
        for side, event in wanted.items():
            poll.register(side, event)
        if not poll.poll(None if len(sinks) == 2 else _HALF_CLOSED_SECONDS * 1000):
            break
        for source, sink in list(sinks.items()):
            try:
                if data := unsent[source] or buffers[source][: source.recv_into(buffers[source])]:
                    unsent[source] = data
                    unsent[source] = data[sink.send(data) :]
                    continue
                sink.shutdown(_socket.SHUT_WR)
            except BlockingIOError:
                continue
            except OSError:  # what the other side has sent already, such as an error page, is still passed on
                if not unsent[source]:
                    abort(sink)
                    return
            del sinks[source]


def abort(connection: _socket.socket) -> None:
    """Make closing it a reset, so that a failure is not taken for the end of the data."""
    connection.setsockopt(_socket.SOL_SOCKET, _socket.SO_LINGER, (1).to_bytes(8, "little"))


def in_fork(keep: Collection[int], work: Callable[[], object]) -> int:
    """Run `work` in a fork that has only the descriptors in `keep`, and that only KILL can interrupt."""
    if pid := os.fork():
        return pid
    try:
        gc.disable()  # a socket that was collected would close a number that has been used again
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        for fd in {*map(int, os.listdir("/proc/self/fd"))} - {*keep}:
            with suppress(OSError):
                os.close(fd)
        work()
    finally:
        os._exit(0)
