"""The thread that waits on a gateway's sockets, and the news that it gathers."""

from __future__ import annotations

import _socket  # `socket` and `threading` are slow to import
import _thread
import os
import select
import time

from casper_jail.cpython import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from collections.abc import Callable
    from typing import Literal, TypedDict

    from casper_jail.network.rule import Refused

    class Refusal(TypedDict):
        host: str
        port: int
        why: str  # it completes a sentence that starts with the host
        grant: str  # the entry that would allow it, if one would

    # published: on this machine's loopback. taken: it could not be. inside: only the jail can reach it.
    # With no namespace, open: on this machine's loopback. exposed: other machines can reach it too.
    State = Literal["published", "taken", "inside", "open", "exposed"]

    class Port(TypedDict):
        port: int
        state: State

    class News(TypedDict):
        refused: list[Refusal]
        ports: list[Port]


TICK_SECONDS = 0.25
_MOST_CONNECTIONS = 400  # each takes two descriptors, of the 1,024 that a process usually has
_MOST_REFUSALS = 50


class Events:
    """Nothing that goes wrong in a handler ends more than that handler."""

    def __init__(self) -> None:
        self._poll = select.epoll()
        self._handlers: dict[int, Callable[[], object]] = {}
        self._connections: set[socket] = set()
        self._refused: dict[tuple[str, int], Refusal] = {}

    def start(self, tick: Callable[[], object]) -> None:
        _thread.start_new_thread(self._run, (tick,))

    def watch(self, fd: int, ready: Callable[[], object]) -> None:
        self._handlers[fd] = ready
        self._poll.register(fd, select.EPOLLIN)

    def forget(self, fd: int) -> None:
        self._poll.unregister(fd)
        del self._handlers[fd]

    def serve(self, server: socket, handle: Callable[[socket], object]) -> None:
        """Give each connection to `server` a thread."""
        self.watch(server.fileno(), lambda: self._accept(server, handle))

    def close(self, server: socket) -> None:
        self.forget(server.fileno())
        server.shutdown(_socket.SHUT_RDWR)  # a fork may hold it for a moment longer
        server.close()

    def beside(self, action: Callable[[], object]) -> None:
        """Run `action` in a thread of its own."""
        _thread.start_new_thread(_attempt, (action,))

    def refused(self, error: Refused) -> None:
        """Call this before the program hears of it, so that the news is there when the program ends."""
        if len(self._refused) < _MOST_REFUSALS:
            refusal: Refusal = {"host": error.host, "port": error.port, "why": error.why, "grant": error.grant}
            self._refused[error.host, error.port] = refusal

    def take_refusals(self) -> list[Refusal]:
        return [self._refused.pop(key) for key in list(self._refused)]

    def _run(self, tick: Callable[[], object]) -> None:
        due = time.monotonic() + TICK_SECONDS
        while True:
            for fd, _ in self._poll.poll(max(due - time.monotonic(), 0)):
                if (ready := self._handlers.get(fd)) and not _attempt(ready):
                    time.sleep(0.01)  # as when descriptors have run out
            if time.monotonic() >= due:
                _attempt(tick)
                due = time.monotonic() + TICK_SECONDS

    def _accept(self, server: socket, handle: Callable[[socket], object]) -> None:
        connection = _socket.socket(fileno=libc("accept4", server.fileno(), None, None, os.O_CLOEXEC))

        def converse() -> None:
            self._connections.add(connection)
            try:
                handle(connection)
            finally:
                self._connections.remove(connection)
                connection.close()

        if len(self._connections) < _MOST_CONNECTIONS:
            self.beside(converse)
        else:
            connection.close()


def _attempt(action: Callable[[], object]) -> bool:
    try:
        action()
    except Exception:
        return False
    return True
