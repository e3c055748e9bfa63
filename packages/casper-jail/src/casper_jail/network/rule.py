"""The one rule for who may be reached, and the one way to dial."""

import socket
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from casper_jail.network import addresses, hosts, upstream
from casper_jail.network.hosts import LOCALHOST, LOOPBACKS, Entry

_SOURCES_SECONDS = 60
_NEXT_ADDRESS_SECONDS = 3  # a machine may have an IPv6 address that leads nowhere


class Refused(PermissionError):
    """The rule does not allow a host. `grant` is the entry that would, or empty if none would."""

    def __init__(self, host: str, port: int, why: str, grantable: bool = True) -> None:
        super().__init__(f"{hosts.grant_for(host, port)} {why}")
        self.host, self.port, self.why = host, port, why
        self.grant = hosts.grant_for(host, port) if grantable else ""


class Rule:
    """`reach` is a policy's, or "public" where there is no jail: then only what is not public needs an entry.

    `sources` gives more entries, and is asked only when `entries` do not settle the matter.
    """

    def __init__(
        self,
        reach: bool | Literal["allowed", "public"],
        entries: Iterable[Entry] = (),
        sources: Callable[[], Iterable[Entry]] = tuple,
    ) -> None:
        self._reach, self._entries, self._ask = reach, list(entries), sources
        self._sources: list[Entry] = []
        self._fresh_until = 0.0
        self._asking = threading.Lock()

    def dial(self, host: str, port: int, timeout: float = 30) -> socket.socket:
        """A connection to the host, with that timeout, through the user's proxy if there is one.

        It raises `Refused`, or another OSError if the host is allowed but cannot be reached.
        """
        return self._dial(host, port, timeout, "https")[0]

    def dial_http(self, host: str, port: int, timeout: float = 30) -> tuple[socket.socket, upstream.Upstream | None]:
        """As `dial`, for plain HTTP, which proxies seldom tunnel. With a proxy, the connection is to that."""
        return self._dial(host, port, timeout, "http")

    def admit(self, host: str, port: int) -> bool:
        """Refuse a canonical host that may not even be looked up. Return whether it may have any address."""
        if self._reach is False:
            raise Refused(host, port, "cannot be reached, as this jail has no network", grantable=False)
        if self._reach is True or any(entry.trusted and entry.covers(host, port) for entry in self._entries):
            return True
        spellings = (host, *LOOPBACKS) if host == LOCALHOST else (host,)

        def covering(entries: list[Entry]) -> list[Entry]:
            return [entry for entry in entries if any(entry.covers(spelling, port) for spelling in spellings)]

        found = covering(self._entries) or covering(self._package_sources())
        if not found and self._reach != "public":
            raise Refused(host, port, "is not allowed")
        return any(entry.trusted and entry.covers(host, port) for entry in found)

    def usable(self, host: str, port: int, found: Sequence[str]) -> list[str]:
        """Those that may be dialled among the addresses `found` for a host. It is refused if there are none."""
        if self.admit(host, port):
            return list(found)
        own = addresses.own()
        kinds = {address: addresses.kind(address, own) for address in found}
        named = [entry for entry in (*self._entries, *self._sources) if entry.trusted]
        usable = [
            address
            for address, kind in kinds.items()
            if kind == addresses.PUBLIC or any(entry.covers(address, port) for entry in named)
        ]
        if not usable and any(entry.trusted and entry.covers(host, port) for entry in self._package_sources()):
            return list(found)  # a wildcard had spared `admit` the asking
        if not usable:
            raise Refused(host, port, f"is not allowed, as its address is {kinds[found[0]]}")
        return usable

    def _package_sources(self) -> list[Entry]:
        with self._asking:
            if time.monotonic() >= self._fresh_until:
                self._sources = list(self._ask())
                self._fresh_until = time.monotonic() + _SOURCES_SECONDS
            return self._sources

    def _dial(
        self, host: str, port: int, timeout: float, scheme: str
    ) -> tuple[socket.socket, upstream.Upstream | None]:
        try:
            host = hosts.canonical(host)
        except ValueError:
            raise Refused(ascii(host[:80]), port, "is neither a host's name nor an address", grantable=False) from None
        trusted = self.admit(host, port)
        if not (proxy := upstream.proxy_for(scheme, host, port)):
            return _connect(self.usable(host, port, resolve(host)), port, timeout), None
        if not trusted:
            try:
                self.usable(host, port, resolve(host))
            except socket.gaierror:  # behind many a proxy, only the proxy can look up a public name
                pass
        return (proxy.connect(timeout), proxy) if scheme == "http" else (proxy.tunnel(host, port, timeout), None)


def resolve(host: str) -> list[str]:
    if hosts.is_address(host):
        return [host]
    if loopbacks := hosts.loopback_addresses(host):
        return list(loopbacks)
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(hosts.canonical(str(address[0]).partition("%")[0]) for *_, address in found))


def _connect(found: list[str], port: int, timeout: float) -> socket.socket:
    errors = []
    for address in found:
        patience = timeout if address == found[-1] else min(timeout, _NEXT_ADDRESS_SECONDS)
        try:
            connection = socket.create_connection((address, port), patience)
        except OSError as error:
            errors.append(error)
            continue
        connection.settimeout(timeout)
        return connection
    raise errors[0]
