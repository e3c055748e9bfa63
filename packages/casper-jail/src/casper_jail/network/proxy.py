"""The HTTP proxy, for one connection: a tunnel, or one plain request. It never looks inside TLS."""

import _socket
import re
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BufferedReader

from casper_jail.network import hosts
from casper_jail.network.relay import CHUNK_BYTES, abort, relay
from casper_jail.network.rule import Refused, Rule
from casper_jail.network.upstream import MOST_HEAD_BYTES

_HEAD_SECONDS = 30
_REQUEST = re.compile(rb"([A-Z-]+) ([!-~\x80-\xff]+) (HTTP/1\.[01])")
_URL = re.compile(rb"(?i:http)://(?:[^/?#]*@)?([^/?#]+)([^#]*)")
_HEADER = re.compile(rb"([\w!#$%&'*+.^`|~-]+):([^\r\0]*)")
_CHUNK = re.compile(rb"([0-9A-Fa-f]{1,15})(;[^\r\n]*)?\r\n")
# uv takes any status for a passing fault, and goes on trying for seconds. TLS's alert `access_denied` stops it.
_HEEDS_ONLY_TLS = re.compile(rb"(?is)CONNECT .*\nuser-agent: uv/")
_ACCESS_DENIED = bytes([21, 3, 3, 0, 2, 2, 49])
_ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"
_OF_ONE_HOP = (b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization", b"upgrade", b"host")

Dial = Callable[[str, int], socket.socket | None]
Headers = list[tuple[bytes, bytes]]


def serve(connection: _socket.socket, rule: Rule, refused: Callable[[Refused], object], inside: Dial) -> None:
    """`inside` connects to a server of the jail's own, if that is what is asked for."""
    with socket.socket(fileno=connection.detach()) as client, client.makefile("rb") as incoming:
        head: list[bytes] = []
        try:
            client.settimeout(_HEAD_SECONDS)
            server, carry = _open(client, incoming, head := _head(incoming), rule, inside)
        except Refused as error:
            refused(error)
            if _HEEDS_ONLY_TLS.match(b"\n".join(head)):
                _deny_handshake(client)
            else:
                _answer(client, 403, f"jail: {error}")
        except ValueError as error:
            _answer(client, 400, f"jail: the proxy cannot read this request: {error}")
        except OSError as error:
            _answer(client, 502, f"jail: {error}")
        else:
            with server:
                for side in (client, server):
                    side.settimeout(None)
                    side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                carry()


def _open(
    client: socket.socket, incoming: BufferedReader, request_head: list[bytes], rule: Rule, inside: Dial
) -> tuple[socket.socket, Callable[[], None]]:
    """Dial a request's host. Return that connection, and what carries the rest."""
    first, *lines = request_head
    if not (request := _REQUEST.fullmatch(first)):
        raise ValueError("it is not HTTP/1")
    method, target, version = request.groups()
    url = _URL.match(target)
    if method != b"CONNECT" and not url:
        raise ValueError("it takes CONNECT, or a whole http:// URL")
    host, given_port = hosts.split((url[1] if url else target).decode())
    port = given_port or hosts.WEB_PORTS["http" if url else "https"]
    headers = _headers(lines)
    body = _body(incoming, headers)
    try:
        server, upstream = inside(host, port), None
        if not server:
            server, upstream = rule.dial_http(host, port) if url else (rule.dial(host, port), None)
    except Refused:
        raise
    except OSError as error:
        why = error.strerror or error
        raise OSError(f"{hosts.spelt(host, port)} is allowed, but cannot be reached: {why}") from None
    if not url:
        return server, lambda: _tunnel(client, incoming, server)
    authority = hosts.spelt(host, given_port).encode()
    path = (b"http://" + authority if upstream else b"") + b"/" + url[2].removeprefix(b"/")
    added = [(name.encode(), value.encode()) for name, value in upstream.headers.items()] if upstream else []
    head = _closing_head(b" ".join([method, path, version]), headers, [(b"Host", authority), *added])
    return server, lambda: _exchange(client, server, head, body)


def _tunnel(client: socket.socket, incoming: BufferedReader, server: socket.socket) -> None:
    client.sendall(_ESTABLISHED)
    client.setblocking(False)
    server.sendall(incoming.read1() or b"")  # what a client sent without waiting
    relay(client, server)


def _exchange(client: socket.socket, server: socket.socket, head: bytes, body: Iterator[bytes]) -> None:
    """Pass on one request and no byte more, since the user's proxy would take a second one to any host."""

    def send() -> None:
        with suppress(OSError, ValueError):
            for data in body:
                with suppress(OSError):  # a server may answer before it has read it all
                    server.sendall(data)
            while client.recv(CHUNK_BYTES):
                pass
        with suppress(OSError):  # the client has given up
            server.shutdown(socket.SHUT_RDWR)

    server.sendall(head)
    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    try:
        with server.makefile("rb") as response:
            first, *lines = _head(response)
            while first.partition(b" ")[2].startswith(b"1"):  # such as 100 Continue
                client.sendall(b"\r\n".join([first, *lines, b"", b""]))
                first, *lines = _head(response)
            kept = [line for line in lines if line.partition(b":")[0].lower() not in _OF_ONE_HOP]
            client.sendall(b"\r\n".join([first, *kept, b"Connection: close", b"", b""]))
            while data := response.read1(CHUNK_BYTES):
                client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        sender.join(_HEAD_SECONDS)
    except (OSError, ValueError):
        abort(client)
    finally:
        with suppress(OSError):
            client.shutdown(socket.SHUT_RD)
        with suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)
        sender.join()


def _head(stream: BufferedReader) -> list[bytes]:
    """The lines up to an empty one."""
    lines: list[bytes] = []
    left = MOST_HEAD_BYTES
    while (line := stream.readline(left)).endswith(b"\n"):
        left -= len(line)
        if text := line.rstrip(b"\r\n"):
            lines.append(text)
        elif lines:
            return lines
    raise ValueError(f"its head does not end within {MOST_HEAD_BYTES >> 10} KB")


def _headers(lines: list[bytes]) -> Headers:
    found = [match for line in lines if (match := _HEADER.fullmatch(line))]
    if len(found) < len(lines):
        raise ValueError("a header is malformed")
    return [(match[1], match[2].strip()) for match in found]


def _closing_head(first: bytes, headers: Headers, added: Headers) -> bytes:
    kept = [header for header in headers if header[0].lower() not in _OF_ONE_HOP]
    return b"\r\n".join([first, *map(b": ".join, added + kept), b"Connection: close", b"", b""])


def _body(stream: BufferedReader, headers: Headers) -> Iterator[bytes]:
    """The request's body, piece by piece. It fails at once if two readers might disagree on where that ends."""
    framing = (b"content-length", b"transfer-encoding")
    match [(name.lower(), value.lower()) for name, value in headers if name.lower() in framing]:
        case []:
            return iter(())
        case [(b"content-length", length)] if length.isdigit():
            return _exactly(stream, int(length))
        case [(b"transfer-encoding", b"chunked")]:
            return _chunks(stream)
    raise ValueError("the length of its body is unclear")


def _exactly(stream: BufferedReader, left: int) -> Iterator[bytes]:
    while left:
        if not (data := stream.read1(min(left, CHUNK_BYTES))):
            raise ValueError("the body was cut short")
        left -= len(data)
        yield data


def _chunks(stream: BufferedReader) -> Iterator[bytes]:
    while chunk := _CHUNK.fullmatch(stream.readline(MOST_HEAD_BYTES)):
        yield chunk[1] + b"\r\n"
        yield from _exactly(stream, size := int(chunk[1], 16))
        yield b"\r\n"
        if not size:  # trailers are dropped
            return
        if stream.read(2) != b"\r\n":
            break
    raise ValueError("a chunk is malformed")


def _deny_handshake(client: socket.socket) -> None:
    client.sendall(_ESTABLISHED)
    client.recv(CHUNK_BYTES)
    _end_with(client, _ACCESS_DENIED)


def _answer(client: socket.socket, status: int, why: str) -> None:
    """`why` is the reason phrase too, which is all that many clients show of a tunnel that failed."""
    text = re.sub(r"[^ -~]", "?", why)
    head = f"HTTP/1.1 {status} {text}\r\nContent-Type: text/plain\r\nContent-Length: {len(text) + 1}\r\n"
    _end_with(client, f"{head}Connection: close\r\n\r\n{text}\n".encode())


def _end_with(client: socket.socket, data: bytes) -> None:
    client.sendall(data)
    client.shutdown(socket.SHUT_WR)
    client.settimeout(1)
    for _ in range(16):  # closing with a body unread would reset the connection, and lose the answer
        if not client.recv(CHUNK_BYTES):
            break
