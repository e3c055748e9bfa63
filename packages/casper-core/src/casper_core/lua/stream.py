"""`casper.stream`: a Unix stream socket on which no exchange outlasts its timeout."""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

from casper_core.call import Call
from casper_core.errors import Failure

_LONGEST_WAIT_MS = 600_000
_LONGEST_ADDRESS = 107
_LARGEST_READ = 1 << 20


def connect(call: Call, path: str, timeout_ms: float | None = None) -> dict[str, object] | tuple[None, str, bool]:
    """A socket for Lua. When nothing listens at `path`, a third value tells that apart from a real failure."""
    if timeout_ms is None:
        timeout_ms = 5000
    if not 0 < timeout_ms <= _LONGEST_WAIT_MS:
        raise Failure(f"timeout_ms must be more than 0 and at most {_LONGEST_WAIT_MS}")
    try:
        stream = _Stream(_dial(call.absolute(path)), path, timeout_ms / 1000)
    except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
        return None, f"nothing is listening at {path}", True
    except BlockingIOError:
        raise Failure(f"{path} has too many connections waiting; try again") from None
    except OSError as error:
        raise Failure(f"cannot connect to {path}: {error.strerror or error}") from None
    return {"send": stream.send, "recv": stream.recv, "close": stream.close}


def _dial(path: str) -> socket.socket:
    if len(os.fsencode(path)) > _LONGEST_ADDRESS:
        # An address is much shorter than a path may be, but a descriptor gives any file a short name.
        descriptor = os.open(path, os.O_PATH)
        try:
            return _dial(f"/proc/self/fd/{descriptor}")
        finally:
            os.close(descriptor)
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    try:
        connection.setblocking(False)
        connection.connect(path)
    except OSError:
        connection.close()
        raise
    return connection


class _Stream:
    """A connected socket.

    A send and the reads after it share one allowance of time, so a peer gains nothing by dripping bytes.
    Lua calls the methods with `:`, which passes the table that holds them first.
    """

    def __init__(self, connection: socket.socket, path: str, timeout: float) -> None:
        self._socket, self._path = connection, path
        self._timeout = self._left = timeout

    def send(self, _table: object, data: bytes) -> bool:
        self._left = self._timeout
        with self._waiting():
            self._socket.sendall(data, socket.MSG_NOSIGNAL)
        return True

    def recv(self, _table: object, most: int) -> bytes:
        if most < 0:
            raise Failure(f"cannot receive {most} bytes")
        with self._waiting():
            data = self._socket.recv(min(most, _LARGEST_READ))
        if most and not data:
            raise Failure(f"{self._path} closed the connection")
        return data

    def close(self, _table: object = None) -> bool:
        self._socket.close()
        return True

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        if self._socket.fileno() < 0:
            raise Failure(f"the connection to {self._path} is closed")
        start = time.monotonic()
        try:
            if self._left <= 0:
                raise TimeoutError
            self._socket.settimeout(self._left)
            yield
        except TimeoutError:
            raise Failure(f"timed out after {self._timeout:g} s waiting for {self._path}") from None
        except ConnectionError:
            raise Failure(f"{self._path} closed the connection") from None
        finally:
            self._left -= time.monotonic() - start
