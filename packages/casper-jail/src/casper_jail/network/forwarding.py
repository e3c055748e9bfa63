"""Ports that cross a jail's namespace: its servers outwards, and this machine's granted services inwards."""

from __future__ import annotations

import _socket
import errno
import os
import socket
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING

from casper_jail.cpython import libc
from casper_jail.network import listeners
from casper_jail.network.hosts import LOOPBACKS
from casper_jail.network.relay import abort, in_fork, relay

if TYPE_CHECKING:
    from casper_jail.network.events import Events

_SOCKETS_AT_ONCE = 16


class Inside:
    """Makes sockets in a jail's network. A process that enters that cannot leave, so a fork makes a few at a time."""

    def __init__(self, namespaces: Sequence[int]) -> None:
        self._namespaces = namespaces
        self._spare: dict[int, list[int]] = {}
        self._lock = threading.Lock()

    def socket(self, address: str) -> socket.socket:
        family = listeners.family_of(address)
        with self._lock:
            if not self._spare.get(family):
                self._spare[family] = self._make(family)
            return socket.socket(fileno=self._spare[family].pop())

    def _make(self, family: int) -> list[int]:
        ours, theirs = socket.socketpair()

        def make() -> None:
            for namespace in self._namespaces:
                libc("setns", namespace, 0)
            socket.send_fds(theirs, [b"."], [socket.socket(family).detach() for _ in range(_SOCKETS_AT_ONCE)])

        with ours:
            with theirs:
                os.waitpid(in_fork([theirs.fileno(), *self._namespaces], make), 0)
            made = socket.recv_fds(ours, 1, _SOCKETS_AT_ONCE)[1]
        if not made:
            raise OSError("cannot make a socket in the jail's network")
        for fd in made:
            os.set_inheritable(fd, False)
        return made


class Published:
    """The jail's servers, each at the same port of this machine's loopback."""

    def __init__(self, events: Events, inside: Inside) -> None:
        self._events, self._inside = events, inside
        self._servers: dict[int, list[_socket.socket]] = {}
        self._addresses: dict[int, list[str]] = {}

    def follow(self, addresses: dict[int, list[str]]) -> Collection[int]:
        """Publish just these ports, each reached inside at its addresses. Return those that could be."""
        self._addresses = addresses
        for port in self._servers.keys() - addresses.keys():
            for server in self._servers.pop(port):
                self._events.close(server)
        for port in addresses.keys() - self._servers.keys():
            if servers := _listen(port):
                self._servers[port] = servers
                for server in servers:
                    self._events.serve(server, partial(self._carry, port))
        return self._servers.keys()

    def _carry(self, port: int, visitor: _socket.socket) -> None:
        for address in self._addresses.get(port, ()):
            with self._inside.socket(address) as server:
                if not server.connect_ex((address, port)):
                    return relay(visitor, server)
        return abort(visitor)


def _listen(port: int) -> list[_socket.socket]:
    """Listeners on both loopbacks, since `localhost` may mean either. None if another program has one of them."""
    servers: list[_socket.socket] = []
    for address in LOOPBACKS:
        try:
            servers.append(listeners.listen(_socket.socket(listeners.family_of(address)), address, port))
        except OSError as error:
            if not servers or error.errno == errno.EADDRINUSE:  # otherwise there is just no IPv6
                for server in servers:
                    server.close()
                return []
    return servers


def carry_to_service(client: _socket.socket, dial: Callable[[], socket.socket]) -> None:
    """Any gateway of a jail may be given the connection of any of its programs. So a fork carries it, and can outlast
    this gateway. It ends with the connection, and so with the program."""
    try:
        service = dial()
    except OSError:
        return abort(client)
    with closing(service), closing(client):
        pid = in_fork([client.fileno(), service.fileno()], lambda: relay(client, service))
    with suppress(ChildProcessError):
        os.waitpid(pid, 0)
    return None
