"""One spelling for each host, and the entries that allow hosts."""

from __future__ import annotations

from _socket import AF_INET, AF_INET6, inet_aton, inet_ntop, inet_pton  # `socket` is slow to import

LOCALHOST = "localhost"
LOOPBACKS = ("127.0.0.1", "::1")
WEB_PORTS = {"http": 80, "https": 443}
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789-_")
_MAPPED = bytes(10) + b"\xff\xff"  # how IPv6 writes an IPv4 address
_FORMS = "Give a host such as docs.example.org, *.example.org or localhost:5432"


class Entry:
    """What one grant allows: a host, or with `*.` all hosts beneath one. Port 0 stands for 80 and 443.

    An entry that is not `trusted` did not come from the user, so it never leads to a private address.
    """

    def __init__(self, host: str, port: int = 0, trusted: bool = True) -> None:
        self.host, self.port = host, port
        self.ports = (port,) if port else tuple(WEB_PORTS.values())
        self.trusted = trusted and not host.startswith("*")

    def __str__(self) -> str:
        return spelt(self.host, self.port)

    def covers(self, host: str, port: int) -> bool:
        if port not in self.ports:
            return False
        if self.host.startswith("*"):
            return host.endswith(self.host[1:])
        return host == self.host or (self.host == LOCALHOST and host in LOOPBACKS)


def entry(text: str) -> Entry:
    """The entry that a person wrote: `host` or `*.host`, either with `:port`, or a URL. Or else a ValueError."""
    scheme, is_url, rest = text.strip().partition("://")
    try:
        if is_url:
            authority = rest.replace("?", "/").replace("#", "/").partition("/")[0].rpartition("@")[2]
            host, port = split(authority)
            if not port and scheme.lower() not in WEB_PORTS:
                raise ValueError("it needs a port")
            return Entry(host, port)
        if not scheme.startswith("*."):
            return Entry(*split(scheme))
        host, port = split(scheme[2:])
        if is_address(host):
            raise ValueError("`*.` goes before a name")
        return Entry(f"*.{host}", port)
    except ValueError as error:
        raise ValueError(f"cannot allow {text[:80]!r}: {error}. {_FORMS}") from None


def split(authority: str) -> tuple[str, int]:
    """The canonical host of `host[:port]`, and its port or 0."""
    host, colon, port = authority.rpartition(":")
    if not colon or (":" in host and not host.endswith("]")):
        return canonical(authority), 0
    if not (port.isascii() and port.isdigit() and len(port) < 6 and 0 < int(port) < 1 << 16):
        raise ValueError("a port is a number from 1 to 65535")
    return canonical(host), int(port)


def canonical(host: str) -> str:
    """`host` as the rule compares it. So 0x7f.1, 2130706433 and [::ffff:7f00:1] are all 127.0.0.1."""
    try:
        if ":" in host:
            return from_bytes(inet_pton(AF_INET6, host[1:-1] if host[0] + host[-1] == "[]" else host))
        name = (host if host.isascii() else host.encode("idna").decode()).lower().removesuffix(".")
        labels = name.split(".")
        if len(name) < 254 and all(0 < len(label) < 64 and _LETTERS.issuperset(label) for label in labels):
            is_number = labels[-1].isdigit() or labels[-1].startswith("0x")
            return from_bytes(inet_aton(name)) if is_number else name
    except (OSError, ValueError):
        pass
    raise ValueError("that is neither a host's name nor an address")


def from_bytes(address: bytes) -> str:
    """The canonical form of an address of 4 or 16 bytes."""
    address = address.removeprefix(_MAPPED)
    return inet_ntop(AF_INET if len(address) == 4 else AF_INET6, address)


def is_address(host: str) -> bool:
    return ":" in host or host.rpartition(".")[2].isdigit()


def is_loopback(host: str) -> bool:
    return host in (LOCALHOST, "::1") or (host.startswith("127.") and is_address(host))


def loopback_addresses(host: str) -> tuple[str, ...]:
    """Those that `host` stands for with no look-up, if any."""
    if host == LOCALHOST or (host.endswith(f".{LOCALHOST}") and not host.startswith("*")):
        return LOOPBACKS
    return (host,) if is_loopback(host) else ()


def spelt(host: str, port: int) -> str:
    return (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")


def grant_for(host: str, port: int) -> str:
    """The entry to ask the user for."""
    if host in (LOCALHOST, *LOOPBACKS):
        return spelt(LOCALHOST, port)
    return spelt(host, 0 if port in WEB_PORTS.values() else port)
