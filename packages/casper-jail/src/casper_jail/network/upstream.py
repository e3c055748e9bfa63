"""The user's own proxy. It is spoken to from outside the jail, so its password stays there."""

import os
import socket
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from urllib.parse import unquote_to_bytes, urlsplit

from casper_jail.network.hosts import loopback_addresses, spelt, split

MOST_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class Upstream:
    host: str
    port: int
    headers: dict[str, str] = field(repr=False)  # for each request

    def connect(self, timeout: float) -> socket.socket:
        try:
            return socket.create_connection((self.host, self.port), timeout)
        except OSError as error:
            raise OSError(f"the user's proxy, {self.host}, cannot be reached: {error.strerror or error}") from None

    def tunnel(self, host: str, port: int, timeout: float) -> socket.socket:
        target = spelt(host, port)
        lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}", *map(": ".join, self.headers.items()), "", ""]
        with self.connect(timeout) as proxy:
            proxy.sendall("\r\n".join(lines).encode())
            head = bytearray()
            # A byte at a time, since what follows the head is the host's.
            while not head.endswith((b"\n\r\n", b"\n\n")) and len(head) < MOST_HEAD_BYTES and (byte := proxy.recv(1)):
                head += byte
            status = head.partition(b" ")[2][:3]
            if status != b"200":
                raise OSError(f"the user's proxy answered {status.decode() if status.isdigit() else 'nothing'}")
            return proxy.dup()


def proxy_for(scheme: str, host: str, port: int) -> Upstream | None:
    """The proxy that the environment names for this host, if any."""
    url = _variable(f"{scheme}_proxy") or _variable("all_proxy")
    exceptions = _variable("no_proxy").replace(",", " ").split()
    if not url or loopback_addresses(host) or any(_excepts(pattern, host, port) for pattern in exceptions):
        return None
    with suppress(ValueError):  # whose text may hold the password
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme == "http" and parts.hostname:
            secret = b64encode(unquote_to_bytes(f"{parts.username}:{parts.password or ''}")).decode()
            headers = {"Proxy-Authorization": f"Basic {secret}"} if parts.username else {}
            return Upstream(parts.hostname, parts.port or 80, headers)
    raise OSError(f"the user's proxy is not an http:// URL, the only kind that the jail can use. Set {scheme}_proxy")


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.upper(), "")


def _excepts(pattern: str, host: str, port: int) -> bool:
    try:
        if "/" in pattern:
            return ip_address(host) in ip_network(pattern, strict=False)
        name, only_port = split(pattern.lstrip("*."))
    except ValueError:
        return pattern == "*"
    return only_port in (0, port) and f".{host}".endswith(f".{name}")
