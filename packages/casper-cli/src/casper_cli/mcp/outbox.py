"""Writing to a client that may not be reading."""

from __future__ import annotations

import os
import select

from casper_cli.mcp import rpc


class Outbox:
    """The descriptor is left blocking, since other processes may share it, and gets only what is sure to fit."""

    def __init__(self, fd: int) -> None:
        self.fd = fd
        self.unsent = bytearray()
        self.closed = False
        self._room = select.poll()
        self._room.register(fd, select.POLLOUT)

    def send(self, message: object) -> None:
        self.unsent += rpc.encode(message)

    def flush(self, patience_seconds: float = 0) -> None:
        """Write until nothing is left, or the client has taken nothing for so long."""
        while self.unsent and not self.closed and self._room.poll(patience_seconds * 1000):
            try:
                del self.unsent[: os.write(self.fd, self.unsent[: select.PIPE_BUF])]
            except BlockingIOError:
                return
            except OSError:
                self.closed = True
