"""A lock on a directory of casper's own state."""

import fcntl
import os
import time

from casper_core.errors import Failure

_WAIT_SECONDS = 30


class Locked:
    """A lock on `directory` for the length of a `with` block. The kernel lets go if the process dies."""

    def __init__(self, directory: str) -> None:
        self._directory = directory

    def __enter__(self) -> None:
        self._fd = os.open(self._directory, os.O_RDONLY)
        deadline = time.monotonic() + _WAIT_SECONDS
        while time.monotonic() < deadline:
            try:
                return fcntl.flock(self._fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.005)
        os.close(self._fd)
        raise Failure(f"another casper has held {self._directory} for {_WAIT_SECONDS} s; try again")

    def __exit__(self, *raised: object) -> None:
        os.close(self._fd)
