"""Who listens on which TCP port. The kernel is asked by netlink, since reading /proc/net/tcp takes milliseconds."""

from __future__ import annotations

import _socket  # `socket` is slow to import
import os

from casper_jail.network.hosts import from_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    Listener = tuple[str, int, int]  # its address, its port and its inode

ANY = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # how a listener on every address is reached
_SOCK_DIAG, _BY_FAMILY, _REQUEST, _DUMP, _LISTENING = 4, 20, 1, 0x300, 1 << 10
_HEADER_BYTES = 16


def netlink() -> _socket.socket:
    """A socket to ask through. It tells of the network that it was made in, whichever process holds it."""
    return _socket.socket(_socket.AF_NETLINK, _socket.SOCK_RAW, _SOCK_DIAG)


def listeners(inside: _socket.socket | None = None) -> list[Listener]:
    """Those of this process's network, or of the one that the `netlink` socket is `inside`."""
    return [
        (from_bytes(row[8 : 12 if family == _socket.AF_INET else 24]), int.from_bytes(row[4:6]), _number(row, 68))
        for family in (_socket.AF_INET, _socket.AF_INET6)
        for row in _ask(inside, family, _DUMP, bytes(48))
    ]


def answering(found: Collection[Listener], address: str, port: int) -> set[int]:
    """The inodes of those that might take a connection to a loopback address."""
    takers = (address, "::") if ":" in address else (address, *ANY)
    return {inode for own_address, own_port, inode in found if own_port == port and own_address in takers}


def user_of(connection: _socket.socket) -> int | None:
    """The user at the other end of a connection over this process's IPv4 loopback."""
    ends = connection.getpeername(), connection.getsockname()
    ports = b"".join(port.to_bytes(2) for _, port in ends)
    addresses = b"".join(_socket.inet_aton(address).ljust(16, b"\0") for address, _ in ends)
    rows = list(_ask(None, _socket.AF_INET, 0, ports + addresses + bytes(4) + b"\xff" * 8))
    return _number(rows[0], 64) if rows and _number(rows[0], 68) else None  # one that is closed has no user


def held_by(pid: int) -> set[int]:
    """The inodes of the sockets that a process holds."""
    return {int(target[8:-1]) for target in _open_in(pid) if target.startswith("socket:[")}


def held_beneath(parents: Collection[int]) -> set[int]:
    """The same, for all the descendants of `parents`."""
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb", buffering=0) as file:
                children.setdefault(int(file.read(512).rpartition(b")")[2].split()[1]), []).append(int(name))
        except (OSError, IndexError):
            continue
    held, left = set(), [pid for parent in parents for pid in children.pop(parent, ())]
    while left:
        left += children.pop(pid := left.pop(), ())
        held |= held_by(pid)
    return held


def listen(server: _socket.socket, address: str, port: int, shared: bool = False) -> _socket.socket:
    """Have a new socket listen, or close it. If it is `shared`, the other gateways of the jail may listen there too."""
    try:
        server.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
        server.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEPORT, shared)
        server.bind((address, port))
        server.listen(1024)
        server.setblocking(False)
    except OSError:
        server.close()
        raise
    return server


def family_of(address: str) -> int:
    return _socket.AF_INET6 if ":" in address else _socket.AF_INET


def _open_in(pid: int) -> Iterator[str]:
    try:
        names = os.listdir(f"/proc/{pid}/fd")
    except OSError:
        return
    for name in names:
        try:
            yield os.readlink(f"/proc/{pid}/fd/{name}")
        except OSError:
            continue


def _ask(inside: _socket.socket | None, family: int, flags: int, which: bytes) -> Iterator[bytes]:
    """Send an `inet_diag_req_v2`, and yield each `inet_diag_msg`."""
    request = bytes([family, _socket.IPPROTO_TCP, 0, 0]) + _LISTENING.to_bytes(4, "little") + which
    header = (_HEADER_BYTES + len(request)) | _BY_FAMILY << 32 | (_REQUEST | flags) << 48
    kernel = inside or netlink()
    try:
        kernel.send(header.to_bytes(_HEADER_BYTES, "little") + request)
        while data := kernel.recv(1 << 16):
            while data:
                if data[4] != _BY_FAMILY:  # the end, or an error
                    return
                yield data[_HEADER_BYTES : (length := _number(data, 0))]
                data = data[length + -length % 4 :]
            if not flags:
                return
    finally:
        if not inside:
            kernel.close()


def _number(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "little")
