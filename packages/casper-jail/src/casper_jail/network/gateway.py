"""A jailed program's way to the network, kept by its parent.

The child makes a few sockets on its way into the jail, where they belong to its namespace, and hands them out. One
thread of the parent then waits on them, and ends with that process. Most commands never use them, so all else is
imported late.
"""

from __future__ import annotations

import _socket  # `socket` and `threading` are slow to import
import _thread
import errno
import marshal
import os

from casper_jail import landlock, seccomp
from casper_jail.network import hosts, listeners
from casper_jail.network.events import Events
from casper_jail.network.variables import with_proxy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping
    from socket import socket

    from casper_jail.network.events import News, State
    from casper_jail.network.forwarding import Inside, Published
    from casper_jail.network.listeners import Listener
    from casper_jail.network.rule import Rule
    from casper_jail.policy import Policy

    Place = tuple[str, int]  # an address and a port

_MOST_DESCRIPTORS = 250  # in one message
_MOST_SEARCHES = 2  # one can miss a server that is just becoming a daemon
_TICKS_BEFORE_FORWARDING = 3  # time for another gateway to withdraw a published port whose server has gone


class Gateway:
    """For a policy whose `reach` is not True. `entering.Fork` calls `open` and then `serve`.

    Jails that share a loopback have the same `namespaces` at the full level. At the basic level, `kin` gives the pids
    of the other gateways. `on_tick` is called on the gateway's thread a few times a second.
    """

    def __init__(self, policy: Policy) -> None:
        self.namespaces: list[int] = []
        self.kin: Callable[[], Collection[int]] = tuple
        self.on_tick: Callable[[], object] = tuple
        self._policy = policy
        self._services = services(policy)
        self._running = _running(self._services)
        self._events = Events()
        self._ours, self._theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_DGRAM)
        self._lock = _thread.RLock()
        self._proxies: list[int] = []
        self._netlink: _socket.socket | None = None  # in the jail's own network, if it has one
        self._forwarded: dict[Place, _socket.socket] = {}
        self._waited: dict[Place, int] = {}
        self._searches: dict[int, int] = {}  # for the owner of each listener, which is known by its inode
        self._own: set[int] = set()
        self._of_kin: set[int] = set()
        self._told: dict[int, State] = {}
        self._rule: Rule | None = None
        self._inside: Inside | None = None
        self._published: Published | None = None

    # In the child

    def open(self, full: bool, abi: int) -> tuple[landlock.Ports | None, list[bytes]]:
        """Make the sockets and hand them out. Return what Landlock and seccomp are to hold the program to."""
        proxy = listeners.listen(_socket.socket(), "127.0.0.1", 0)
        self._proxies.append(port := proxy.getsockname()[1])
        made: dict[str | Place, int] = {"proxy": proxy.detach()}
        if full:
            made["netlink"] = listeners.netlink().detach()
            made |= {kind: os.open(f"/proc/self/ns/{kind}", os.O_RDONLY) for kind in ("user", "net")}
            for place in self._running:
                if server := _forward(place, lambda address: _socket.socket(listeners.family_of(address))):
                    made[place] = server.detach()
        elif (supervisor := seccomp.supervise_connect()) is not None:
            made["supervisor"] = supervisor
        descriptors = b"".join([fd.to_bytes(4, "little") for fd in made.values()])
        self._theirs.sendmsg(
            [marshal.dumps((abi, list(made)))], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)]
        )
        for fd in made.values():
            os.close(fd)
        if full:
            return None, seccomp.program(ip=True, unix=True)
        return self._basic_limits(abi, "supervisor" in made, port)

    def _basic_limits(self, abi: int, supervised: bool, proxy: int) -> tuple[landlock.Ports | None, list[bytes]]:
        online, unix = bool(self._policy.reach), abi >= landlock.UNIX_SOCKETS
        if supervised:
            calls = seccomp.program(
                ip="streams", unix=unix or "streams", accept=online or unix, udp=abi >= landlock.UDP
            )
            return landlock.Ports(connect=(), bind=online), calls
        if online and abi >= landlock.TCP:
            ports = {proxy, *(port for _, port in self._services)}
            return landlock.Ports(connect=ports, bind=True), seccomp.program(ip="streams", unix=unix)
        return None, seccomp.program(ip=False, unix=unix)

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        return with_proxy(env, self._proxies[-1])

    # In the parent

    def serve(self) -> None:
        """Take over the sockets of the child that has just entered."""
        room = _socket.CMSG_SPACE(4 * _MOST_DESCRIPTORS)
        message, [(_, _, descriptors)], _, _ = self._ours.recvmsg(1 << 16, room, _socket.MSG_CMSG_CLOEXEC)
        abi, names = marshal.loads(message)
        made = dict(zip(names, memoryview(descriptors).cast("i"), strict=True))
        with self._lock:
            if not self._proxies:
                self._events.start(self._tick)
            if "netlink" in made:
                self._netlink = _socket.socket(fileno=made["netlink"])
                self.namespaces = self.namespaces or [made.pop("user"), made.pop("net")]
            proxy = _socket.socket(fileno=made["proxy"])
            self._proxies.append(proxy.getsockname()[1])
            self._events.serve(proxy, self._proxy)
            for name, fd in made.items():
                if name == "supervisor":
                    from casper_jail.network.supervisor import Supervisor

                    is_writable = self._policy.may_write if abi < landlock.UNIX_SOCKETS else None
                    Supervisor(fd, self._events, self._check, is_writable)
                elif name in self._services and name not in self._forwarded:
                    self._carry(name, _socket.socket(fileno=fd))
                elif name not in ("proxy", "netlink"):
                    os.close(fd)

    def news(self, ports: bool = True) -> News:
        """What has been refused since this was last asked, and the `ports` that are new or have changed."""
        with self._lock:
            before, self._told = self._told, self._follow_servers() if ports else {}
            return {
                "refused": self._events.take_refusals(),
                "ports": [{"port": port, "state": now} for port, now in self._told.items() if before.get(port) != now],
            }

    def _tick(self) -> None:
        with self._lock:
            if self._netlink and self._policy.reach:
                self._told = {port: self._told[port] for port in self._follow_servers() if port in self._told}
                self._follow_services()
        self.on_tick()

    def _the_rule(self) -> Rule:
        from casper_jail.network.sources import rule_for

        with self._lock:
            self._rule = self._rule or rule_for(self._policy)
            return self._rule

    def _proxy(self, client: _socket.socket) -> None:
        from casper_jail.network import proxy

        if self._netlink or listeners.user_of(client) == os.geteuid():  # with no namespace, other users can connect
            proxy.serve(client, self._the_rule(), self._events.refused, self._dial_inside)

    def _dial_inside(self, host: str, port: int) -> socket | None:
        """A connection to one of the jail's own servers, for a client that takes no notice of NO_PROXY."""
        import socket

        for address in hosts.loopback_addresses(listeners.ANY.get(host, host)):
            takers = listeners.answering(self._listeners(), address, port)
            if takers and (self._netlink or self._are_of_kin(takers)):
                family = listeners.family_of(address)
                with self._the_inside().socket(address) if self._netlink else socket.socket(family) as server:
                    if not server.connect_ex((address, port)):
                        return server.dup()
        return None

    def _listeners(self) -> list[Listener]:
        """Those that the jail can see. The kernel answers one question at a time on the netlink socket."""
        with self._lock:
            return listeners.listeners(self._netlink)

    def _are_of_kin(self, inodes: set[int]) -> bool:
        if not inodes <= self._of_kin:
            self._of_kin |= inodes & listeners.held_beneath([os.getpid(), *self.kin()])
        return inodes <= self._of_kin

    def _check(self, address: str, port: int) -> None:
        """With no namespace, allow what one would: the proxy, the granted services, and the jail's own servers."""
        address = listeners.ANY.get(address, address)
        if (address == "127.0.0.1" and port in self._proxies) or (address, port) in self._services:
            return
        if hosts.is_loopback(address):
            if not (takers := listeners.answering(listeners.listeners(), address, port)):
                raise OSError(errno.ECONNREFUSED, "nothing listens there")
            if self._are_of_kin(takers):
                return
        from casper_jail.network.rule import Refused

        if hosts.is_loopback(address):
            self._events.refused(Refused(address, port, "is outside the jail", bool(self._policy.reach)))
            raise OSError(errno.ECONNREFUSED, "as in a namespace")
        self._events.refused(Refused(address, port, "was dialled directly, and not through the jail's proxy", False))
        raise OSError(errno.ENETUNREACH, "as in a namespace")

    def _follow_servers(self) -> dict[int, State]:
        """Publish what this process's descendants listen on, and say how each port stands."""
        addresses: dict[int, list[str]] = {}
        for address, port, _ in self._own_listeners():
            addresses.setdefault(port, []).append(address)
        if not self._netlink:
            return {port: "open" if all(map(hosts.is_loopback, at)) else "exposed" for port, at in addresses.items()}
        if not self._policy.reach or not (addresses or self._published):
            return dict.fromkeys(addresses, "inside")
        from casper_jail.network.forwarding import Published

        self._published = self._published or Published(self._events, self._the_inside())
        reached = {port: [listeners.ANY.get(address, address) for address in at] for port, at in addresses.items()}
        published = self._published.follow(reached)
        return {port: "published" if port in published else "taken" for port in addresses}

    def _own_listeners(self) -> list[Listener]:
        gateways = {*self._forwarded, *(("127.0.0.1", port) for port in self._proxies)}
        found = [listener for listener in self._listeners() if listener[:2] not in gateways]
        inodes = {inode for _, _, inode in found}
        if any(self._searches.get(inode, 0) < _MOST_SEARCHES for inode in inodes - self._own):
            self._own = inodes & (self._own | listeners.held_beneath([os.getpid()]))
            self._searches = {inode: self._searches.get(inode, 0) + 1 for inode in inodes}
        return [listener for listener in found if listener[2] in self._own]

    def _follow_services(self) -> None:
        """A granted port is held inside only while its service runs. At other times the jail may use it itself."""
        running = _running(self._services)
        for place in self._forwarded.keys() - running:
            self._events.close(self._forwarded.pop(place))
        self._waited = {place: self._waited.get(place, 0) + 1 for place in running if place not in self._forwarded}
        for place in self._waited:
            if any(own[1] == place[1] and own[:2] not in self._forwarded for own in self._listeners()):
                self._waited[place] = 0
        for place in [place for place, ticks in self._waited.items() if ticks >= _TICKS_BEFORE_FORWARDING]:
            if server := _forward(place, self._the_inside().socket):
                self._carry(place, server)

    def _carry(self, place: Place, server: _socket.socket) -> None:
        def carry(client: _socket.socket) -> None:
            from casper_jail.network.forwarding import carry_to_service

            carry_to_service(client, lambda: self._the_rule().dial(*place))

        self._forwarded[place] = server
        self._events.serve(server, carry)

    def _the_inside(self) -> Inside:
        from casper_jail.network.forwarding import Inside

        self._inside = self._inside or Inside(self.namespaces)
        return self._inside


def services(policy: Policy) -> set[Place]:
    """The places on this machine's loopback that are granted, or that hold one of the user's package sources."""
    if not policy.reach or policy.fault:
        return set()
    from casper_jail.network import sources

    try:
        granted = [hosts.entry(text) for text in policy.allow]
    except ValueError as error:
        raise policy.error(str(error)) from None
    return {
        (address, port)
        for entry in (*granted, *sources.local(policy))
        for address in hosts.loopback_addresses(entry.host)
        for port in entry.ports
    }


def _running(places: set[Place]) -> set[Place]:
    outside = listeners.listeners() if places else []
    return {place for place in places if listeners.answering(outside, *place)}


def _forward(place: Place, make: Callable[[str], _socket.socket]) -> _socket.socket | None:
    try:
        return listeners.listen(make(place[0]), *place, shared=True)
    except OSError:  # one of the jail's own servers has the port
        return None
